package cardview

import (
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
)

var outcomes = map[client.Action]string{
	client.ActionInstall: "Installed %s %s",
	client.ActionUpdate:  "%s is now at %s",
	client.ActionAccept:  "Accepted the changes to %s %s",
	client.ActionRestore: "Restored %s %s",
}

// Applied says what a plan left, and what each plugin still needs.
func Applied(out *display.Printer, applied *client.Applied) {
	if pip := applied.Pip; pip != nil {
		out.Succeeded("Verified %s %s. To install it, run this in Maestro's Python environment, then restart Maestro:", pip.Name, pip.Version)
		out.Line(display.Cyan.Of(pip.Command)) // never wrapped, so that it can be copied
		if pip.Requirement != "" {
			out.Line(display.Dim.Of("The same file in the registry, for a requirements file: " + pip.Requirement))
		}
	}
	for _, plugin := range applied.Plugins {
		next := func(format string, args ...any) {
			out.Prose([]display.Span{display.Plain.Of("  ")}, display.Yellow.Fmt(format, args...), 0)
		}
		standing := func() {
			if plugin.Yanked != "" {
				next("This release is yanked: %s", plugin.Yanked)
			}
			if plugin.Deprecated != "" {
				next("It is deprecated: %s", plugin.Deprecated)
			}
		}
		if applied.HandOver {
			out.Succeeded("Verified %s %s, in %s", plugin.Name, plugin.Version, plugin.Dir)
			next("plugins.json is in Kepler's own layout, so it was left alone. To finish, give that folder to " +
				`Kepler: Settings > Customize > Plugins > Add plugin > "From a link".`)
			standing()
			continue
		}
		out.Succeeded(outcomes[plugin.Action]+", in %s", plugin.Name, plugin.Version, plugin.Dir)
		standing()
		if plugin.Pin != "" {
			next("It is pinned to %s; `orrery unpin %s` lets it follow the latest.", plugin.Pin, plugin.Name)
		}
		if !plugin.Enabled {
			next("It is switched off; `orrery enable %s` switches it on.", plugin.Name)
		}
		if len(plugin.MissingSettings) > 0 {
			next("It needs settings (%s); `orrery settings %s` asks for them.", strings.Join(plugin.MissingSettings, ", "), plugin.Name)
		}
		if len(plugin.MissingPlugins) > 0 {
			next("It needs other plugins (%s); install them, or roll them back too.", strings.Join(plugin.MissingPlugins, ", "))
		}
		if len(plugin.SignIns) > 0 {
			next("Needs a sign-in: %s. Press Connect in Kepler's Settings > Tools & MCP.", strings.Join(plugin.SignIns, ", "))
		}
	}
}
