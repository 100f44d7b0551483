package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/internal/filediff"
)

// Action is what a step does to a plugin.
type Action string

// The actions.
const (
	ActionInstall Action = "install"
	// ActionUpdate moves to another release, which may be an older one.
	ActionUpdate Action = "update"
	// ActionAccept takes files that changed on disk as reviewed.
	ActionAccept Action = "accept"
	// ActionRestore puts the reviewed files back.
	ActionRestore Action = "restore"
)

// Review is one plugin's card, with everything that its reader needs to decide.
type Review struct {
	// Action is empty when the plugin is only being looked at.
	Action      Action `json:"action,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Release
	// Signed is false unless a registry's key vouches for these very bytes.
	Signed bool `json:"signed"`
	// NewKey is set when that key has not been pinned on this machine before.
	NewKey bool `json:"newKey,omitempty"`
	// Enabled says whether the plugin will be switched on.
	Enabled bool `json:"enabled"`
	// Deprecated and Yanked give the registry's reasons, and are empty if it is not.
	Deprecated string `json:"deprecated,omitempty"`
	Yanked     string `json:"yanked,omitempty"`
	// Revoked is set only when the plugin is being looked at: no plan takes a revoked release.
	Revoked *Revocation `json:"revoked,omitempty"`
	// NeededBy names the plugin in the same plan that depends on this one.
	NeededBy string     `json:"neededBy,omitempty"`
	Card     *card.Card `json:"card"`
	// From is the installed release. Changes says what differs from it, and Files in which files.
	From    *Release         `json:"from,omitempty"`
	Changes *card.Difference `json:"changes,omitempty"`
	Files   []FileChange     `json:"files,omitempty"`
	// Discards are changes made on disk that applying the plan will undo.
	Discards []FileChange `json:"discards,omitempty"`
}

// FileChange is one difference between two copies of a plugin.
type FileChange struct {
	Path string `json:"path"`
	// Change is "added", "removed", "edited", "edited, run bit changed", "made executable" or "made not executable".
	Change string `json:"change"`
}

// Note is something that planning has to tell about a plugin, such as why it is not in the plan.
type Note struct {
	Plugin  string `json:"plugin"`
	Message string `json:"message"`
	// Failed is set when the plugin could not be checked at all.
	Failed bool `json:"failed,omitempty"`
}

// Plan is a change that is fetched and verified, but not yet made. Close it when done with it.
// Its fields are for showing: changing them changes nothing that Apply does.
type Plan struct {
	// Reviews has a card for each plugin that would get new files.
	Reviews []Review
	// Summary describes a proposed change that brings no files, such as a removal.
	Summary string
	// Hook is the hook that Summary switches, if it does.
	Hook  *card.Hook
	Notes []Note

	work  *scratch
	steps []*step
	// act makes the change that Summary describes, which identity names exactly.
	act      func(context.Context) error
	identity string
	// settle runs after the plan has been applied.
	settle func() error
	// pip is what act leaves for a Maestro plugin.
	pip *PipInstall

	mutex sync.Mutex
	spent bool
}

// step is the private twin of a Review.
type step struct {
	*staged
	action  Action
	pin     string
	enabled bool
	// expect is the plugin's state when the review was made.
	expect installedState
	// before is the installed release, if there is one and its files could be had.
	before *contents
}

// installedState is equal twice only if neither the record's release nor the files have changed.
type installedState struct{ recorded, onDisk string }

// Empty reports whether there is nothing to approve.
func (p *Plan) Empty() bool { return len(p.steps) == 0 && p.act == nil }

// Fingerprint names exactly what the plan does. For one plugin it is that plugin's fingerprint; for
// several it is the SHA-256 of their sorted lines "NAME FINGERPRINT\n".
func (p *Plan) Fingerprint() string {
	if len(p.steps) == 1 {
		return p.steps[0].release.Fingerprint
	}
	lines := []string{p.identity}
	for _, s := range p.steps {
		lines = append(lines, s.name+" "+s.release.Fingerprint+"\n")
	}
	slices.Sort(lines)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}

// Approval is a person's yes to one plan. Only Plan.Approve makes a usable one.
type Approval struct{ plan *Plan }

// Approve takes the fingerprint that the person saw, and fails with ErrNotApproved if it is not this plan's.
func (p *Plan) Approve(fingerprint string) (Approval, error) {
	given := "sha256:" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(fingerprint)), "sha256:")
	if given != p.Fingerprint() {
		return Approval{}, fmt.Errorf("%w: its fingerprint is %s, not %s", ErrNotApproved, p.Fingerprint(), fingerprint)
	}
	return Approval{p}, nil
}

// WriteDiff writes a unified diff from each installed plugin's reviewed files to those in the plan.
// A new plugin's files all show as added. The text is the authors' own, not escaped.
func (p *Plan) WriteDiff(w io.Writer) error {
	for _, s := range p.steps {
		var before filediff.Side
		if s.before != nil {
			before = filediff.Side{Files: s.before.tree, Listing: s.before.listing}
		}
		if err := filediff.Write(w, s.name, before, filediff.Side{Files: s.tree, Listing: s.listing}); err != nil {
			return err
		}
	}
	return nil
}

// Close discards what was fetched for the plan.
func (p *Plan) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.work != nil {
		p.work.close()
	}
	p.work, p.spent = nil, true
}
