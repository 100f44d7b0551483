package catalog_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func stocked(t *testing.T) *servertest.Registry {
	t.Parallel()
	files := gittest.Files{
		"prose/commands/go.md":       "",
		"skilled/skills/a/SKILL.md":  "---\nname: flamegraph\ndescription: Profiles allocations\n---\n",
		"skilled/agents/b.md":        "---\nname: cartographer\ndescription: Draws diagrams\n---\n",
		"skilled/commands/triage.md": "---\ndescription: Sorts incidents\n---\n",
	}
	maps.Copy(files, servertest.Plugin("hooked", "", ""))
	var entries []string
	for name, rest := range map[string]string{
		"terraform":        `"./prose", "version": "1.4.0", "category": "Infrastructure", "description": "Plans and applies"`,
		"terraform-review": `"./hooked", "version": "2.0.0", "category": "Developer Tools", "description": "Reviews terraform plans"`,
		"cloud":            `"./prose", "version": "1.0.0", "category": "infrastructure", "description": "Terraform, Kubernetes and security"`,
		"code-review":      `"./prose", "version": "0.3.0", "category": "developer-tools", "description": "Does something"`,
		"review-code":      `"./prose", "category": "DEVELOPER_TOOLS", "description": "Code review, for code under review"`,
		"essays":           `"./prose", "description": "Reviews prose in a café", "keywords": ["grammar"], "author": {"name": "Docs guild"}`,
		"clang":            `"./prose", "description": "C++ support"`,
		"do":               `"./prose", "description": "Проверка кода"`,
		"perf":             `"./skilled", "version": "3.0.0-rc.1"`,
	} {
		entries = append(entries, fmt.Sprintf(`{"name": %q, "source": %s}`, name, rest))
	}
	files[servertest.MarketplaceFile] = servertest.Listing(entries...)
	registry, main, second := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir()), gittest.NewRepo(t, t.TempDir())
	main.Commit(files)
	second.Commit(servertest.Marketplace("zebra"))
	registry.Mirror("main", main.Dir)
	registry.Mirror("second", second.Dir)
	second.Commit(servertest.Plugin("zebra", "2.1.0", ""))
	registry.Sync("second")
	return registry
}

func names(page *wire.SearchPage) string {
	var found []string
	for _, result := range page.Results {
		found = append(found, result.Name)
	}
	return strings.Join(found, " ")
}

func TestSearch(t *testing.T) {
	registry := stocked(t)
	type q = wire.SearchQuery
	for query, want := range map[q]string{
		{Words: "terraform"}:                              "terraform terraform-review cloud",
		{Words: " Code-Review "}:                          "code-review review-code terraform-review",
		{Words: "review code"}:                            "review-code code-review terraform-review",
		{Words: "codereview"}:                             "code-review",
		{Words: "something for terraform reviews"}:        "terraform-review terraform code-review review-code cloud",
		{Words: "terra"}:                                  "terraform terraform-review cloud",
		{Words: "ze"}:                                     "zebra",
		{Words: "securit"}:                                "cloud",
		{Words: "terafrom"}:                               "terraform terraform-review cloud",
		{Words: "kubernets"}:                              "cloud",
		{Words: "gramamr"}:                                "essays",
		{Words: "guild"}:                                  "essays",
		{Words: "CAFE"}:                                   "essays",
		{Words: "c++"}:                                    "clang",
		{Words: "do"}:                                     "do",
		{Words: "проверка"}:                               "do",
		{Words: "flamegraph"}:                             "perf",
		{Words: "allocation"}:                             "perf",
		{Words: "cartographer"}:                           "perf",
		{Words: "diagram"}:                                "perf",
		{Words: "triage"}:                                 "perf",
		{Words: "sorting incidents"}:                      "perf",
		{Words: "xylophone"}:                              "",
		{Words: "' & !( :* \\"}:                           "",
		{Category: "Developer Tools"}:                     "code-review review-code terraform-review",
		{Category: "developer-tools", Words: "terraform"}: "terraform-review",
		{Category: "nope"}:                                "",
		{Marketplace: "Second"}:                           "zebra",
		{Kind: "hook"}:                                    "terraform-review zebra",
		{Kind: "Agents"}:                                  "perf",
		{Kind: "mcpServers"}:                              "",
		{Agent: "maestro"}:                                "",
		{Agent: "Kepler", Kind: "skill"}:                  "perf",
		{Version: "^1"}:                                   "cloud terraform zebra",
		{Version: ">=1.2 <3"}:                             "terraform terraform-review zebra",
		{Version: "3.0.0-rc.1"}:                           "perf",
	} {
		page, err := registry.Admin.Search(t.Context(), query)
		if err != nil {
			t.Fatalf("%+v: %v", query, err)
		}
		if got := names(page); got != want || page.Total != len(page.Results) {
			t.Errorf("%+v: %d: %s; want %s", query, page.Total, got, want)
		}
	}
	if page, _ := registry.Admin.Search(t.Context(), q{Words: "zebra", Version: "^1"}); page.Results[0].Version != "1.0.0" {
		t.Errorf("a range shows %s, which is not in it", page.Results[0].Version)
	}
}

func TestFacetsCountEveryPage(t *testing.T) {
	registry := stocked(t)
	var found []string
	for next := registry.URL + "/api/v1/search?limit=4"; next != ""; {
		var page wire.SearchPage
		if err := json.Unmarshal([]byte(registry.Get(strings.TrimPrefix(next, registry.URL)).Body), &page); err != nil {
			t.Fatal(err)
		}
		const want = "10 [{developer-tools 3} {infrastructure 2}] [{main 9} {second 1}] [{command 8} {hook 2} {agent 1} {skill 1}]"
		if got := fmt.Sprint(page.Total, page.Facets.Categories, page.Facets.Marketplaces, page.Facets.Kinds); got != want {
			t.Fatalf("got %s", got)
		}
		found, next = append(found, names(&page)), page.Next
	}
	if want := []string{"clang cloud code-review do", "essays perf review-code terraform", "terraform-review zebra"}; !slices.Equal(found, want) {
		t.Fatalf("pages: %q", found)
	}
}

func TestAnyTextIsOnlyWords(t *testing.T) {
	registry := stocked(t)
	seeded.Check(t, func(rt *rapid.T) {
		piece := rapid.OneOf(rapid.StringN(0, 12, -1), rapid.SampledFrom([]string{"'", "\\", "\x00", "\xff", ":*", "|", "%", " ", "review", strings.Repeat("ﷺ", 30), strings.Repeat("㌖", 150)}))
		text := strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(rt, "pieces"), "")
		page, err := registry.Admin.Search(t.Context(), wire.SearchQuery{Words: text})
		if err != nil || page.Total != len(page.Results) {
			rt.Fatalf("%v", err)
		}
	})
}

func TestTheIndexFollowsEveryChange(t *testing.T) {
	t.Parallel()
	registry, repo, random := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir()), rand.New(rand.NewPCG(5, 5))
	repo.Commit(gittest.Files{servertest.MarketplaceFile: servertest.Listing(), "p/commands/a.md": ""})
	registry.Mirror("m", repo.Dir)
	animals := []string{"walrus", "heron", "gecko", "bison"}
	for step := range 15 {
		var entries []string
		having := map[string][]string{}
		for _, name := range []string{"p1", "p2", "p3", "p4", "p5"} {
			if words := slices.DeleteFunc(slices.Clone(animals), func(string) bool { return random.IntN(2) == 0 }); len(words) > 1 {
				entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./p", "description": %q}`, name, strings.Join(words, " ")))
				for _, word := range words {
					having[word] = append(having[word], name)
				}
			}
		}
		repo.Commit(gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...)})
		registry.Sync("m")
		for _, animal := range animals {
			if page, err := registry.Admin.Search(t.Context(), wire.SearchQuery{Words: animal, Sort: wire.ByName}); err != nil || names(page) != strings.Join(having[animal], " ") {
				t.Fatalf("step %d, %s: %+v, %v; want %v", step, animal, page, err, having[animal])
			}
		}
	}
}

func TestTheBestAnswerComesFirst(t *testing.T) {
	t.Parallel()
	files, entries := gittest.Files{"p/commands/a.md": ""}, []string{`{"name": "all-pack", "source": "./pack"}`}
	for i := range 40 {
		text := fmt.Sprintf("w%[1]da w%[1]db w%[1]dc w%[1]dd w%[1]de w%[1]df w%[1]dg w%[1]dh", i)
		if i == 0 {
			text = "rotate leaked keys quickly"
		}
		files[fmt.Sprintf("pack/skills/s%d/SKILL.md", i)] = "---\ndescription: " + text + "\n---\n"
	}
	for name, description := range map[string]string{
		"sentinel": "Finds leaked keys", "access-audit": "Checks roles", "accessibility-scan": "Audit of pages", "cluster-kit": "Kubernetes manifests",
		"database-mover": "Runs migrations", "dbt-runner": "Builds models", "calendly": "Booking links", "team-calendar": "Shared agenda", "why-not": "If no, then what",
	} {
		entries = append(entries, fmt.Sprintf(`{"name": %q, "source": "./p", "description": %q}`, name, description))
	}
	files[servertest.MarketplaceFile] = servertest.Listing(entries...)
	registry, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(files)
	registry.Mirror("m", repo.Dir)
	for _, c := range []struct{ rule, query, want string }{
		{"a pack's passing mention counts for little", "rotate leaked keys quickly", "sentinel"},
		{"but it is found", "rotate", "all-pack"},
		{"a long ending changes a word", "accessibility audit", "accessibility-scan"},
		{"a short name finds the long one", "k8s", "cluster-kit"},
		{"before the words that start with it", "db", "database-mover"},
		{"in the plural too", "dbs", "database-mover"},
		{"a slip that has another word's stem is still corrected", "team calender", "team-calendar"},
		{"the words around a need say nothing", "why if not leaked", "sentinel"},
	} {
		page, err := registry.Admin.Search(t.Context(), wire.SearchQuery{Words: c.query})
		if err != nil || len(page.Results) == 0 || page.Results[0].Name != c.want {
			t.Errorf("%s: %q finds %+v, %v; want %s first", c.rule, c.query, page, err, c.want)
		}
	}
}
