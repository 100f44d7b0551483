package catalog

import (
	"context"

	"orrery.internal/orrery/internal/store"
)

// Cut returns where retention has cut off the view's history, or the zero one.
func (v *View) Cut(ctx context.Context) (store.Cut, error) {
	if v.Plugin == nil {
		return v.catalog.store.Cut(ctx, v.ID, 0)
	}
	return v.catalog.store.Cut(ctx, v.ID, v.Plugin.ID)
}
