package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// large is like the largest public plugins: 2,800 files, in 200 skills with their references and scripts.
func (w *writer) large() gittest.Files {
	files := w.marketplace(1, 200)
	files["plugin-0/README.md"] = "# " + w.prose(3) + "\n\n" + w.prose(3000)
	for i := 0; len(files) <= 2800; i++ {
		files[fmt.Sprintf("plugin-0/skills/skill-%d/scripts/%d.py", i%200, i)] = w.python(20)
	}
	files["plugin-0/main.py"] = w.python(300)
	return files
}

func (w *writer) python(functions int) string {
	var code strings.Builder
	for range functions {
		fmt.Fprintf(&code, "def %s(%s):\n    # %s\n    return %q * %d\n\n", w.prose(1), w.prose(1), w.prose(8), w.prose(3), w.IntN(99))
	}
	return code.String()
}

var assetPath = regexp.MustCompile(`/assets/[0-9a-f]+\.\w+`)

func BenchmarkPages(b *testing.B) {
	const gzipped = "Accept-Encoding: gzip"
	git, w := gittest.NewServer(b), newWriter()
	r := startRegistry(b, git)
	for m := range 5 {
		entries := make([]string, 20_000)
		for i := range entries {
			entries[i] = w.entry(fmt.Sprintf("%s-%d", w.prose(1), i), "./p", 30)
		}
		files := gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...), "p/commands/go.md": "Go."}
		r.orrery("admin", "mirror", fmt.Sprint("m", m), publish(git, fmt.Sprint(m), files).URL)
	}
	repo := publish(git, "large", w.large())
	r.orrery("admin", "mirror", "large", repo.URL)
	repo.Commit(gittest.Files{"plugin-0/main.py": w.python(300), "plugin-0/run.sh": gittest.Executable("#!/bin/sh\n")})
	r.orrery("admin", "sync", "large")

	home, _ := r.get("/")
	assets := 0
	for _, path := range assetPath.FindAllString(home, -1) {
		asset, _ := r.get(path, gzipped)
		assets += len(asset)
	}
	const page, api = "/p/large/plugin-0", "/api/v1/marketplaces/large/plugins/plugin-0"
	for _, c := range []struct{ name, page, api string }{
		{"Home, 100,000 plugins", "/", "/api/v1/search?sort=downloads"},
		{"Search, a common word", "/?q=" + w.words[8], "/api/v1/search?q=" + w.words[8]},
		{"Search, a rare word", "/?q=" + w.words[1000], "/api/v1/search?q=" + w.words[1000]},
		{"A marketplace of 20,000", "/m/m0", "/api/v1/search?sort=downloads&marketplace=m0"},
		{"A small plugin", "/m/m0/" + r.firstIn("m0"), "/api/v1/marketplaces/m0/plugins/" + r.firstIn("m0")},
		{"A plugin of 2,800 files", "/m/large/plugin-0", api},
		{"Its versions", page + "/versions", api},
		{"Its folder of 200 skills", page + "/files/1.0.0/skills", api + "/releases/1.0.0/files"},
		{"Its file of 1,200 lines", page + "/files/1.0.0/main.py", page + "/raw/1.0.0/main.py"},
		{"Its comparison", page + "/compare?from=1.0.0&to=1.0.0%2Br2", api + "/compare?from=1.0.0&to=1.0.0%2Br2"},
	} {
		var body string
		cold := timed(func() { body, _ = r.get(c.page, gzipped) })
		times := inTurns(101, timing(func(int) { r.get(c.page, gzipped) }), timing(func(int) { r.get(c.api, gzipped) }))
		compare(fmt.Sprintf("Page: %s (the first time, %s)", c.name, short(cold)), times[0], "its API call", times[1], atMost(2))
		report("Its first load, KB", fmt.Sprintf("%d KB; style, script and icon %d KB", len(body)/1000, assets/1000), float64(len(body)+assets)/1000, atMost(100))
	}
}

// firstIn names one of a marketplace's plugins.
func (r *registry) firstIn(marketplace string) string {
	var page wire.SearchPage
	answer, _ := r.get("/api/v1/search?limit=1&marketplace=" + marketplace)
	check(json.Unmarshal([]byte(answer), &page))
	return page.Results[0].Name
}
