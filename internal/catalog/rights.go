package catalog

import (
	"context"
	"fmt"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/ident"
)

// Rights says what one caller may do, so that a page offers only that. Each call still decides for itself.
type Rights struct {
	caller    *auth.Caller
	directory *directory
}

// Rights costs no query.
func (c *Catalog) Rights(ctx context.Context, caller *auth.Caller) (Rights, error) {
	d, err := c.directory.Get(ctx)
	return Rights{caller, d}, err
}

// Has reports whether the caller has a right in a marketplace.
func (r Rights) Has(right auth.Right, marketplace string) bool {
	s := r.directory.byName[ident.Key(marketplace)]
	return s != nil && r.caller.Can(right, &s.Marketplace)
}

// Where names, in order, the marketplaces in which the caller has a right.
func (r Rights) Where(right auth.Right) (names []string) {
	if r.directory == nil {
		return nil
	}
	for _, s := range r.directory.all {
		if r.caller.Can(right, &s.Marketplace) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Stamp is equal for two callers, or two moments, whose searches find the same plugins and releases.
func (r Rights) Stamp() string {
	var stamp []byte
	for _, s := range r.directory.all {
		if r.caller.Can(auth.Read, &s.Marketplace) {
			stamp = fmt.Appendf(stamp, "%d.%d.%d.%s ", s.ID, s.Generation, s.Revision, s.Audience)
		}
	}
	return string(stamp)
}
