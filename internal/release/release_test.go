package release_test

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/marketplace"
	"orrery.internal/orrery/internal/plugin"
	"orrery.internal/orrery/internal/release"
	"orrery.internal/orrery/internal/testfs"
)

type files = testfs.Files

const claude = ".claude-plugin/plugin.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// draft gathers the whole of repo, for an entry with the given fields whose source was dir.
func draft(repo fs.FS, dir, fields string) *release.Draft {
	entry := marketplace.Entry{Name: "demo", Source: marketplace.Source{Kind: marketplace.Local, Path: dir}, JSON: "{" + fields + "}"}
	return must(release.Gather(repo, ".", entry, limit.Default()))
}

func TestMergedManifest(t *testing.T) {
	for _, c := range []struct {
		name         string
		files        files
		fields, want string
	}{
		{"display fields add nothing", files{"a": ""}, `"description":"d","version":"1","strict":false,"skills":[]`, ""},
		{"the entry is the manifest", files{"a": ""}, `"description":"d","version":"1","logo":"a","lspServers":{"z":{"command":"a && b"}}`,
			`{"lspServers":{"z":{"command":"a && b"}},"name":"demo"}`},
		{"servers are ignored beside a manifest", files{claude: "{}"}, `"mcpServers":{"a":{}}`, ""},
		{"lists are appended", files{claude: `{"name":"own","version":"2","skills":"./a"}`}, `"version":"1","skills":["./b"],"mcpServers":{"a":{}}`,
			`{"name":"own","skills":["./a","./b"],"version":"2"}`},
		{"a default folder is kept", files{claude: "{}", "commands/a.md": ""}, `"commands":"./b.md"`, `{"commands":["./commands","./b.md"]}`},
		{"hooks are replaced by event", files{manifest.KeplerFile: `{"hooks":{"hooks":{"A":[1],"B":[2]}}}`}, `"hooks":{"B":[3]}`, `{"hooks":[{"A":[1]},{"B":[3]}]}`},
	} {
		written, _ := fs.ReadFile(must(draft(c.files.FS(), "p", c.fields).Tree()), manifest.KeplerFile)
		var got bytes.Buffer
		if _ = json.Compact(&got, written); got.String() != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, &got, c.want)
		}
	}
}

func TestManyHooksAreMergedInOnePass(t *testing.T) {
	repo := files{claude: `{"hooks":[` + strings.Repeat("{},", 300_000) + `{"A":[1],"B":[2]}]}`}.FS()
	written := must(fs.ReadFile(must(draft(repo, "p", `"hooks":{`+strings.Repeat(`"B":[],`, 100_000)+`"C":[]}`).Tree()), manifest.KeplerFile))
	if !bytes.Contains(written, []byte(`"A"`)) || bytes.Contains(written, []byte("2")) {
		t.Errorf("got %.200s", written)
	}
}

func TestSkillsAtASharedRoot(t *testing.T) {
	repo := files{"skills/a/SKILL.md": "", "skills/ab/SKILL.md": "", "skills/ab/run.py": "", "skills/shared/x": ""}.FS()
	const all = "skills/a/SKILL.md skills/ab/SKILL.md skills/ab/run.py skills/shared/x"
	for _, c := range []struct{ dir, skills, want string }{
		{".", `["./skills/a"]`, "skills/a/SKILL.md skills/shared/x"},
		{".", `["./skills/gone"]`, all},
		{".", `"./skills"`, all},
		{"own-folder", `["./skills/a"]`, all},
	} {
		var paths []string
		for _, file := range must(draft(repo, c.dir, `"skills":`+c.skills).Pack(io.Discard)).Files {
			paths = append(paths, file.Path)
		}
		if got := strings.Join(paths, " "); got != manifest.KeplerFile+" "+c.want {
			t.Errorf("%s at %s: got %s", c.skills, c.dir, got)
		}
	}
}

func TestEntryOverManifest(t *testing.T) {
	repo := files{claude: `{"version":"2.0 beta","description":"own","license":"MIT","keywords":["a"]}`, "link@": "/etc/hostname"}.FS()
	plain := must(draft(repo, "p", "").Pack(io.Discard))
	p := must(draft(repo, "p", `"version":"1","description":"listed","tags":["b","a"],"defaultEnabled":false`).Pack(io.Discard))
	if p.Version != "2.0-beta" || p.Listing.Description != "listed" || p.Listing.License != "MIT" || !slices.Equal(p.Listing.Keywords, []string{"b", "a"}) {
		t.Errorf("got %s, %+v", p.Version, p.Listing)
	}
	if p.DefaultEnabled || !plain.DefaultEnabled || p.Files.Fingerprint() != plain.Files.Fingerprint() || len(p.Problems) != 1 {
		t.Errorf("got %+v, and without an entry %+v", p, plain)
	}
	for fields, want := range map[string]string{`"version":1.10`: "1.10", "": "0.0.0"} {
		if got := must(draft(files{"a": ""}.FS(), "p", fields).Pack(io.Discard)).Version; got != want {
			t.Errorf("%s: version %s", fields, got)
		}
	}
}

func TestInputKey(t *testing.T) {
	key := func(dir, fields, name, content string, executable bool) string {
		file := bundle.MemoryFile(name, []byte(content))
		file.Executable = executable
		return draft(must(bundle.NewTree([]bundle.File{file}, limit.Default())), dir, fields).InputKey()
	}
	keys := []string{
		"", key("p", "", "a", "x", false), key(".", "", "a", "x", false), key("p", `"a":1`, "a", "x", false),
		key("p", "", "b", "x", false), key("p", "", "a", "y", false), key("p", "", "a", "x", true),
	}
	if keys[1] != key("p", "", "a", "x", false) || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("keys %q", keys)
	}
	if got := draft(files{"a": ""}.FS(), "p", "").InputKey(); got != "" {
		t.Errorf("files without IDs have the key %s", got)
	}
}

func TestBarePluginAndMissingFolder(t *testing.T) {
	repo, entry := files{"p/SKILL.md": ""}.FS(), marketplace.Entry{Name: "bare"}
	if p := must(must(release.Gather(repo, "p", entry, limit.Default())).Pack(io.Discard)); p.Plugin.Card.Skills[0].Name != "bare" {
		t.Errorf("got %+v", p.Plugin)
	}
	if _, err := release.Gather(repo, "gone", entry, limit.Default()); err == nil || !strings.Contains(err.Error(), `"gone" is missing`) {
		t.Errorf("got %v", err)
	}
}

func TestDemoIsCleanAndItsCardsComeBackFromTheTarballs(t *testing.T) {
	repo, limits := os.DirFS("../../testdata/marketplace"), limit.Default()
	file := must(marketplace.Read(repo, "", limits))
	if file.Name != "demo" || len(file.Entries) == 0 || len(file.Problems) > 0 {
		t.Fatalf("got %+v", file)
	}
	for _, entry := range file.Entries {
		var tarball bytes.Buffer
		packed := must(must(release.Gather(repo, entry.Source.Path, entry, limits)).Pack(&tarball))
		if c := packed.Plugin.Card; len(c.Warnings)+len(c.Unreadable)+len(packed.Problems) > 0 || len(c.Kinds()) == 0 {
			t.Errorf("%s: %+v", entry.Name, c)
		}
		tree, listing, err := bundle.Unpack(&tarball, t.TempDir(), limits)
		if err != nil {
			t.Fatal(err)
		}
		if again := must(plugin.Read(tree, entry.Name, limits)); !reflect.DeepEqual(again, packed.Plugin) || !slices.Equal(listing, packed.Files) {
			t.Errorf("%s: the tarball reads as %+v", entry.Name, again)
		}
	}
}
