package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/internal/wire"
)

var likeEscaping = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Exposure finds releases by power in the readable marketplaces. Those never released are found only in the reviewed ones.
func (s *Store) Exposure(ctx context.Context, readable, reviewed []int64, q wire.ExposureQuery) (*wire.Exposure, error) {
	var runs string
	if words := strings.Fields(likeEscaping.Replace(storable(q.Runs))); len(words) > 0 {
		runs = "%" + strings.Join(words, "%") + "%"
	}
	const (
		commands = `SELECT x FROM unnest(commands) x WHERE x ILIKE $3`
		hosts    = `SELECT x FROM unnest(hosts) x WHERE right('.' || x, length($4) + 1) = '.' || $4`
		events   = `SELECT x FROM unnest(events) x WHERE lower(x) = lower($5)`
		warnings = `SELECT x FROM unnest(warnings) x WHERE x = $6`
	)
	// Planned for the filters given.
	found, err := one[wire.Exposure](ctx, s.pool, "answer", `
		WITH found AS (
			SELECT r.id, m.name AS marketplace, p.name AS plugin, r.id = p.latest_id AS latest`+fromReleases+`JOIN marketplaces m ON m.id = p.marketplace_id
			WHERE m.id = ANY($1) AND (m.id = ANY($2) OR state IN ('live', 'yanked')) AND (NOT $7 OR r.id = p.latest_id)
				AND ($3 = '' OR commands <> '{}' AND EXISTS (`+commands+`)) AND ($4 = '' OR hosts <> '{}' AND EXISTS (`+hosts+`))
				AND ($5 = '' OR events <> '{}' AND EXISTS (`+events+`)) AND ($6 = '' OR $6 = ANY(warnings)))
		SELECT (SELECT count(*) FROM found), (
			SELECT coalesce(json_agg(json_build_object(
				'marketplace', marketplace, 'plugin', plugin, 'version', version, 'state', state, 'latest', latest,
				'matches', ARRAY(`+commands+` UNION ALL `+hosts+` UNION ALL `+events+` AND $5 <> '' UNION ALL `+warnings+`),
				'downloads', (SELECT coalesce(sum(count), 0) FROM fetchers WHERE plugin_id = r.plugin_id AND release_id = r.id)
			) ORDER BY lower(marketplace), lower(plugin), id DESC), '[]')
			FROM (SELECT * FROM found ORDER BY lower(marketplace), lower(plugin), id DESC LIMIT $8 OFFSET $9) page JOIN releases r USING (id))`,
		pgx.QueryExecModeDescribeExec, readable, orEmpty(reviewed), runs, storable(q.Host), storable(q.Event), storable(q.Warning), q.Latest, q.Limit, q.Offset)
	return found, err
}
