package publish

import (
	"testing"

	"orrery.internal/orrery/internal/issuer"
	"orrery.internal/orrery/internal/wire"
)

func TestTheSiteOfAnIssuer(t *testing.T) {
	for address, want := range map[string]string{
		gitHubIssuer:                              "https://github.com",
		gitHubIssuer + "/acme":                    "https://github.com",
		"https://token.actions.acme.ghe.com":      "https://acme.ghe.com",
		"https://token.actions.acme.ghe.com/acme": "https://acme.ghe.com",
		"https://git.example.com/_services/token": "https://git.example.com",
		"https://tools.example.com:8443/gitlab":   "https://tools.example.com:8443/gitlab",
	} {
		if got := (Issuer{Issuer: &issuer.Issuer{URL: address}}).site(); got != want {
			t.Errorf("%s: %s; want %s", address, got, want)
		}
	}
}

func TestOnlyGitHubIgnoresTheCaseOfAnEnvironment(t *testing.T) {
	for _, c := range []struct {
		forge, environment string
		trusted            bool
	}{{GitHub, "Release", true}, {GitHub, "relea\u017fe", false}, {GitHub, "staging", false}, {GitHub, "", false}, {GitLab, "release", true}, {GitLab, "Release", false}} {
		j := job{refType: claim{value: "tag"}, environment: claim{"environment", c.environment}}
		if refusal := j.differs(wire.Publisher{NewPublisher: wire.NewPublisher{Forge: c.forge, Environment: "release"}}); (refusal == "") != c.trusted {
			t.Errorf("%+v: %q", c, refusal)
		}
	}
}
