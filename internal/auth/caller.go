// Package auth says who is calling, and makes the one decision on what they may see and do.
package auth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Right is a set of things that may be done in a marketplace.
type Right uint8

// The rights.
const (
	Read Right = 1 << iota
	Publish
	Review
	Administer
)

var rightsOf = map[wire.Role]Right{
	wire.RoleReader:    Read,
	wire.RolePublisher: Read | Publish,
	wire.RoleReviewer:  Read | Review,
	wire.RoleAdmin:     Read | Publish | Review | Administer,
}

var roleFor = map[Right]wire.Role{Publish: wire.RolePublisher, Review: wire.RoleReviewer, Administer: wire.RoleAdmin}

// Caller is whoever made a request.
type Caller struct {
	store.Actor
	// holder is nil for a caller without a token.
	holder *store.Holder
	// service knew the token by this sum.
	service *Service
	sum     hash
}

// Anonymous is a caller without a token.
func Anonymous(address string) *Caller { return &Caller{Actor: store.Actor{Address: address}} }

// IsAnonymous reports whether the caller has no token.
func (c *Caller) IsAnonymous() bool { return c.holder == nil }

// Can is the access decision. Every view of a marketplace, and every change to one, goes through it.
// A caller may do what their account's roles give and their token's scope allows.
func (c *Caller) Can(right Right, m *store.Marketplace) bool {
	h := c.holder
	if right == Read && m.Audience == wire.AudiencePublic {
		return true
	}
	if h == nil || rightsOf[h.Role]&right == 0 || h.MarketplaceIDs != nil && !slices.Contains(h.MarketplaceIDs, m.ID) {
		return false
	}
	for _, given := range h.Roles {
		if given.MarketplaceID == m.ID && rightsOf[given.Role]&right != 0 {
			return true
		}
	}
	return h.Account.Admin || h.Job != nil || right == Read && m.Audience == wire.AudienceSignedIn
}

// IsAdmin reports whether the caller runs the whole registry.
func (c *Caller) IsAdmin() bool {
	return c.holder != nil && c.holder.Account.Admin && c.holder.Scope.Admin
}

// Job returns what the caller's CI system vouched for, or nil.
func (c *Caller) Job() *store.Job {
	if c.holder == nil {
		return nil
	}
	return c.holder.Job
}

// ErrNoToken is the answer to an anonymous caller who asks for anything that is not public.
var ErrNoToken = fault.Unauthenticated.Errorf("this needs a login, or a token in ORRERY_TOKEN")

// RequireAdmin refuses everyone but those who run the whole registry.
func (c *Caller) RequireAdmin() error {
	switch {
	case c.IsAdmin():
		return nil
	case c.IsAnonymous():
		return ErrNoToken
	}
	return fault.Forbidden.Errorf("this needs an admin of the whole registry, and %s is not one with the token %q", c.Name, c.Token)
}

// Hidden is the same answer for a marketplace that does not exist and one that the caller cannot see.
func (c *Caller) Hidden(marketplace string) error {
	if c.IsAnonymous() {
		return ErrNoToken
	}
	return fault.NotFound.Errorf("there is no marketplace %.130q that %s can see with the token %q", marketplace, c.Name, c.Token)
}

// Find returns a marketplace in which the caller has a right.
func (c *Caller) Find(ctx context.Context, s *store.Store, name string, right Right) (*store.Mirror, error) {
	m, err := s.MirrorNamed(ctx, name)
	switch {
	case errors.Is(err, fault.NotFound) || err == nil && !c.Can(Read, &m.Marketplace):
		return nil, c.Hidden(name)
	case err != nil:
		return nil, err
	}
	return m, c.Require(right, &m.Marketplace)
}

// Require refuses a caller who can see a marketplace, but lacks a right in it.
func (c *Caller) Require(right Right, m *store.Marketplace) error {
	switch {
	case c.Can(right, m):
		return nil
	case c.IsAnonymous():
		return ErrNoToken
	}
	return fault.Forbidden.Errorf("this needs the role %s in %s, which %s does not have with the token %q", roleFor[right], m.Name, c.Name, c.Token)
}

// Among returns the one of a release's authors who is the caller, if any is: by name, by an alias,
// or as a forge's login that is the first part of their address.
func (c *Caller) Among(authors []string) string {
	local, _, _ := strings.Cut(c.Name, "@")
	for _, author := range authors {
		if name := accountName(author); name == c.Name || name == local || slices.Contains(c.holder.Aliases, name) {
			return author
		}
	}
	return ""
}

// Owns reports whether the caller is among a plugin's owners, or administers its marketplace.
func (c *Caller) Owns(m *store.Marketplace, owners []string) bool {
	return c.Can(Administer, m) || c.Can(Publish, m) && slices.ContainsFunc(owners, func(who string) bool {
		if job := c.Job(); job != nil {
			return repositoryOf(who) == repositoryOf(job.Owner)
		}
		group, isGroup := strings.CutPrefix(who, groupPrefix)
		return who == c.holder.Name || isGroup && slices.Contains(c.holder.Groups, group)
	})
}

// repositoryOf drops the name from FORGE:NAME#ID, since names change hands. It is empty for any other owner.
func repositoryOf(owner string) string {
	if strings.HasPrefix(owner, groupPrefix) {
		return ""
	}
	_, id, _ := strings.Cut(owner, "#")
	return id
}

// MayPublish decides whether a publisher may publish a plugin.
func (c *Caller) MayPublish(m *store.Marketplace, plugin string, exists bool, owners []string) error {
	if job := c.Job(); job != nil && len(job.Plugins) > 0 {
		if slices.ContainsFunc(job.Plugins, func(name string) bool { return ident.Key(name) == ident.Key(plugin) }) {
			return nil
		}
		return fault.Forbidden.Errorf("%s is trusted to publish only %s, not %s", c.Name, strings.Join(job.Plugins, ", "), plugin)
	}
	if !exists || c.Owns(m, owners) {
		return nil
	}
	return fault.Forbidden.Errorf("%s@%s is owned by [%s], not by %s; choose another name, or ask an owner or an admin", plugin, m.Name, strings.Join(owners, ", "), c.Name)
}
