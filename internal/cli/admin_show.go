package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

// facts is a table of labels and values, without the empty ones.
type facts [][]display.Span

func (f *facts) add(label, value string) { f.addIf(value != "", label, value) }

func (f *facts) addIf(holds bool, label, value string) {
	if holds {
		*f = append(*f, []display.Span{display.Dim.Of(label), display.Plain.Of(value)})
	}
}

type adminShow struct {
	Name    string `arg:"" help:"A marketplace's name in this registry, or PLUGIN@MARKETPLACE."`
	Version string `help:"A release of the plugin. By default, its latest or, if none is live, its newest."`
}

func (adminShow) Help() string {
	return examples("admin show tools", "admin show lint@tools --version 1.2.0")
}

func (c *adminShow) Run(ctx context.Context, a *app, api *wire.Client) error {
	if strings.Contains(c.Name, "@") || c.Version != "" {
		return c.showPlugin(ctx, a, api)
	}
	m, err := api.Marketplace(ctx, c.Name)
	if err != nil {
		return err
	}
	return report(a, m, func() {
		var about facts
		about.add("Description", m.Description)
		about.add("Address", m.URL)
		about.add("Audience", string(m.Audience))
		about.add("Plugins", fmt.Sprint(m.Plugins))
		about.add("Commit", m.Commit)
		about.addIf(m.Hosted, "Source", "hosted: authors publish to it")
		about.addIf(!m.Hosted, "Synced", synced(*m))
		if mirror := m.Mirror; mirror != nil {
			about.add("Source", mirror.Source)
			about.add("Ref", cmp.Or(mirror.Ref, "the default branch"))
			about.add("Interval", (time.Duration(mirror.IntervalSeconds) * time.Second).String())
			about.add("Tags", fmt.Sprint(mirror.Tags))
			about.addIf(mirror.HasCredential, "Credential", "Saved")
			about.addIf(mirror.HasWebhook, "Webhook", "On")
			about.addIf(mirror.NextSyncAt != nil, "Next sync", relative(mirror.NextSyncAt))
			about.addIf(mirror.Failures > 0, "Failures", fmt.Sprintf("%d in a row", mirror.Failures))
		}
		a.out.Line(display.Title.Of(m.Name))
		a.out.Table(append(about, policyFacts(m.Policy)...))
		a.showRegistryProblems(m.Problems)
	})
}

func splitPlugin(target string) (plugin, marketplace string, err error) {
	plugin, marketplace, _ = strings.Cut(target, "@")
	if plugin, marketplace = strings.TrimSpace(plugin), strings.TrimSpace(marketplace); plugin == "" || marketplace == "" {
		err = usageError(fmt.Sprintf("write the plugin as PLUGIN@MARKETPLACE, not %q", target))
	}
	return plugin, marketplace, err
}

func (c *adminShow) showPlugin(ctx context.Context, a *app, api *wire.Client) error {
	name, marketplace, err := splitPlugin(c.Name)
	if err != nil {
		return err
	}
	plugin, err := api.Plugin(ctx, marketplace, name)
	if err != nil {
		return err
	}
	release := plugin.Latest
	if release == nil && len(plugin.Releases) > 0 {
		release = &plugin.Releases[0]
	}
	if c.Version != "" {
		if release, err = api.Release(ctx, marketplace, name, c.Version); err != nil {
			return err
		}
	}
	return report(a, struct {
		*wire.Plugin
		Release *wire.Release `json:"release"`
	}{plugin, release}, func() {
		var about facts
		about.add("Owners", strings.Join(plugin.Owners, ", "))
		about.addIf(plugin.Latest == nil, "Latest", "none: no release is live")
		about.add("Deprecation", describeDecision(plugin.Deprecated))
		a.out.Line(display.Title.Of(plugin.Name), display.Bold.Of(" "+valueOf(release).Version))
		a.out.Table(append(about, releaseFacts(release)...))
		rows := [][]display.Span{display.Header("RELEASE", "STATE", "CREATED", "WHY")}
		for _, other := range plugin.Releases {
			rows = append(rows, row(display.Bold.Of(other.Version), stateOf(&other), other.CreatedAt.UTC().Format(time.DateOnly),
				strings.Join(holdAndDecision(other.Hold, other.Decision), "; ")))
		}
		a.out.Line()
		a.table(rows, "It has no release that you can see.")
		a.showRegistryProblems(plugin.Problems)
	})
}

func stateOf(release *wire.Release) string {
	if release.Purged {
		return string(release.State) + ", purged"
	}
	return string(release.State)
}

func holdAndDecision(hold *wire.Hold, decision *wire.Decision) []string {
	if decision == nil {
		return whyHeld(hold)
	}
	return append(whyHeld(hold), describeDecision(decision))
}

func releaseFacts(release *wire.Release) (about facts) {
	if release == nil {
		return nil
	}
	about.add("State", stateOf(release))
	for _, reason := range whyHeld(release.Hold) {
		about.add("Held", reason)
	}
	about.add("Decision", describeDecision(release.Decision))
	about.add("Fingerprint", release.Fingerprint)
	about.add("Created", release.CreatedAt.Format(time.RFC3339))
	return append(about, provenanceFacts(release.Provenance)...)
}

func provenanceFacts(p wire.Provenance) facts {
	standing := display.Plain.Of("mirrored by the registry")
	switch {
	case p.Verified:
		standing = display.Green.Of("verified: the registry had the CI system's word for it")
	case p.Publisher != "":
		standing = display.Yellow.Of("merely stated by the publisher")
	}
	about := facts{{display.Dim.Of("Provenance"), standing}}
	about.add("Picked from", p.PickedFrom)
	about.add("Publisher", p.Publisher)
	about.add("Source", p.Source)
	about.add("Commit", p.Commit)
	about.add("Tag", p.Tag)
	about.addIf(p.Folder != "" && p.Folder != ".", "Folder", p.Folder)
	about.add("Workflow", p.Workflow)
	about.add("Run", p.Run)
	return about
}

// publishedFrom is nil for what was not published to a registry. It is also nil if the registry does
// not answer soon, since an installed plugin's card must show offline.
func (a *app) publishedFrom(ctx context.Context, review *client.Review) *wire.Provenance {
	place := marketplaceAddress.FindStringSubmatch(review.Source.Location)
	if !review.Signed || place == nil {
		return nil
	}
	api, err := a.connect(place[1])
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	release, err := api.Release(ctx, place[2], review.Name, review.Version)
	if err != nil || release.Fingerprint != review.Fingerprint || release.Provenance.Publisher == "" {
		return nil
	}
	return &release.Provenance
}
