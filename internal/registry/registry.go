// Package registry holds the rules that change marketplaces and releases. Each change is one transaction.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const (
	defaultIntervalSeconds = 300
	defaultTagLimit        = 50
	// longestWait keeps a wait for a sync within the patience of proxies.
	longestWait = 20 * time.Second
)

// Registry changes what is stored.
type Registry struct {
	store  *store.Store
	secret *secret.Secret
}

// New makes a Registry.
func New(s *store.Store, secret *secret.Secret) *Registry {
	return &Registry{s, secret}
}

// AddMirror adds a marketplace and queues its first sync. Adding one again just as it is only syncs it.
func (r *Registry) AddMirror(ctx context.Context, caller *auth.Caller, asked wire.NewMirror) (*wire.Sync, error) {
	header, err := newMarketplace(caller, asked.Name, asked.Audience, asked.Policy)
	if err != nil {
		return nil, err
	}
	mirror := store.Mirror{
		Header:          header,
		IntervalSeconds: cmp.Or(asked.IntervalSeconds, defaultIntervalSeconds),
		TagLimit:        *cmp.Or(asked.Tags, new(defaultTagLimit)),
	}
	if mirror.Upstream, err = r.upstream(ctx, asked.Name, store.Upstream{Source: asked.Source, Ref: asked.Ref}, asked.Credential); err != nil {
		return nil, err
	}
	detail := describe(mirror.Upstream, store.Settings{Audience: &mirror.Audience}) + " policy=" + describePolicy(mirror.Policy)
	sync, err := r.store.AddMirror(ctx, caller.Did("marketplace.mirror", mirror.Marketplace, "", detail), mirror)
	if errors.Is(err, fault.Conflict) {
		if existing, lookupErr := r.store.MirrorNamed(ctx, asked.Name); lookupErr == nil && askedAlike(existing, &mirror) && keepsPolicy(existing, asked.Policy) {
			return r.store.QueueSync(ctx, existing.ID, nil)
		}
	}
	return sync, err
}

func newMarketplace(caller *auth.Caller, name string, audience wire.Audience, edit wire.PolicyEdit) (m store.Header, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return m, err
	}
	if err := stock.CheckMarketplaceName(name); err != nil {
		return m, fault.Invalid.Errorf("%v", err)
	}
	m.Name, m.Audience = name, cmp.Or(audience, wire.AudienceMembers)
	m.Policy, err = policy.Edit(wire.Policy{}, edit)
	return m, err
}

func keepsPolicy(m *store.Mirror, edit wire.PolicyEdit) bool {
	edited, err := policy.Edit(m.Policy, edit)
	return err == nil && sameJSON(edited, m.Policy)
}

func askedAlike(a, b *store.Mirror) bool {
	return a.Source == b.Source && a.Ref == b.Ref && b.Credential == nil &&
		a.Audience == b.Audience && a.IntervalSeconds == b.IntervalSeconds && a.TagLimit == b.TagLimit
}

// upstream checks an upstream, and seals into it the credential given or else the one in its address.
func (r *Registry) upstream(ctx context.Context, marketplace string, upstream store.Upstream, credential *wire.Credential) (store.Upstream, error) {
	address, inAddress, err := source.ParseAddress(upstream.Source)
	if err != nil {
		return upstream, fault.Invalid.Errorf("%v", err)
	}
	upstream.Source, upstream.Ref = address.String(), strings.TrimSpace(upstream.Ref)
	if strings.ContainsFunc(upstream.Ref, func(r rune) bool { return r <= ' ' }) {
		return upstream, fault.Invalid.Errorf("%q is not the name of a branch or a tag", upstream.Ref)
	}
	if credential == nil && inAddress == nil {
		return upstream, nil
	}
	sealed := *cmp.Or(credential, inAddress)
	if inAddress != nil {
		sealed.Username, sealed.Password = cmp.Or(sealed.Username, inAddress.Username), cmp.Or(sealed.Password, inAddress.Password)
	}
	if upstream.Credential = nil; sealed == (wire.Credential{}) {
		return upstream, nil
	}
	// The scope is fixed now, so that moving the mirror later does not take the credential along.
	sealed.Scope = cmp.Or(sealed.Scope, upstream.Source)
	upstream.Credential, err = r.secret.Seal(ctx, r.store.ClaimPublicKey, ident.Key(marketplace), &sealed)
	return upstream, err
}

// Credential opens an upstream's credential. It returns nil if there is none.
func (r *Registry) Credential(marketplace string, upstream store.Upstream) (credential *wire.Credential, err error) {
	if upstream.Credential != nil {
		credential, err = r.secret.Unseal(ident.Key(marketplace), upstream.Credential)
	}
	return credential, err
}

func (r *Registry) administered(ctx context.Context, caller *auth.Caller, name string) (*store.Mirror, error) {
	return caller.Find(ctx, r.store, name, auth.Administer)
}

func (r *Registry) administeredMirror(ctx context.Context, caller *auth.Caller, name string) (*store.Mirror, error) {
	mirror, err := r.administered(ctx, caller, name)
	if err == nil && mirror.Hosted() {
		return nil, notMirror(mirror)
	}
	return mirror, err
}

func notMirror(m *store.Mirror) error {
	return fault.Conflict.Errorf("%s is published to, and mirrors nothing", m.Name)
}

// describe words a mirror's settings for the audit log.
func describe(upstream store.Upstream, s store.Settings) string {
	var parts []string
	if upstream.Source != "" {
		parts = append(parts, fmt.Sprintf("source=%s ref=%s credential=%t", upstream.Source, upstream.Ref, upstream.Credential != nil))
	}
	return strings.Join(slices.Concat(parts, auth.Changed("audience", s.Audience), auth.Changed("interval", s.IntervalSeconds),
		auth.Changed("tags", s.TagLimit), auth.Changed("paused", s.Paused)), " ")
}

// AddHosted adds a marketplace that is published to. Adding one again just as it is changes nothing.
func (r *Registry) AddHosted(ctx context.Context, caller *auth.Caller, asked wire.NewHosted) error {
	m, err := newMarketplace(caller, asked.Name, asked.Audience, asked.Policy)
	if err != nil {
		return err
	}
	m.About.Description = asked.Description
	err = r.store.AddHosted(ctx, caller.Did("marketplace.host", m.Marketplace, "", "audience="+string(m.Audience)+" policy="+describePolicy(m.Policy)), m)
	if errors.Is(err, fault.Conflict) {
		if old, _ := r.store.MirrorNamed(ctx, m.Name); old != nil && old.Hosted() && old.Audience == m.Audience && old.About.Description == asked.Description &&
			keepsPolicy(old, asked.Policy) {
			return nil
		}
	}
	return err
}

// EditMirror changes a mirror. An edit of its upstream waits, whole, on the sync that it returns.
func (r *Registry) EditMirror(ctx context.Context, caller *auth.Caller, name string, edit wire.MirrorEdit) (*wire.EditResult, error) {
	mirror, err := r.administered(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	settings := store.Settings{Audience: edit.Audience, IntervalSeconds: edit.IntervalSeconds, TagLimit: edit.Tags, Paused: edit.Paused}
	if mirror.Hosted() && edit != (wire.MirrorEdit{Audience: edit.Audience}) {
		return nil, notMirror(mirror)
	}
	if edit.Source == nil && edit.Ref == nil && edit.Credential == nil {
		event := caller.Did("marketplace.edit", mirror.Marketplace, "", describe(store.Upstream{}, settings))
		if mirror.Hosted() && edit.Audience != nil {
			return &wire.EditResult{}, r.setAudience(ctx, caller, event, *edit.Audience)
		}
		return &wire.EditResult{}, r.store.EditMirror(ctx, event, settings)
	}
	// A source can be any address or folder that the server reaches, and another ref can be more than members were meant to see.
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	edited := store.Upstream{Source: *cmp.Or(edit.Source, &mirror.Source), Ref: *cmp.Or(edit.Ref, &mirror.Ref), Credential: mirror.Credential}
	if edited, err = r.upstream(ctx, mirror.Name, edited, edit.Credential); err != nil {
		return nil, err
	}
	sync, err := r.store.QueueSync(ctx, mirror.ID, &store.Proposal{
		Upstream: edited, Settings: settings, Event: caller.Did("marketplace.edit", mirror.Marketplace, "", describe(edited, settings)),
	})
	return &wire.EditResult{Sync: sync}, err
}

// RemoveMarketplace removes a marketplace and its releases.
func (r *Registry) RemoveMarketplace(ctx context.Context, caller *auth.Caller, name string) error {
	mirror, err := r.administered(ctx, caller, name)
	if err != nil {
		return err
	}
	return r.store.RemoveMarketplace(ctx, caller.Did("marketplace.remove", mirror.Marketplace, "", ""))
}

// StartSync queues a sync, even of a paused mirror.
func (r *Registry) StartSync(ctx context.Context, caller *auth.Caller, name string) (*wire.Sync, error) {
	mirror, err := r.administeredMirror(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	return r.store.QueueSync(ctx, mirror.ID, nil)
}

// AwaitSync returns a sync once it is past a step or has ended, or as it stands after a while.
func (r *Registry) AwaitSync(ctx context.Context, caller *auth.Caller, id int64, after int, giveUp <-chan struct{}) (*wire.Sync, error) {
	marketplaceID, err := r.store.SyncedMarketplace(ctx, id)
	if err != nil {
		return nil, err
	}
	if !caller.Can(auth.Administer, &store.Marketplace{ID: marketplaceID}) {
		return nil, caller.RequireAdmin()
	}
	timeout := time.After(longestWait)
	for {
		moved := r.store.SyncMoved()
		sync, err := r.store.Sync(ctx, id)
		if err != nil {
			return nil, err
		}
		if sync.Finished() {
			r.store.Invalidate() // another replica may have run it, and its notice be still on the way
		}
		if sync.Finished() || sync.Step > after {
			return sync, nil
		}
		select {
		case <-moved:
		case <-timeout:
			return sync, nil
		case <-giveUp:
			return sync, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
