// Package setup works out what must change on a laptop for an agent to use a registry. It leaves out
// whatever is in place already, so a second run has nothing to do.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/githelper"
	"orrery.internal/orrery/internal/program"
	"orrery.internal/orrery/internal/shell"
	"orrery.internal/orrery/internal/tokenstore"
	"orrery.internal/orrery/internal/wire"
)

// Change is one thing to do.
type Change struct {
	What    string   `json:"what"`
	Details []string `json:"details,omitempty"`
	Undo    string   `json:"undo"`

	make func(context.Context) error
}

// Plan is the changes for one registry, in order. Close it when done with it.
type Plan struct {
	Changes []Change `json:"changes"`
	// Next is what is left for the user to do.
	Next []string `json:"next"`

	registry *url.URL
	folders  []*client.MagiaFolder
}

// New starts an empty plan.
func New(registry *url.URL) *Plan {
	return &Plan{Changes: []Change{}, Next: []string{}, registry: registry}
}

// Apply stops at the first change that fails.
func (p *Plan) Apply(ctx context.Context) error {
	for _, change := range p.Changes {
		if err := change.make(ctx); err != nil {
			return fmt.Errorf("%w\nthe changes before that one were made; run the same command again to make the rest", err)
		}
	}
	return nil
}

// Close discards what was fetched for the plan.
func (p *Plan) Close() {
	for _, folder := range p.folders {
		folder.Close()
	}
}

// SaveToken keeps the token for programs that start without ORRERY_TOKEN.
func (p *Plan) SaveToken(slot *tokenstore.Slot, token string) {
	if token == slot.Token {
		return
	}
	change := Change{
		What: "Save your token in the system's keychain",
		Undo: fmt.Sprintf("delete the keychain's item with the service %q and the account %s", tokenstore.Service, p.registry),
		make: func(context.Context) error { return slot.Save(token) },
	}
	if slot.NoKeychain != nil {
		change.What, change.Undo = "Save your token in "+slot.File+", which only you can read, since no keychain is available", "delete that file"
	}
	if slot.Token != "" {
		change.Details = []string{"It replaces the token or the login that is saved for this registry."}
	}
	p.Changes = append(p.Changes, change)
}

// RegisterHelper makes the running program git's credential helper for the registry.
func (p *Plan) RegisterHelper(ctx context.Context) error {
	orrery, err := os.Executable()
	if err = cmp.Or(err, githelper.CheckWritable()); err != nil {
		return err
	}
	section := githelper.Section{Registry: p.registry}
	settings, err := section.Settings(orrery)
	if err != nil {
		return err
	}
	if inPlace, err := section.InPlace(ctx, settings); inPlace || err != nil {
		return err
	}
	change := Change{
		What: fmt.Sprintf("Make orrery git's only credential helper for %s, by setting that section of your global git configuration to:", p.registry),
		make: func(ctx context.Context) error { return section.Write(ctx, settings) },
	}
	for _, setting := range settings {
		change.Details = append(change.Details, strings.TrimSpace(setting.Key+" = "+setting.Value))
	}
	change.Undo, err = shell.Join("git", "config", "--global", "--remove-section", section.Name())
	p.Changes = append(p.Changes, change)
	return err
}

// installVerbs has the agents that add a marketplace by a command, each with its word for installing a plugin.
var installVerbs = map[string]string{"claude": "install", "codex": "add", "copilot": "install"}

// AddMarketplace gives a marketplace's git view to kepler, git, claude, codex or copilot.
func (p *Plan) AddMarketplace(ctx context.Context, agent, marketplace string) error {
	address := p.registry.String() + wire.GitPath(marketplace, "")
	switch agent {
	case "git":
		p.Next = append(p.Next, "Git can clone "+address)
		return nil
	case "kepler":
		p.Next = append(p.Next, "In Kepler, open Settings > Customize > Plugins > Add plugin > Marketplaces, and paste "+address)
		return nil
	}
	p.Next = append(p.Next, fmt.Sprintf("Install a plugin with `%s plugin %s PLUGIN@%s`. It shows no Orrery card and checks no signature, "+
		"so read `orrery show %s/m/%[3]s/PLUGIN` first.", agent, installVerbs[agent], marketplace, p.registry))
	// Each agent has its own shape for this list, but in all of them a string ends with the address.
	if listed, err := program.Output(ctx, agent, "plugin", "marketplace", "list", "--json"); err != nil || strings.Contains(listed, address+`"`) {
		return err
	}
	add := []string{"plugin", "marketplace", "add", address}
	p.Changes = append(p.Changes, Change{
		What: fmt.Sprintf("Run `%s %s`", agent, strings.Join(add, " ")),
		Undo: agent + " plugin marketplace remove " + marketplace,
		make: func(ctx context.Context) error {
			_, err := program.Output(ctx, agent, add...)
			return err
		},
	})
	return nil
}

// KeepMagiaFolder brings the folder of a marketplace's Magia plugins up to date.
func (p *Plan) KeepMagiaFolder(ctx context.Context, c *client.Client, marketplace string) error {
	folder, err := c.FetchMagiaFolder(ctx, p.registry.String()+"/m/"+marketplace)
	if err != nil {
		return err
	}
	p.folders = append(p.folders, folder)
	p.Next = append(p.Next, "In Magia, open Settings > Plugins > Marketplaces > Add Marketplace, choose the source type local, and paste "+folder.Dir,
		"Run this command again to refresh that folder. `orrery list` tells you if one of its plugins is revoked.")
	if folder.Current && folder.Added {
		return nil
	}
	change := Change{
		What:    fmt.Sprintf("Make %s hold the Magia plugins of %s, each verified with the key %s", folder.Dir, marketplace, folder.Source.KeyID()),
		Details: folder.Changes, Undo: "delete that folder", make: folder.Keep,
	}
	if !folder.Added {
		change.Details = append(change.Details, "Add the marketplace to orrery, which pins the key "+folder.Source.Key)
		change.Undo += ", and run `orrery marketplace remove " + folder.Marketplace + "`"
	}
	p.Changes = append(p.Changes, change)
	return nil
}
