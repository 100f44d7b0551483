package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Words are a plugin's, from ident.Words, each in the best place where it stands.
type Words struct {
	Name, Listing, Components []string
	// Key changes when they do.
	Key string
}

// Document is a plugin to index.
type Document struct {
	PluginID int64
	Words    Words
}

// queueWords replaces plugins' words, and keeps count in the marketplace's vocabulary. It adds before it takes
// away, so that a word which stays is not moved in the trigram index.
func queueWords(batch *pgx.Batch, marketplaceID int64, unindexed []int64, documents []Document) {
	counts := map[string]int32{}
	var ids []int64
	var keys, names, listings, components []string
	for _, d := range documents {
		for _, word := range slices.Concat(d.Words.Name, d.Words.Listing, d.Words.Components) {
			counts[word]++
		}
		ids, keys, names = append(ids, d.PluginID), append(keys, d.Words.Key), append(names, strings.Join(d.Words.Name, " "))
		listings, components = append(listings, strings.Join(d.Words.Listing, " ")), append(components, strings.Join(d.Words.Components, " "))
	}
	if len(documents) > 0 {
		words := slices.Sorted(maps.Keys(counts))
		plugins := make([]int32, len(words))
		for i, word := range words {
			plugins[i] = counts[word]
		}
		batch.Queue(`
			INSERT INTO words SELECT word, $1, plugins FROM unnest($2::text[], $3::int[]) AS given (word, plugins)
			ON CONFLICT (marketplace_id, word) DO UPDATE SET plugins = words.plugins + excluded.plugins`, marketplaceID, words, plugins)
	}
	if len(unindexed) > 0 {
		// Each word's row is looked up alone and then named by its place, so that no plan reads the whole vocabulary.
		batch.Queue(`
			WITH gone AS (DELETE FROM plugin_words WHERE plugin_id = ANY($2) RETURNING concat_ws(' ', name, listing, components) AS all_words),
			lost AS (SELECT word, count(*) AS plugins FROM gone, unnest(string_to_array(all_words, ' ')) word GROUP BY word),
			remaining AS MATERIALIZED (
				SELECT w.ctid AS place, w.word, w.plugins - lost.plugins AS plugins
				FROM lost, LATERAL (SELECT ctid, word, plugins FROM words WHERE marketplace_id = $1 AND word = lost.word OFFSET 0) w),
			unused AS (DELETE FROM words WHERE ctid = ANY(ARRAY(SELECT place FROM remaining WHERE plugins = 0)))
			INSERT INTO words SELECT word, $1, plugins FROM remaining WHERE plugins > 0
			ON CONFLICT (marketplace_id, word) DO UPDATE SET plugins = excluded.plugins`, marketplaceID, unindexed)
	}
	if len(documents) > 0 {
		batch.Queue(`INSERT INTO plugin_words SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[])`,
			ids, keys, names, listings, components)
	}
}

// StoredWords are a plugin's Words, with spaces between.
type StoredWords struct {
	PluginID                       int64
	Key, Name, Listing, Components string
}

// WordsOf reads the words of those of these plugins that are listed.
func (s *Store) WordsOf(ctx context.Context, pluginIDs []int64) (words []StoredWords, err error) {
	batch := &pgx.Batch{}
	batch.Queue(preferIndexes)
	queueAll(batch, &words, `SELECT plugin_id, key, name, listing, components FROM plugin_words WHERE plugin_id = ANY($1)`, pluginIDs)
	err = s.pool.SendBatch(ctx, batch).Close()
	return words, err
}

// Stems gives each word's stem by Postgres's English stemmer. A stop word is its own.
func (s *Store) Stems(ctx context.Context, words []string) (stems []string, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT coalesce((ts_lexize('english_stem', word))[1], word) FROM unnest($1::text[]) WITH ORDINALITY AS given (word, n) ORDER BY n)`,
		words).Scan(&stems)
	return stems, err
}

// TidySearch moves new words from the trigram index's pending list, which each use reads whole, to their places.
func (s *Store) TidySearch(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `SELECT gin_clean_pending_list('words_trigrams')`)
	return err
}

// SimilarWords returns the words in these marketplaces that look most like word.
func (s *Store) SimilarWords(ctx context.Context, word string, marketplaceIDs []int64) (similar []string, err error) {
	batch := &pgx.Batch{}
	batch.Queue(preferIndexes + `, set_config('pg_trgm.similarity_threshold', '0.2', true)`)
	batch.Queue(`
		SELECT ARRAY(
			SELECT word FROM words WHERE word % $1 AND abs(length(word) - length($1)) <= 2 AND marketplace_id + 0 = ANY($2)
			GROUP BY word ORDER BY similarity(word, $1) DESC, word LIMIT 50)`,
		word, marketplaceIDs).QueryRow(func(row pgx.Row) error { return row.Scan(&similar) })
	err = s.pool.SendBatch(ctx, batch).Close()
	return similar, err
}
