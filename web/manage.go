package web

import (
	"cmp"
	"strconv"
	"strings"

	"orrery.internal/orrery/deploy"
	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

const rowsPerPage = 100

var whoField = field{name: "who", label: "Who", example: "dev@example.com", hint: "An e-mail address, group:NAME, or a service account.", required: true, code: true}

func (v *visit) administered() (*wire.Marketplace, error) {
	if err := v.require(auth.Administer, v.marketplace(), "admins"); err != nil {
		return nil, err
	}
	return v.Catalog.Marketplace(v.ctx(), v.caller, v.marketplace())
}

func (v *visit) administeredMirror() (*wire.Marketplace, error) {
	m, err := v.administered()
	if err == nil && m.Hosted {
		return nil, fault.NotFound.Errorf("%s is published to, and mirrors nothing", m.Name)
	}
	return m, err
}

func showSettings(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	return v.show(settingsPage(v, m))
}

func editMarketplace(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	var edit wire.MirrorEdit
	if audience := wire.Audience(v.sent("audience")); audience != m.Audience {
		edit.Audience = &audience
	}
	if !m.Hosted {
		edit.Paused = new(v.ticked("paused"))
		edit.IntervalSeconds, edit.Tags, err = v.sentSchedule()
	}
	if err := cmp.Or(err, api.Check(v.Host, edit)); err != nil {
		return err
	}
	save := func() error {
		_, err := v.Registry.EditMirror(v.ctx(), v.caller, m.Name, edit)
		return v.done(err, v.path(), "Saved.")
	}
	if edit.Audience == nil || *edit.Audience != wire.AudiencePublic {
		return save()
	}
	return v.ask(question{
		title: "Make " + m.Name + " public?", button: "Make it public",
		consequence: "Anyone who can reach this registry will be able to read and download all its plugins, without signing in.",
	}, save)
}

func removeMarketplace(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	if !strings.EqualFold(v.sent("name"), m.Name) {
		return fault.Invalid.Errorf("to remove it, type its name: %s", m.Name)
	}
	return v.done(v.Registry.RemoveMarketplace(v.ctx(), v.caller, m.Name), "/marketplaces", "Removed "+m.Name+".")
}

func showMembers(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	members, err := v.Auth.Members(v.ctx(), v.caller, m.Name)
	if err != nil {
		return err
	}
	return v.show(membersPage(v, m, members.Members))
}

func setMember(v *visit) error {
	member := wire.Member{Who: v.sent("who"), Role: wire.Role(v.sent("role"))}
	if err := api.Check(v.Host, member); err != nil {
		return err
	}
	_, err := v.Auth.SetMember(v.ctx(), v.caller, v.marketplace(), member)
	return v.done(err, v.path(), member.Who+" now has the role "+string(member.Role)+".")
}

func removeMember(v *visit) error {
	who := v.sent("who")
	return v.ask(question{title: "Remove this member?", consequence: who + " will lose their role in " + v.marketplace() + " at once, on every token.", button: "Remove member"}, func() error {
		return v.done(v.Auth.RemoveMember(v.ctx(), v.caller, v.marketplace(), who), v.path(), "Removed "+who+".")
	})
}

func showPicks(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	picks, err := v.Registry.Picks(v.ctx(), v.caller, m.Name)
	if err != nil {
		return err
	}
	all, err := v.Catalog.Marketplaces(v.ctx(), v.caller)
	if err != nil {
		return err
	}
	var mirrors []string
	for _, other := range all.Marketplaces {
		if !other.Hosted {
			mirrors = append(mirrors, other.Name)
		}
	}
	return v.show(picksPage(v, m, picks.Picks, mirrors))
}

func addPick(v *visit) error {
	asked := wire.NewPick{From: v.sent("from"), Plugin: v.sent("plugin"), Versions: v.sent("versions")}
	if err := api.Check(v.Host, asked); err != nil {
		return err
	}
	pick, err := v.Registry.Pick(v.ctx(), v.caller, v.marketplace(), asked)
	if err != nil {
		return err
	}
	note := "Picked " + pick.Plugin + " from " + pick.From + "."
	for _, more := range pick.Notes {
		note += " " + sentence(more)
	}
	return v.done(nil, v.path(), note)
}

func removePick(v *visit) error {
	plugin := v.sent("plugin")
	return v.ask(question{title: "Stop picking " + plugin + "?", consequence: "It leaves " + v.marketplace() + " and gets no more releases there. Those that it has stay downloadable.", button: "Remove pick"}, func() error {
		return v.done(v.Registry.Unpick(v.ctx(), v.caller, v.marketplace(), plugin), v.path(), "Removed the pick of "+plugin+".")
	})
}

func showPublishers(v *visit) error {
	m, err := v.administered()
	if err != nil {
		return err
	}
	publishers, err := v.Publish.Publishers(v.ctx(), v.caller, m.Name)
	if err != nil {
		return err
	}
	ours := strings.NewReplacer("https://plugins.example.com", v.absolute(""), "MARKETPLACE: tools", "MARKETPLACE: "+strconv.Quote(m.Name))
	ready := func(workflow string) string {
		_, afterInstructions, _ := strings.Cut(workflow, "\n")
		return ours.Replace(afterInstructions)
	}
	return v.show(publishersPage(v, m, publishers.Publishers, []recipe{
		{"GitHub Actions", ready(deploy.GitHubWorkflow), "Save it as .github/workflows/publish.yml, and push a tag such as v1.0.0."},
		{"GitLab CI", ready(deploy.GitLabWorkflow), "Add it to .gitlab-ci.yml, and push a tag such as v1.0.0."},
	}))
}

func addPublisher(v *visit) error {
	trust := wire.NewPublisher{
		Forge: v.sent("forge"), Issuer: v.sent("issuer"), Repository: v.sent("repository"), OwnerID: v.sent("ownerId"), RepositoryID: v.sent("repositoryId"),
		Workflow: v.sent("workflow"), Environment: v.sent("environment"), Plugins: v.sentList("plugins"),
	}
	if err := api.Check(v.Host, trust); err != nil {
		return err
	}
	_, err := v.Publish.AddPublisher(v.ctx(), v.caller, v.marketplace(), trust)
	return v.done(err, v.path(), "Jobs of "+trust.Repository+" can now publish here.")
}

func removePublisher(v *visit) error {
	return v.ask(question{title: "Stop trusting this publisher?", consequence: "Jobs of " + v.sent("repository") + " can no longer publish to " + v.marketplace() + ", even those that are running. What they published stays.", button: "Remove publisher"}, func() error {
		return v.done(v.Publish.RemovePublisher(v.ctx(), v.caller, v.marketplace(), v.sentID()), v.path(), "Removed the publisher.")
	})
}

// limitsOf words what narrows a trust.
func limitsOf(p *wire.Publisher) string {
	var limits []string
	for _, limit := range [][2]string{{"workflow ", p.Workflow}, {"environment ", p.Environment}, {"plugins ", strings.Join(p.Plugins, ", ")}} {
		if limit[1] != "" {
			limits = append(limits, limit[0]+limit[1])
		}
	}
	return cmp.Or(strings.Join(limits, "; "), "Any tag's job")
}
