package gitpack_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gitpack"
	"orrery.internal/orrery/internal/gittest"
)

func TestGitReadsEveryVersionBackFromASmallPack(t *testing.T) {
	scratch, err := os.Create(filepath.Join(t.TempDir(), "scratch"))
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	part := func() string {
		content := make([]byte, []int{0, 1, 127, 128, 400}[random.IntN(5)])
		_, _ = source.Read(content)
		return string(content)
	}
	var parts []string
	for range 1500 { // so that one run of them is longer than an instruction can copy
		parts = append(parts, part())
	}
	versions := gitpack.NewVersions(scratch)
	var ids, want strings.Builder
	add := func(file string, parts []string) {
		id, content := versions.Add(file, parts), strings.Join(parts, "")
		fmt.Fprintln(&ids, id)
		fmt.Fprintf(&want, "%s blob %d\n%s\n", id, len(content), content)
	}
	for range 120 {
		i, j := random.IntN(len(parts)), random.IntN(len(parts))
		parts = slices.Replace(slices.Clone(parts), i, i+1, [][]string{{}, {part()}, {parts[j], parts[i]}, {parts[i]}}[random.IntN(4)]...)
		add("long", parts)
		add("the same", parts)
		add("short", parts[:i%3])
	}
	pack, err := versions.Pack()
	if err != nil {
		t.Fatal(err)
	}
	packed, _ := io.ReadAll(pack)
	repo := gittest.NewRepo(t, t.TempDir())
	repo.Run(packed, "index-pack", "--stdin", "--strict")
	if got := repo.Run([]byte(ids.String()), "cat-file", "--batch"); string(got) != want.String() {
		t.Error("git reads other content than was added")
	}
	if whole := len(strings.Join(parts, "")); len(packed) > 4*whole {
		t.Errorf("120 versions of %d bytes took %d", whole, len(packed))
	}
}
