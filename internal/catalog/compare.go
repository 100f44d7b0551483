package catalog

import (
	"cmp"
	"context"
	"slices"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/filediff"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// compareRoom is how many bytes of files one comparison reads. The rest are named, and can be asked for one by one.
const compareRoom = 4 << 20

// side is one of the two releases compared. The zero side is no release, and has nothing.
type side struct {
	described *wire.Release
	card      card.Card
	files     *Files
	list      []card.File
}

func (c *Catalog) side(ctx context.Context, caller *auth.Caller, p *plugin, r *store.Release) (s side, err error) {
	if s.files, err = c.filesOf(ctx, caller, p, r); err != nil {
		return s, err
	}
	if s.described, err = c.withCard(ctx, caller, p, r); err != nil {
		return s, err
	}
	s.card, s.list = *cmp.Or(s.described.Card, &s.card), s.files.List
	return s, nil
}

// Compare gives the difference of two releases of a plugin.
func (c *Catalog) Compare(ctx context.Context, caller *auth.Caller, marketplace, name string, query wire.CompareQuery) (*wire.Comparison, error) {
	p, to, err := c.release(ctx, caller, Ref{marketplace, name, query.To})
	if err != nil {
		return nil, err
	}
	from := p.latest
	if query.From != "" {
		from, err = c.releaseOf(ctx, caller, p, query.From)
	} else if from == to {
		from = nil
	}
	var before, after side
	if err == nil && from != nil {
		before, err = c.side(ctx, caller, p, from)
	}
	if err == nil {
		after, err = c.side(ctx, caller, p, to)
	}
	if err != nil {
		return nil, err
	}
	comparison := &wire.Comparison{From: before.described, To: *after.described, Difference: card.Diff(&before.card, before.list, &after.card, after.list)}
	if comparison.From != nil {
		comparison.From.Card = nil
	}
	comparison.Files, err = compareFiles(ctx, before, after, comparison.Difference, query.Path)
	return comparison, err
}

func compareFiles(ctx context.Context, before, after side, difference card.Difference, only string) ([]wire.FileChange, error) {
	// A part of the card is a power of the file that declares it, which may be prose.
	lesser := map[string]int{}
	changes := filediff.Compare(before.list, after.list)
	for _, change := range changes {
		lesser[change.Path] = 1
	}
	for _, power := range difference.Powers {
		delete(lesser, power.File)
	}
	changes = slices.DeleteFunc(changes, func(change filediff.Change) bool { return only != "" && change.Path != only })
	slices.SortStableFunc(changes, func(a, b filediff.Change) int { return cmp.Compare(lesser[a.Path], lesser[b.Path]) })
	read := func(s side) filediff.Reader {
		return func(path string) ([]byte, error) { return s.files.Read(ctx, path, filediff.MaxText) }
	}
	files, room := make([]wire.FileChange, len(changes)), int64(compareRoom)
	for i, change := range changes {
		file := wire.FileChange{Path: change.Path, Kind: change.Kind(), Power: lesser[change.Path] == 0}
		switch {
		case change.IsLarge():
			file.Omitted = wire.OmittedLarge
		case room <= 0:
			file.Omitted = wire.OmittedRoom
		default:
			diff, isText, err := change.Lines(change.Path, read(before), read(after))
			if err != nil {
				return nil, err
			}
			if file.Diff, room = diff, room-change.Size()-1024; !isText {
				file.Omitted = wire.OmittedBinary
			}
		}
		files[i] = file
	}
	return files, nil
}
