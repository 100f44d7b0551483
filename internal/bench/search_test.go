package bench

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

// The plain way: one GIN index, ts_rank, and facet counts, in one query. It searches the same text.
const (
	plainTable = `
		CREATE TABLE plain AS SELECT p.name, m.name AS marketplace, listing->>'category' AS category,
			setweight(to_tsvector('english', p.name), 'A') || to_tsvector('english', concat_ws(' ', listing->>'description', listing->>'category')) AS words
		FROM plugins p JOIN marketplaces m ON m.id = marketplace_id;
		CREATE INDEX ON plain USING gin (words)`
	plainSearch = `
		WITH hits AS MATERIALIZED (
			SELECT name, marketplace, category, ts_rank(words, query) AS rank FROM plain, plainto_tsquery('english', $1) query WHERE words @@ query)
		SELECT (SELECT count(*) FROM hits), (SELECT json_agg(top) FROM (SELECT * FROM hits ORDER BY rank DESC LIMIT 20) top),
			(SELECT json_agg(c) FROM (SELECT category, count(*) FROM hits GROUP BY 1) c),
			(SELECT json_agg(m) FROM (SELECT marketplace, count(*) FROM hits GROUP BY 1) m)`
)

func BenchmarkLargeSearch(b *testing.B) {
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
	db := r.database()
	must(db.Exec(b.Context(), plainTable))
	must(db.Exec(b.Context(), `VACUUM ANALYZE`))
	r.get("/api/v1/search?q=warm")

	const rounds = 15
	for _, c := range []struct {
		name        string
		from, words int
	}{{"a common word", 8, 1}, {"a rare word", 1000, 1}, {"two common words", 40, 2}} {
		query := func(round int) string { return strings.Join(w.words[c.from+round*c.words:][:c.words], " ") }
		// Each side is timed until its answer's bytes have arrived. Both are read and checked afterwards.
		var answers [rounds]string
		var plainTotals, totals [rounds]int
		times := inTurns(rounds,
			timing(func(round int) { answers[round] = r.body("/api/v1/search?q=" + url.QueryEscape(query(round))) }),
			timing(func(round int) {
				check(db.QueryRow(b.Context(), plainSearch, query(round)).Scan(&plainTotals[round], nil, nil, nil))
			}))
		for round, answer := range answers {
			page := decoded[wire.SearchPage](answer)
			totals[round] = page.Total
			expectFound(b, query(round), page, plainTotals[round])
		}
		compare(fmt.Sprintf("Search, 100,000 plugins, %s (%d results)", c.name, median(totals[:])), times[0], "the plain query", times[1], atMost(0.5))
	}
	// What a search costs before it has looked for anything, in the same turns.
	floor := inTurns(rounds, timing(func(int) { r.get("/healthz") }), timing(func(round int) { must(db.Exec(b.Context(), plainSearch, w.words[1100+round])) }))
	add(row{work: "Search, 100,000 plugins: a bare HTTP round trip, `/healthz`", ours: spoken(floor[0]), theirs: "the plain query for a rare word, " + spoken(floor[1])})
	times := inTurns(rounds, timing(func(int) { r.get("/api/v1/search") }), timing(func(round int) { r.get(fmt.Sprint("/api/v1/search?offset=", 99_000+round)) }),
		timing(func(round int) { r.get("/api/v1/search?q=" + w.words[3000+round] + "x") }))
	note("Search, 100,000 plugins, no words: the first page, and one near the last", spoken(times[0])+", "+spoken(times[1]))
	note("Search, 100,000 plugins, a word with a slip", spoken(times[2]))
}

// expectFound checks a page against the plain query, which counts the plugins that have every word.
func expectFound(b *testing.B, query string, page wire.SearchPage, withEveryWord int) {
	expect(b, query+": finds as many as the plain query", page.Total >= withEveryWord && withEveryWord > 0, true)
	expect(b, query+": results", len(page.Results), min(page.Total, 20))
	var counted int
	for _, facet := range page.Facets.Marketplaces {
		counted += facet.Count
	}
	expect(b, query+": facet counts", counted, page.Total)
	for _, result := range page.Results {
		text := result.Name + " " + result.Description + " " + result.Category
		expect(b, query+": a word of it is in "+text, slices.ContainsFunc(strings.Fields(query), func(word string) bool { return strings.Contains(text, word) }), true)
	}
}
