// Package policy applies a marketplace's policy: which names it admits, and why a release is held.
package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/wire"
)

// Rules are a policy, ready to apply.
type Rules struct {
	wire.Policy
	include, exclude patterns
}

// New takes a policy from Edit.
func New(p wire.Policy) *Rules { return &Rules{p, newPatterns(p.Include), newPatterns(p.Exclude)} }

// patterns keeps plain names apart, so that a long list costs no more than a short one.
type patterns struct {
	plain map[string]bool
	wild  []string
}

func newPatterns(written []string) patterns {
	p := patterns{plain: map[string]bool{}}
	for _, pattern := range written {
		if p.plain[pattern] = true; strings.Contains(pattern, "*") {
			p.wild = append(p.wild, pattern)
		}
	}
	return p
}

func (p patterns) match(name string) bool {
	return p.plain[name] || slices.ContainsFunc(p.wild, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // Edit lets no other sign through
		return matches
	})
}

// Admits reports whether a plugin of this name may be listed.
func (r *Rules) Admits(plugin string) bool {
	name := ident.Key(plugin)
	return (len(r.Include) == 0 || r.include.match(name)) && !r.exclude.match(name)
}

// Facts are what a release is judged by.
type Facts struct {
	// Changed says that its powers are not the latest release's or, if it is the First, that it has some.
	Changed, First bool
	// LikeRevoked and LikeRejected say that it has the very powers of such a release.
	LikeRevoked, LikeRejected bool
	// Quarantined says that its plugin had a revocation, after which nothing had been approved.
	Quarantined bool
	// Reopened says that it was rejected before.
	Reopened bool
	// Unwanted says that its source no longer offers it.
	Unwanted, Approved bool
	// Warnings and Servers are from its powers.Summary.
	Warnings, Servers []string
	// FirstSeen is zero for one whose age does not matter.
	FirstSeen time.Time
}

// Judge says why a release must wait. With no reason, it need not.
func (r *Rules) Judge(f Facts, now time.Time) (hold wire.Hold) {
	because := func(applies bool, cause wire.Cause, message string) {
		if applies {
			hold.Reasons = append(hold.Reasons, wire.Reason{Cause: cause, Message: message})
		}
	}
	if !f.Approved {
		because(f.Quarantined, wire.CauseRevoked, "a release of this plugin was revoked, so the next must be approved")
		because(f.Changed && f.LikeRevoked, wire.CauseRevoked, "it has the same powers as a revoked release")
		because(f.Changed && f.LikeRejected, wire.CauseRejected, "it has the same powers as a rejected release")
		because(f.Reopened, wire.CauseRejected, "it was rejected before")
		because(r.Review == wire.ReviewAll, wire.CausePolicy, "every release is reviewed")
		because(r.Review == wire.ReviewPowers && f.Changed && f.First, wire.CausePowers, "it has powers, and no live release to compare them with")
		because(r.Review == wire.ReviewPowers && f.Changed && !f.First, wire.CausePowers, "its powers differ from those of the latest release")
		for _, code := range f.Warnings {
			// What cannot be read may hide a server.
			wanted := slices.Contains(r.HoldWarnings, code) || code == powers.Unreadable && len(r.MCPHosts) > 0
			because(f.Changed && wanted, wire.CauseWarning, "it has the warning "+code)
		}
	}
	if server := r.forbiddenServer(f.Servers); server != "" {
		because(true, wire.CauseHost, fmt.Sprintf("it has an MCP server on %.200q, which is not an allowed host", server))
	}
	if f.Unwanted {
		because(len(hold.Reasons) == 0, wire.CausePolicy, "its source no longer offers it")
		return hold
	}
	if until := f.FirstSeen.Add(time.Duration(r.MinAgeSeconds)*time.Second + time.Second - 1).Truncate(time.Second).UTC(); r.MinAgeSeconds > 0 && now.Before(until) {
		because(true, wire.CauseAge, "it reaches the minimum age at "+until.Format(time.RFC3339))
		hold.Until = &until
	}
	return hold
}

func (r *Rules) forbiddenServer(servers []string) string {
	for _, host := range servers {
		if len(r.MCPHosts) > 0 && !slices.ContainsFunc(r.MCPHosts, func(allowed string) bool {
			domain, below := strings.CutPrefix(allowed, "*")
			return allowed != noHost && powers.IsHost(host) && (host == allowed || below && strings.HasSuffix(host, domain))
		}) {
			return host
		}
	}
	return ""
}
