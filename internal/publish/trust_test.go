package publish_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

type claims = issuertest.Claims

// forge is one CI system, with its own names for the claims.
type forge struct {
	hosted
	name, workflow                                  string
	issuer                                          *issuertest.Issuer
	job                                             func(repository, tag, commit string) claims
	repositoryID, ownerID, workflowRef, event, pull string
}

func onBothForges(t *testing.T, test func(f forge)) {
	for _, f := range []forge{
		{name: "github", workflow: "publish.yml", repositoryID: "repository_id", ownerID: "repository_owner_id", workflowRef: "workflow_ref", event: "event_name", pull: "pull_request_target"},
		{name: "gitlab", workflow: ".gitlab-ci.yml", repositoryID: "project_id", ownerID: "namespace_id", workflowRef: "ci_config_ref_uri", event: "pipeline_source", pull: "merge_request_event"},
	} {
		t.Run(f.name, func(t *testing.T) {
			if f.issuer, f.job = issuertest.New(t), issuertest.GitHubJob; f.name == "gitlab" {
				f.job = f.issuer.GitLabJob
			}
			f.hosted = newHosted(t, server.Config{Access: server.Access{CIIssuer: []string{f.name + "=" + f.issuer.URL}}})
			test(f)
		})
	}
}

func (f forge) trust(publisher wire.NewPublisher) *wire.Publisher {
	publisher.Forge = f.name
	added, err := f.Admin.AddPublisher(f.t.Context(), "h", publisher)
	f.Must(nil, err)
	return added
}

func (f forge) trade(identity string) (*wire.Client, error) {
	token, err := f.Client("").ExchangeIdentity(f.t.Context(), "h", identity)
	if err != nil {
		return nil, err
	}
	return f.Client(token.Secret), nil
}

func (f forge) as(job claims) (*wire.Client, error) { return f.trade(f.issuer.Sign(f.URL, job)) }

// release runs a job that publishes a plugin at a version.
func (f forge) release(repository, plugin, version string, changes claims) (*wire.Published, error) {
	client, err := f.as(f.job(repository, "v"+version, "c0ffee").With(changes))
	if err != nil {
		return nil, err
	}
	return f.send(client, wire.Upload{Source: "https://stated.example.com/a", Commit: "stated"}, servertest.Plugin(plugin, version, ""))
}

func TestAJobPublishesWithVerifiedProvenance(t *testing.T) {
	onBothForges(t, func(f forge) {
		publisher := f.trust(wire.NewPublisher{Repository: "Acme/Lint", Workflow: f.workflow})
		f.Must(f.release("acme/lint", "lint", "1.0.0", nil))
		p, err := f.Admin.Plugin(f.t.Context(), "h", "lint")
		if got := p.Latest.Provenance; err != nil || !got.Verified || got.Source != f.issuer.URL+"/acme/lint" || got.Commit != "c0ffee" || got.Tag != "v1.0.0" ||
			got.Workflow != f.workflow || !strings.HasPrefix(got.Run, got.Source+"/") || !strings.HasPrefix(p.Owners[0], f.name+":acme/lint#11") {
			f.t.Fatalf("%+v, %v, %v", got, p.Owners, err)
		}
		client, err := f.as(f.job("acme/lint", "v1.1.0", "c"))
		f.Must(nil, err)
		f.refused(http.StatusUnprocessableEntity, "does not agree")(f.send(client, wire.Upload{}, servertest.Plugin("lint", "9.0.0", "")))
		f.refused(http.StatusUnprocessableEntity, "runs for the tag")(f.send(client, wire.Upload{Tag: "v9.0.0"}, servertest.Plugin("lint", "9.0.0", "")))
		f.Must(f.Admin.AddHosted(f.t.Context(), wire.NewHosted{Name: "staff", Audience: wire.AudienceSignedIn}))
		f.refused(http.StatusNotFound, "no marketplace")(client.Marketplace(f.t.Context(), "staff"))
		if me, err := client.Me(f.t.Context()); err != nil || time.Until(*me.ExpiresAt) > 15*time.Minute {
			f.t.Errorf("%+v, %v", me, err)
		}
		f.Must(nil, f.Admin.RemovePublisher(f.t.Context(), "h", publisher.ID))
		f.refused(http.StatusUnauthorized, "revoked")(client.Me(f.t.Context()))
	})
}

func TestARefusalNamesTheClaim(t *testing.T) {
	onBothForges(t, func(f forge) {
		f.trust(wire.NewPublisher{Repository: "acme/lint", OwnerID: "1", Workflow: f.workflow, Environment: "release"})
		good := f.job("acme/lint", "v1.0.0", "c").With(claims{"environment": "release"})
		ref := good[f.workflowRef].(string)
		for _, c := range []struct {
			claim string
			value any
		}{
			{"aud", "https://other.example.com"}, {"exp", time.Now().Add(-time.Minute).Unix()}, {"iss", "https://evil.example.com"}, {"jti", ""},
			{"ref_type", "branch"}, {f.event, f.pull}, {f.ownerID, 2}, {"environment", "test"},
			{f.workflowRef, strings.Replace(ref, ".yml", ".yml@other.yml", 1)}, {f.workflowRef, strings.Replace(ref, "acme/lint", "evil/lint", 1)},
		} {
			f.refused(http.StatusForbidden, "claim "+c.claim)(f.as(good.With(claims{c.claim: c.value})))
		}
		f.refused(http.StatusForbidden, "not a valid one")(f.trade(issuertest.New(f.t).Sign(f.URL, good.With(claims{"iss": f.issuer.URL}))))

		stranger := f.job("evil/lint", "v1.0.0", "c").With(claims{f.repositoryID: "66", f.ownerID: "6"})
		_, hidden := f.as(stranger)
		_, missing := f.Client("").ExchangeIdentity(f.t.Context(), "nope", f.issuer.Sign(f.URL, stranger))
		if f.refused(http.StatusForbidden, `which is "evil/lint"`)(nil, hidden); fmt.Sprint(hidden) != strings.Replace(fmt.Sprint(missing), "nope", "h", 1) {
			f.t.Errorf("a stranger can tell %q from %q", hidden, missing)
		}

		identity := f.issuer.Sign(f.URL, good)
		f.Must(f.trade(identity))
		f.refused(http.StatusForbidden, "claim jti")(f.trade(identity))
		before := f.issuer.Sign(f.URL, good)
		f.issuer.RotateKey()
		f.Must(f.as(good))
		f.refused(http.StatusForbidden, "not a valid one")(f.trade(before))
		f.issuer.RotateKey()
		f.issuer.Close()
		f.refused(http.StatusServiceUnavailable, "cannot reach the issuer")(f.as(good))
	})
}

func TestARepositoryIsItsIDAndNotItsName(t *testing.T) {
	onBothForges(t, func(f forge) {
		f.trust(wire.NewPublisher{Repository: "acme/lint"})
		f.Must(f.release("acme/lint", "lint", "1.0.0", nil))
		f.Must(f.release("acme/renamed", "lint", "1.1.0", claims{f.repositoryID: 11}))
		f.refused(http.StatusForbidden, "claim "+f.repositoryID)(f.release("acme/lint", "lint", "6.6.6", claims{f.repositoryID: "12"}))
		f.refused(http.StatusForbidden, "claim "+f.ownerID)(f.release("buyer/lint", "lint", "6.6.6", claims{f.ownerID: "2"}))
	})
}

func TestAnOrganisationIsTrustedOnce(t *testing.T) {
	onBothForges(t, func(f forge) {
		f.trust(wire.NewPublisher{Repository: "acme/*"})
		second, notOwner := claims{f.repositoryID: "12"}, f.refused(http.StatusForbidden, "is owned by")
		f.Must(f.release("acme/lint", "lint", "1.0.0", nil))
		f.Must(f.release("acme/fmt", "fmt", "1.0.0", second))
		notOwner(f.release("acme/fmt", "lint", "2.0.0", second))
		notOwner(f.release("acme/lint", "lint", "2.0.0", claims{f.repositoryID: "13"})) // deleted, and made again by someone else
		f.refused(http.StatusForbidden, "claim "+f.ownerID)(f.release("acme/new", "new", "1.0.0", claims{f.repositoryID: "14", f.ownerID: "2"}))

		f.trust(wire.NewPublisher{Repository: "acme/fmt", Environment: "release", Plugins: []string{"Lint"}})
		f.refused(http.StatusForbidden, "claim environment")(f.release("acme/fmt", "fmt", "2.0.0", second))
		second["environment"] = "release"
		f.Must(f.release("acme/fmt", "lint", "2.0.0", second))
		f.refused(http.StatusForbidden, "publish only Lint")(f.release("acme/fmt", "other", "2.0.0", second))
	})
}

func TestOneRepositoryCannotLockAnotherOut(t *testing.T) {
	onBothForges(t, func(f forge) {
		f.trust(wire.NewPublisher{Repository: "acme/*"})
		onBranch := f.job("acme/fmt", "v1.0.0", "c").With(claims{f.repositoryID: "12", "ref_type": "branch"})
		servertest.Eventually(f.t, "its refusals to be limited", func() bool {
			_, err := f.as(onBranch)
			return strings.Contains(fmt.Sprint(err), "too many failed attempts")
		})
		f.Must(f.release("acme/lint", "lint", "1.0.0", nil))
	})
}
