package registry

import (
	"context"
	"encoding/json"
	"slices"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// EditPolicy changes a marketplace's policy, and judges by it all that waits. What is live stays so.
func (r *Registry) EditPolicy(ctx context.Context, caller *auth.Caller, marketplace string, edit wire.PolicyEdit) (edited *wire.Policy, err error) {
	m, err := r.administered(ctx, caller, marketplace)
	if err != nil {
		return nil, err
	}
	err = r.store.Transact(ctx, func(tx *store.Tx) error {
		header, err := tx.Lock(ctx, m.ID)
		if err != nil {
			return err
		}
		was := header.Policy
		if header.Policy, err = policy.Edit(was, edit); err != nil {
			return err
		}
		if edited = &header.Policy; sameJSON(was, *edited) {
			return nil
		}
		if !slices.Equal(was.Include, edited.Include) || !slices.Equal(was.Exclude, edited.Exclude) {
			if err := tx.Resync(ctx, m.ID); err != nil {
				return err
			}
		}
		return r.applyPolicy(ctx, tx, header, caller.Did("policy.edit", m.Marketplace, "", describePolicy(*edited)))
	})
	return edited, err
}

func (r *Registry) applyPolicy(ctx context.Context, tx *store.Tx, header *store.Header, event store.Event) error {
	names, err := tx.PluginNames(ctx, header.ID)
	if err != nil {
		return err
	}
	v, err := r.read(ctx, tx, header, names, 0)
	if err != nil {
		return err
	}
	v.Policy, v.Events = &header.Policy, []store.Event{event}
	return r.commit(ctx, v)
}

func describePolicy(p wire.Policy) string {
	text, _ := json.Marshal(p) // it always marshals
	return string(text)
}
