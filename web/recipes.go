package web

import (
	"fmt"
	"slices"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/manifest"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

const unchecked = " It shows no Orrery card and checks no signature."

// stockClients are the agents that have plugin commands of their own.
var stockClients = []struct{ agent, program, install string }{
	{manifest.Claude, "claude", "install"}, {manifest.Codex, "codex", "add"}, {manifest.Copilot, "copilot", "install"},
}

// addRecipes say how to add a marketplace in each client.
func (s *Site) addRecipes(m *wire.Marketplace) []recipe {
	git, signedIn := s.absolute(wire.GitPath(m.Name, "")), " For a private marketplace, first run orrery setup git."
	if m.Audience == wire.AudiencePublic {
		signedIn = ""
	}
	all := []recipe{
		{"Orrery", "orrery marketplace add " + m.URL, "Pins this registry's signing key, and installs for Kepler."},
		{"Kepler", git, "Paste it in Settings > Customize > Plugins > Add plugin > Marketplaces." + signedIn},
	}
	for _, c := range stockClients {
		r := recipe{agentName(c.agent), c.program + " plugin marketplace add " + git, "Adds the marketplace as a git repository."}
		if signedIn != "" {
			r.commands, r.advice = "orrery setup "+c.program+" "+m.URL, "Gives git your token, and adds the marketplace."
		}
		all = append(all, r)
	}
	return append(all,
		recipe{"Cursor", git, "Add it as a git marketplace." + signedIn},
		recipe{"Magia", "orrery setup magia " + m.URL, "Fills a folder with verified plugins. Give it to Magia as a local source."},
		recipe{"Maestro", s.absolute(wire.PythonPath(m.Name)), "A Python index of the Maestro plugins, for pip's or uv's --index-url."})
}

// installRecipes has one for each client that can load a release. The stock agents can follow only the latest.
func (s *Site) installRecipes(ref catalog.Ref, agents []string, latest bool) (all []recipe) {
	marketplace, git := s.absolute(wire.PagePath(ref.Marketplace, "")), s.absolute(wire.GitPath(ref.Marketplace, ref.Plugin))
	install := "orrery install " + marketplace + "/" + ref.Plugin
	if !latest {
		install += " --version " + ref.Version
	}
	if slices.Contains(agents, manifest.Kepler) {
		all = append(all, recipe{"Orrery", install, "Checks the signature, shows this card, and asks before it installs for Kepler."})
	}
	if slices.Contains(agents, manifest.Maestro) {
		all = append(all, recipe{"Maestro", install, "Checks the signature, shows this card, and prints the pip command."})
	}
	if !latest {
		entry := fmt.Sprintf(`{"name": %q, "source": {"source": "url", "url": %q, "ref": %q}}`, ref.Plugin, git, stock.Tag(ref.Version))
		return append(all, recipe{"Other agents", entry, "They follow the latest release. To pin this one, put this entry in a marketplace of your own."})
	}
	if slices.Contains(agents, manifest.Kepler) {
		all = append(all, recipe{"Kepler", git, "Paste it in Add plugin > From a link. For a private marketplace, first run orrery setup git."})
	}
	for _, c := range stockClients {
		if slices.Contains(agents, c.agent) {
			commands := fmt.Sprintf("orrery setup %s %s\n%[1]s plugin %[3]s %s@%s", c.program, marketplace, c.install, ref.Plugin, ref.Marketplace)
			all = append(all, recipe{agentName(c.agent), commands, "The first line is needed once." + unchecked})
		}
	}
	if slices.Contains(agents, manifest.Cursor) {
		all = append(all, recipe{"Cursor", s.absolute(wire.GitPath(ref.Marketplace, "")), "Add this git marketplace, after orrery setup git." + unchecked})
	}
	if slices.Contains(agents, manifest.Magia) {
		all = append(all, recipe{"Magia", "orrery setup magia " + marketplace, "Fills a folder with verified plugins. Give it to Magia as a local source."})
	}
	return all
}
