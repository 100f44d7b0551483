package client

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"orrery.internal/orrery/client/card"
)

// Switch names a whole plugin or, if Skill or Hook is set, that part of it.
type Switch struct {
	Plugin string `json:"plugin"`
	Skill  string `json:"skill,omitempty"`
	// Hook is one of HookIDs.
	Hook string `json:"hook,omitempty"`
}

func (s Switch) String() string {
	switch {
	case s.Skill != "":
		return fmt.Sprintf("the skill %s of %s", s.Skill, s.Plugin)
	case s.Hook != "":
		return fmt.Sprintf("the hook %s of %s", s.Hook, s.Plugin)
	}
	return s.Plugin
}

// HookIDs names each hook by its event and its place among that event's hooks, as in "PreToolUse:1".
func HookIDs(hooks []card.Hook) []string {
	ids, seen := make([]string, len(hooks)), map[string]int{}
	for i, hook := range hooks {
		seen[hook.Event]++
		ids[i] = fmt.Sprintf("%s:%d", hook.Event, seen[hook.Event])
	}
	return ids
}

// SetEnabled switches a plugin, a skill or a hook on or off. Updates keep the choice.
func (c *Client) SetEnabled(ctx context.Context, which Switch, on bool) error {
	return c.edit(ctx, which.Plugin, func(h *home, name string, r *record) error {
		_, err := c.flip(h, name, r, which, on)
		return err
	})
}

// flip returns the hook that it switched, if it was one.
func (c *Client) flip(h *home, name string, r *record, which Switch, on bool) (*card.Hook, error) {
	if which.Skill == "" && which.Hook == "" {
		if err := h.checkNotRevoked(name, r); err != nil && on {
			return nil, err
		}
		if r.Enabled = on; r.Revoked != nil {
			r.Revoked.Enabled = false
		}
		return nil, nil
	}
	if which.Skill != "" && which.Hook != "" {
		return nil, fmt.Errorf("switch a skill or a hook of %s, not both at once", name)
	}
	read, err := c.reviewedContents(h, name, r)
	if err != nil {
		return nil, err
	}
	kind, wanted, known, off := "hook", which.Hook, HookIDs(read.plugin.Card.Hooks), &r.DisabledHooks
	if which.Skill != "" {
		kind, wanted, known, off = "skill", strings.TrimPrefix(which.Skill, name+":"), nil, &r.DisabledSkills
		for _, skill := range read.plugin.Card.Skills {
			known = append(known, skill.Name)
		}
	}
	at := slices.Index(known, wanted)
	if at < 0 {
		at = slices.IndexFunc(known, func(id string) bool { return strings.EqualFold(id, strings.TrimSpace(wanted)) })
	}
	if at < 0 {
		return nil, fmt.Errorf("the %s %s was %w in %s, whose %[1]ss are: %[5]s", kind, wanted, ErrNotFound, name, strings.Join(known, ", "))
	}
	if *off = slices.DeleteFunc(*off, func(id string) bool { return id == known[at] }); !on {
		*off = append(*off, known[at])
	}
	if which.Skill != "" {
		return nil, nil
	}
	return &read.plugin.Card.Hooks[at], nil
}

// followHooks carries switches across an update, so that a hook stays off when others move around it.
// A hook that was itself edited is taken to be the edited one of its event in the same order.
func followHooks(off []string, before, after []card.Hook) []string {
	becomes, taken := make([]int, len(before)), make([]bool, len(after))
	for i := range becomes {
		becomes[i] = -1
	}
	for _, alike := range []func(a, b card.Hook) bool{
		func(a, b card.Hook) bool { a.Origin = b.Origin; return reflect.DeepEqual(a, b) },
		func(a, b card.Hook) bool { return a.Event == b.Event && a.Command == b.Command },
		func(a, b card.Hook) bool { return a.Event == b.Event && a.Matcher == b.Matcher },
		func(a, b card.Hook) bool { return a.Event == b.Event },
	} {
		for i := range before {
			for j := range after {
				if becomes[i] < 0 && !taken[j] && alike(before[i], after[j]) {
					becomes[i], taken[j] = j, true
				}
			}
		}
	}
	var followed []string
	afterIDs := HookIDs(after)
	for i, id := range HookIDs(before) {
		if slices.Contains(off, id) && becomes[i] >= 0 {
			followed = append(followed, afterIDs[becomes[i]])
		}
	}
	return followed
}
