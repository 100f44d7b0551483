package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/issuertest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
)

func TestWhoeverTaggedCannotApprove(t *testing.T) {
	u, repo, registry := newUser(t), gittest.NewRepo(t, t.TempDir()), servertest.Start(t, server.Config{})
	as := func(token string) []string {
		return []string{"ORRERY_URL=" + registry.URL, "ORRERY_TOKEN=" + token, "TMPDIR=" + t.TempDir()}
	}
	admin := as(servertest.AdminToken)
	u.wants(0, admin, "admin host tools --review all")
	u.wants(0, admin, "admin member add tools ops@example.com --role reviewer")
	ops, checkout := as(registry.Login(registry.Session("ops@example.com"))), filepath.Join(u.home, "checkout")
	repo.Commit(servertest.Marketplace("lint"))
	repo.Git("clone", "-q", repo.Dir, checkout)
	must(t, u.command("git", "-C", checkout, "-c", "user.name=Ops", "-c", "user.email=ops@users.example.com", "tag", "-m", "Release", "v1.0.0").Run())
	u.wants(0, as(registry.Token("ci", "publisher", "tools")), "publish checkout --to tools --tag v1.0.0", "It is held")

	u.wants(0, admin, "admin account aliases ops@example.com ops@users.example.com ops-login")
	u.wants(0, admin, "admin account aliases OPS@example.com", "ops@users.example.com", "ops-login")
	u.wants(1, ops, "admin approve lint@tools --version 1.0.0", "tagged")
	u.wants(0, admin, "admin account aliases ops@example.com --clear", "no aliases")
	u.wants(0, ops, "admin approve lint@tools --version 1.0.0", "it is live")
}

func TestAJobPublishesWithNoSecret(t *testing.T) {
	for _, forge := range []string{"github", "gitlab"} {
		t.Run(forge, func(t *testing.T) {
			u, issuer, repo := newUser(t), issuertest.New(t), gittest.NewRepo(t, t.TempDir())
			registry := servertest.Start(t, server.Config{Access: server.Access{CIIssuer: []string{forge + "=" + issuer.URL}}})
			admin := []string{"ORRERY_URL=" + registry.URL, "ORRERY_TOKEN=" + servertest.AdminToken}
			u.wants(0, admin, "admin host tools")
			u.wants(0, admin, "admin publisher add tools "+forge+" acme/* --issuer "+issuer.URL)
			commit, spool := repo.Commit(servertest.Marketplace("lint", "format")), t.TempDir()
			repo.Git("clone", "-q", "--depth", "1", "file://"+repo.Dir, filepath.Join(u.home, "checkout"))
			job := func(repository string) []string {
				env := []string{"ORRERY_URL=" + registry.URL + "/", "TMPDIR=" + spool}
				if forge == "github" {
					return append(env, issuer.Runner(issuertest.GitHubJob(repository, "v1.0.0", commit))...)
				}
				return append(env, "CI_COMMIT_TAG=v1.0.0", "ORRERY_ID_TOKEN="+issuer.Sign(registry.URL, issuer.GitLabJob(repository, "v1.0.0", commit)))
			}

			const publish = "publish checkout --to tools"
			if said := u.wants(1, job("elsewhere/plugins"), publish, "this job cannot publish", "elsewhere/plugins"); strings.Contains(said, "orrery login") {
				t.Errorf("a job was told to log in:\n%s", said)
			}
			u.wants(0, job("acme/plugins"), publish, "Published lint 1.0.0", "Published format 1.0.0 to tools\n  "+registry.URL)
			u.wants(0, job("acme/plugins"), publish, "Already published lint")
			u.wants(0, job("acme/plugins"), publish+" --dry-run", "Its powers are unchanged")
			u.wants(0, admin, "show lint", "verified: the registry had the CI system's word", commit, "acme/plugins")
			if left, _ := os.ReadDir(spool); len(left) > 0 {
				t.Errorf("publishing left %v behind", left)
			}
		})
	}
}
