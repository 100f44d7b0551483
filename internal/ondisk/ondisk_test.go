package ondisk

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/testfs"
)

func install(t rapid.TB, dir string, files testfs.Files) bundle.Listing {
	tree, _, err := bundle.Collect(files.FS(), ".", limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	var tarball bytes.Buffer
	if _, err := bundle.Pack(&tarball, tree); err != nil {
		t.Fatal(err)
	}
	_, listing, err := bundle.Unpack(&tarball, dir, limit.Default())
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func TestAScanEqualsWhatWasInstalled(t *testing.T) {
	paths := rapid.SampledFrom([]string{"a.b", "a/b", "a-b*", "a/c/d*", "é", ".hidden", "a0", "x.pyc"})
	seeded.Check(t, func(property *rapid.T) {
		dir := t.TempDir()
		want := install(property, dir, rapid.MapOfN(paths, rapid.String(), 1, 8).Draw(property, "files"))
		if got := Settle(dir, Scan(dir), want, true); !slices.Equal(got, want) || !slices.Equal(Scan(dir), want) {
			property.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRunBitsComeFromTheListOnlyWhereTheDiskLosesThem(t *testing.T) {
	dir := t.TempDir()
	reviewed := install(t, dir, testfs.Files{"run.sh*": "echo"})
	if err := os.Chmod(filepath.Join(dir, "run.sh"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, holds := range []bool{true, false} {
		if changed := !slices.Equal(Settle(dir, Scan(dir), reviewed, holds), reviewed); changed != holds {
			t.Errorf("on a disk that holds run bits: %t, it counts as changed: %t", holds, changed)
		}
	}
}
