package catalog

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"orrery.internal/orrery/internal/fault"
)

// loadsAtOnce is how many marketplaces one search brings up to date together.
const loadsAtOnce = 4

func (c *Catalog) makeAllSearchable(ctx context.Context, shelves []*shelf) error {
	var loads errgroup.Group
	loads.SetLimit(loadsAtOnce)
	for _, s := range shelves {
		if s.searchable.value.Load() == nil {
			loads.Go(func() error { return c.makeSearchable(ctx, s) })
		}
	}
	return loads.Wait()
}

// makeSearchable has the corpus show a marketplace as it is on this shelf, or later.
func (c *Catalog) makeSearchable(ctx context.Context, s *shelf) error {
	_, err := s.searchable.get(func() (*struct{}, error) {
		if _, err := c.contents(ctx, s); errors.Is(err, fault.NotFound) {
			c.corpus.drop(s.section) // removed this instant
			return &struct{}{}, nil
		} else if err != nil {
			return nil, err
		}
		ctx, cancel := forEveryone(ctx)
		defer cancel()
		s.section.following.Lock()
		defer s.section.following.Unlock()
		// The newest snapshot, not the shelf's, so that a slow caller cannot take the section back.
		return &struct{}{}, c.follow(ctx, s.section, s.last.value.Load().listed)
	})
	return err
}

// follow reads the words of only those plugins whose words have changed.
func (c *Catalog) follow(ctx context.Context, s *section, listed []*record) error {
	r := c.corpus.plan(s, listed)
	if len(r.added) > 0 {
		ids := make([]int64, len(r.added))
		for i, p := range r.added {
			ids[i] = p.ID
		}
		stored, err := c.store.WordsOf(ctx, ids)
		if err != nil {
			return err
		}
		c.work.words.Add(int64(len(ids)))
		r.words = invert(r.added, stored)
		if r.words.stems, err = c.stemsOf(ctx, r.words.texts); err != nil {
			return err
		}
	}
	c.corpus.revise(s, r)
	s.listed = listed
	return nil
}

// plan works out what takes a section to a new listing.
func (x *corpus) plan(s *section, listed []*record) *revision {
	gone, come := differences(s.listed, listed)
	r, kept := &revision{}, map[int64]bool{}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, p := range come {
		if was, found := s.docs[p.ID]; found && was.wordsKey == p.WordsKey {
			r.kept, kept[p.ID] = append(r.kept, p), true
		} else {
			r.added = append(r.added, p)
		}
	}
	for _, p := range gone {
		if !kept[p.ID] {
			r.gone = append(r.gone, p)
		}
	}
	return r
}

// differences returns the records that are in only one of two lists, which are sorted by name.
func differences(old, next []*record) (gone, come []*record) {
	for len(old) > 0 && len(next) > 0 {
		switch {
		case old[0] == next[0]:
			old, next = old[1:], next[1:]
		case old[0].key <= next[0].key:
			gone, old = append(gone, old[0]), old[1:]
		default:
			come, next = append(come, next[0]), next[1:]
		}
	}
	return append(gone, old...), append(come, next...)
}

// stemsOf asks Postgres only for those that the corpus lacks.
func (c *Catalog) stemsOf(ctx context.Context, words []string) ([]string, error) {
	stems := make([]string, len(words))
	var unknown []string
	var positions []int
	c.corpus.mu.RLock()
	for i, text := range words {
		if known := c.corpus.vocabulary.byText[text]; known != nil {
			stems[i] = known.stem
		} else {
			unknown, positions = append(unknown, text), append(positions, i)
		}
	}
	c.corpus.mu.RUnlock()
	if len(unknown) == 0 {
		return stems, nil
	}
	found, err := c.store.Stems(ctx, unknown)
	for i, stem := range found {
		stems[positions[i]] = stem
	}
	return stems, err
}
