package publish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"orrery.internal/orrery/internal/issuer"
	"orrery.internal/orrery/internal/wire"
)

// The forges whose CI systems are understood.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// DefaultIssuers are the forges' own services. Neither is asked anything until a job presents its token.
var DefaultIssuers = []string{GitHub + "=" + gitHubIssuer, GitLab + "=https://gitlab.com"}

const gitHubIssuer = "https://token.actions.githubusercontent.com"

// gitHubTenant is the issuer of an enterprise with data residency.
var gitHubTenant = regexp.MustCompile(`^https://token\.actions\.([\w-]+\.ghe\.com)(/|$)`)

// Issuer is a CI system that the operator has named.
type Issuer struct {
	Forge string
	*issuer.Issuer
}

// site is where the forge's repositories are.
func (i Issuer) site() string {
	if issuer.Same(i.URL, gitHubIssuer) || strings.HasPrefix(i.URL, gitHubIssuer+"/") {
		return "https://github.com"
	}
	if tenant := gitHubTenant.FindStringSubmatch(i.URL); tenant != nil {
		return "https://" + tenant[1]
	}
	return strings.TrimSuffix(strings.TrimSuffix(i.URL, "/"), "/_services/token")
}

// claims are an identity token's, by name. Forges differ on whether a number comes as a string.
type claims map[string]json.RawMessage

// claim is one of them, with its name for a refusal.
type claim struct{ name, value string }

func (c claims) get(name string) claim {
	var value string
	if json.Unmarshal(c[name], &value) != nil {
		value = string(c[name])
	}
	return claim{name, value}
}

// job is what both forges say of one. The claim sub is never read, since its form can be customised.
type job struct {
	repository, repositoryID, ownerID, workflow, environment, refType, event claim
	// refused is set for an event in which others than the repository's writers have a say.
	refused    bool
	provenance wire.Provenance
	// actors are the logins and addresses of whoever pushed the tag.
	actors []string
}

func (i Issuer) jobOf(c claims) job {
	j := job{refType: c.get("ref_type"), environment: c.get("environment")}
	j.provenance = wire.Provenance{Commit: c.get("sha").value, Tag: strings.TrimPrefix(c.get("ref").value, "refs/tags/"), Verified: true}
	for _, name := range []string{"actor", "user_login", "user_email"} {
		if actor := c.get(name).value; actor != "" {
			j.actors = append(j.actors, actor)
		}
	}
	var run string
	if i.Forge == GitHub {
		j.repository, j.repositoryID, j.ownerID = c.get("repository"), c.get("repository_id"), c.get("repository_owner_id")
		j.event, j.workflow = c.get("event_name"), c.get("workflow_ref")
		j.refused = strings.HasPrefix(j.event.value, "pull_request") || j.event.value == "workflow_run"
		j.workflow.value = strings.TrimPrefix(j.workflow.value, j.repository.value+"/.github/workflows/")
		run = fmt.Sprint("/actions/runs/", c.get("run_id").value, "/attempts/", cmp.Or(c.get("run_attempt").value, "1"))
	} else {
		j.repository, j.repositoryID, j.ownerID = c.get("project_path"), c.get("project_id"), c.get("namespace_id")
		j.event, j.workflow = c.get("pipeline_source"), c.get("ci_config_ref_uri")
		j.refused = strings.HasSuffix(j.event.value, "_request_event")
		_, host, _ := strings.Cut(i.site(), "://")
		j.workflow.value = strings.TrimPrefix(j.workflow.value, host+"/"+j.repository.value+"//")
		run = "/-/pipelines/" + c.get("pipeline_id").value
	}
	// A file's name may hold "@" too, so only the job's own ref is cut off.
	j.workflow.value = strings.TrimSuffix(j.workflow.value, "@refs/tags/"+j.provenance.Tag)
	j.provenance.Source = i.site() + "/" + j.repository.value
	j.provenance.Workflow, j.provenance.Run = j.workflow.value, j.provenance.Source+run
	return j
}

// owner is the repository as a plugin's owner. What follows the "#" is unique among all forges.
func (i Issuer) owner(j job) string {
	_, host, _ := strings.Cut(i.site(), "://")
	return fmt.Sprint(i.Forge, ":", j.repository.value, "#", j.repositoryID.value, "@", host)
}

func isOrganisation(p wire.Publisher) bool { return strings.HasSuffix(p.Repository, "/*") }

// concerns reports whether a publisher is about this job's repository, by id or by name. Only then may a refusal say more.
func (j job) concerns(p wire.Publisher) bool {
	if isOrganisation(p) {
		return p.OwnerID == j.ownerID.value || strings.EqualFold(path.Dir(p.Repository), path.Dir(j.repository.value))
	}
	return p.RepositoryID == j.repositoryID.value || strings.EqualFold(p.Repository, j.repository.value)
}

// differs names the first claim that is not what a publisher asks for. An id that it has beats any name.
func (j job) differs(p wire.Publisher) string {
	if j.refused {
		return fmt.Sprintf("the claim %s is %q, and such a job may run code from outside the repository", j.event.name, j.event.value)
	}
	// GitHub's environments have no letter case. The lengths keep a look-alike, such as the Kelvin sign, from passing for a letter.
	if p.Forge == GitHub && len(p.Environment) == len(j.environment.value) && strings.EqualFold(p.Environment, j.environment.value) {
		p.Environment = j.environment.value
	}
	for _, check := range []struct {
		claim
		want string
	}{{j.ownerID, p.OwnerID}, {j.repositoryID, p.RepositoryID}, {j.refType, "tag"}, {j.workflow, p.Workflow}, {j.environment, p.Environment}} {
		if check.want != "" && check.value != check.want {
			return fmt.Sprintf("the claim %s is %.200q, not %q", check.name, check.value, check.want)
		}
	}
	return ""
}
