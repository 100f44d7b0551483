package store

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"orrery.internal/orrery/client/card"
)

// repeats keeps one copy of each value that many releases have, since all of a marketplace's may be in memory at once.
type repeats struct {
	texts  map[string]string
	kinds  []card.Kind
	agents []string
}

func newRepeats() *repeats { return &repeats{texts: map[string]string{}} }

func (r *repeats) share(texts ...*string) {
	for _, text := range texts {
		if kept, found := r.texts[*text]; found {
			*text = kept
		} else {
			r.texts[*text] = *text
		}
	}
}

func (r *repeats) inRelease(release *Release) {
	r.share(&release.Version, &release.Declared, &release.PowersKey, &release.Logo, &release.Extras.Upstream, (*string)(&release.State))
	if !slices.Equal(release.Kinds, r.kinds) || r.kinds == nil {
		r.kinds = slices.Clip(release.Kinds)
	}
	if !slices.Equal(release.Agents, r.agents) || r.agents == nil {
		r.agents = slices.Clip(release.Agents)
	}
	release.Kinds, release.Agents = r.kinds, r.agents
}

func (r *repeats) inRevisable(release *Revisable) {
	r.inRelease(&release.Release)
	listing, from := &release.Listing, &release.Provenance
	r.share(&listing.Description, &listing.Category, &listing.Homepage, &listing.Repository, &from.Source, &from.Commit, &from.Folder)
}

// queueEach is queueAll for many rows. They are kept apart, so that one does not hold the others in memory, and each is passed to shrink.
func queueEach[Row any](batch *pgx.Batch, into *[]*Row, shrink func(*Row), sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Row, error) {
			read, err := pgx.RowToAddrOfStructByPos[Row](row)
			if err == nil {
				shrink(read)
			}
			return read, err
		})
		return err
	})
}
