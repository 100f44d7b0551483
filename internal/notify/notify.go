// Package notify keeps the receivers of notices, and sends to them as Standard Webhooks does.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/hooksign"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const (
	formatJSON, formatSlack = "json", "slack"
	// sealedAs keeps a receiver's secrets from opening as anything else's.
	sealedAs = "a receiver of notices"
	// maxReceivers bounds, for each marketplace, the jobs that one change makes.
	maxReceivers = 20
)

// Service keeps the receivers, and is the worker that sends to them.
type Service struct {
	river.WorkerDefaults[store.NoticeJob]
	Store     *store.Store
	Secret    *secret.Secret
	Fetcher   *source.Fetcher
	PublicURL string
}

func administers(caller *auth.Caller, r store.Receiver) bool {
	return caller.IsAdmin() || r.MarketplaceID != 0 && caller.Can(auth.Administer, &store.Marketplace{ID: r.MarketplaceID})
}

// Receivers lists those that the caller administers.
func (s *Service) Receivers(ctx context.Context, caller *auth.Caller) (*wire.Receivers, error) {
	if caller.IsAnonymous() {
		return nil, auth.ErrNoToken
	}
	all, err := s.Store.Receivers(ctx)
	list := &wire.Receivers{Receivers: []wire.Receiver{}}
	for _, r := range all {
		if administers(caller, r) {
			list.Receivers = append(list.Receivers, r.Receiver)
		}
	}
	return list, err
}

// AddReceiver adds one and sends it a test notice. Only the answer holds its secret.
func (s *Service) AddReceiver(ctx context.Context, caller *auth.Caller, asked wire.NewReceiver) (*wire.Receiver, error) {
	m, err := s.marketplaceFor(ctx, caller, strings.TrimSpace(asked.Marketplace))
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(strings.TrimSpace(asked.URL))
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, fault.Invalid.Errorf("a receiver's address starts with https:// or http://")
	}
	r := store.Receiver{MarketplaceID: m.ID, Trusted: caller.IsAdmin()}
	r.Receiver = wire.Receiver{Host: address.Host, Marketplace: m.Name, Format: cmp.Or(asked.Format, formatJSON), Topics: asked.Topics}
	if len(r.Topics) == 0 {
		r.Topics = wire.Topics
	}
	if r.Format != formatJSON && r.Format != formatSlack || slices.ContainsFunc(r.Topics, func(t wire.Topic) bool { return !slices.Contains(wire.Topics, t) }) {
		return nil, fault.Invalid.Errorf("the formats are json and slack, and the topics are %v", wire.Topics)
	}
	r.Secret = hooksign.NewSecret()
	if r.Sealed, err = s.Secret.Seal(ctx, s.Store.ClaimPublicKey, sealedAs, &wire.Credential{Scope: address.String(), Password: r.Secret}); err != nil {
		return nil, err
	}
	event := caller.Did("receiver.add", m, r.Host, fmt.Sprint("format=", r.Format, " topics=", r.Topics))
	r.ID, err = s.Store.AddReceiver(ctx, event, r, wire.Notice{Topic: wire.TopicTest, Marketplace: m.Name, At: time.Now().UTC()})
	return &r.Receiver, err
}

// marketplaceFor finds where the caller may add a receiver. The zero marketplace is all of them.
func (s *Service) marketplaceFor(ctx context.Context, caller *auth.Caller, name string) (m store.Marketplace, err error) {
	if name == "" {
		err = caller.RequireAdmin()
	} else if found, failure := caller.Find(ctx, s.Store, name, auth.Administer); failure != nil {
		err = failure
	} else {
		m = found.Marketplace
	}
	if err != nil {
		return m, err
	}
	all, err := s.Store.Receivers(ctx)
	if len(slices.DeleteFunc(all, func(r store.Receiver) bool { return r.MarketplaceID != m.ID })) >= maxReceivers {
		return m, fault.Conflict.Errorf("there are already %d receivers, which is the most; remove one first", maxReceivers)
	}
	return m, err
}

// RemoveReceiver removes one.
func (s *Service) RemoveReceiver(ctx context.Context, caller *auth.Caller, id int64) error {
	r, err := s.Store.Receiver(ctx, id)
	if err != nil {
		return err
	}
	if !administers(caller, *r) {
		return fault.NotFound.Errorf("there is no receiver %d", id)
	}
	return s.Store.RemoveReceiver(ctx, caller.Did("receiver.remove", store.Marketplace{ID: r.MarketplaceID, Name: r.Marketplace}, r.Host, ""), id)
}
