package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/stock"
	"orrery.internal/orrery/internal/wire"
)

const (
	maxIntervalSeconds = 31_536_000
	maxTags            = 1000
)

func showNewMirror(v *visit) error {
	if err := v.caller.RequireAdmin(); err != nil {
		return err
	}
	return v.show(newMirrorPage(v))
}

// nameFor suggests a marketplace's name from the end of its address.
func nameFor(address string) string {
	steps := strings.FieldsFunc(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"), func(r rune) bool { return r == '/' || r == ':' })
	if len(steps) == 0 {
		return ""
	}
	repository, owner := ident.Slug(steps[len(steps)-1]), ident.Slug(steps[max(len(steps)-2, 0)])
	if slices.Contains([]string{"plugins", "skills", "agents", "marketplace"}, repository) && owner != repository {
		repository = owner + "-" + repository
	}
	for _, name := range []string{repository, owner} {
		if stock.CheckMarketplaceName(name) == nil {
			return name
		}
	}
	return repository
}

// sentCredential is nil if none of its fields was filled in.
func (v *visit) sentCredential() *wire.Credential {
	c := wire.Credential{Username: v.sent("username"), Password: v.sent("password"), HostKey: v.sent("hostKey"), Scope: v.sent("scope")}
	if key := v.sent("sshKey"); key != "" {
		c.SSHKey = key + "\n"
	}
	if c == (wire.Credential{}) {
		return nil
	}
	return &c
}

func (v *visit) sentSchedule() (intervalSeconds, tags *int, err error) {
	intervalSeconds, err = v.sentNumber("interval", "the time between syncs", 1, maxIntervalSeconds)
	tags, tagsErr := v.sentNumber("tags", "the number of tags", 0, maxTags)
	return intervalSeconds, tags, cmp.Or(err, tagsErr)
}

func (v *visit) sentReview() (policy wire.PolicyEdit) {
	if mode := wire.ReviewMode(v.sent("review")); mode != "" {
		policy.Review = &mode
	}
	return policy
}

func addMirror(v *visit) error {
	interval, tags, err := v.sentSchedule()
	mirror := wire.NewMirror{
		Name: cmp.Or(v.sent("name"), nameFor(v.sent("source"))), Source: v.sent("source"), Ref: v.sent("ref"), Audience: wire.Audience(v.sent("audience")),
		IntervalSeconds: *cmp.Or(interval, new(0)), Tags: tags, Credential: v.sentCredential(), Policy: v.sentReview(),
	}
	if err := cmp.Or(err, api.Check(v.Host, mirror)); err != nil {
		return err
	}
	sync, err := v.Registry.AddMirror(v.ctx(), v.caller, mirror)
	if err != nil {
		return err
	}
	return v.watch(sync, "new", "name", "ref", "audience", "review", "interval", "tags")
}

// watch goes to a sync's page. Its address keeps the form, without its secrets, to go back to if the sync fails.
func (v *visit) watch(sync *wire.Sync, form string, fields ...string) error {
	kept := url.Values{"form": {form}}
	if address, _, err := source.ParseAddress(v.sent("source")); err == nil {
		kept.Set("source", address.String())
	}
	for _, name := range fields {
		kept.Set(name, v.sent(name))
	}
	return v.goTo(syncPath(sync) + "?" + kept.Encode())
}

// retryPath is the form that started a sync, as it was filled in.
func (v *visit) retryPath(sync *wire.Sync) string {
	query := encode(maps.Clone(v.query), []string{"form", "", "after", ""})
	if v.asked("form") == "new" {
		return "/new/mirror" + query
	}
	return managePath(sync.Marketplace, "source") + query
}

func showSync(v *visit) error {
	id, err := strconv.ParseInt(v.param("id"), 10, 64)
	if err != nil {
		return fault.NotFound.Errorf("there is no such sync")
	}
	after, err := strconv.Atoi(v.asked("after"))
	if err != nil {
		after = -1
	}
	sync, err := v.Registry.AwaitSync(v.ctx(), v.caller, id, after, v.Stopping)
	if err != nil {
		return err
	}
	return v.show(syncPage(v, sync))
}

func showNewHosted(v *visit) error {
	if err := v.caller.RequireAdmin(); err != nil {
		return err
	}
	return v.show(newHostedPage(v))
}

func addHosted(v *visit) error {
	hosted := wire.NewHosted{Name: v.sent("name"), Description: v.sent("description"), Audience: wire.Audience(v.sent("audience")), Policy: v.sentReview()}
	if err := api.Check(v.Host, hosted); err != nil {
		return err
	}
	return v.done(v.Registry.AddHosted(v.ctx(), v.caller, hosted), wire.PagePath(hosted.Name, ""), "Added "+hosted.Name+".")
}

func showSource(v *visit) error {
	m, err := v.administeredMirror()
	if err != nil {
		return err
	}
	return v.show(sourcePage(v, m))
}

// editUpstream takes effect only if the sync that it starts succeeds.
func editUpstream(v *visit, edit wire.MirrorEdit, fields ...string) error {
	result, err := v.Registry.EditMirror(v.ctx(), v.caller, v.marketplace(), edit)
	if err != nil {
		return err
	}
	return v.watch(result.Sync, "source", fields...)
}

func moveMirror(v *visit) error {
	return editUpstream(v, wire.MirrorEdit{Source: new(v.sent("source")), Ref: new(v.sent("ref"))}, "ref")
}

func setCredential(v *visit) error {
	credential := v.sentCredential()
	if credential == nil {
		return fault.Invalid.Errorf("give a password, an access token or an SSH key")
	}
	return editUpstream(v, wire.MirrorEdit{Credential: credential})
}

func removeCredential(v *visit) error {
	return v.ask(question{
		title: "Remove the credential of " + v.marketplace() + "?", button: "Remove credential",
		consequence: "The source is synced without it. If that works, the credential is deleted; if not, it stays.",
	}, func() error { return editUpstream(v, wire.MirrorEdit{Credential: &wire.Credential{}}) })
}

func showWebhook(v *visit) error { return showWebhookWith(v, "") }

func showWebhookWith(v *visit, secret string) error {
	m, err := v.administeredMirror()
	if err != nil {
		return err
	}
	return v.show(webhookPage(v, m, secret))
}

func makeWebhook(v *visit) error {
	m, err := v.administeredMirror()
	if err != nil {
		return err
	}
	replace := func() error {
		_, secret, err := v.Registry.MakeWebhookSecret(v.ctx(), v.caller, m.Name)
		if err != nil {
			return err
		}
		return showWebhookWith(v, secret)
	}
	if !m.Mirror.HasWebhook {
		return replace()
	}
	return v.ask(question{title: "Replace the webhook secret of " + m.Name + "?", consequence: "Deliveries are refused until you enter the new one in your forge.", button: "Replace secret"}, replace)
}

func removeWebhook(v *visit) error {
	return v.ask(question{title: "Turn off the webhook of " + v.marketplace() + "?", consequence: "Deliveries are refused. The mirror still syncs on its schedule.", button: "Turn off"}, func() error {
		return v.done(v.Registry.RemoveWebhookSecret(v.ctx(), v.caller, v.marketplace()), v.path(), "The webhook is off.")
	})
}
