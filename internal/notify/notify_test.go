package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

type delivery struct {
	header http.Header
	body   string
}

// inbox is a receiver that answers with the statuses given, and then with 200.
type inbox struct {
	*httptest.Server
	t          *testing.T
	mu         sync.Mutex
	deliveries []delivery
}

func newInbox(t *testing.T, statuses ...int) *inbox {
	in := &inbox{t: t}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		in.mu.Lock()
		defer in.mu.Unlock()
		if n := len(in.deliveries); n < len(statuses) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[n])
		}
		in.deliveries = append(in.deliveries, delivery{r.Header, string(body)})
	}))
	t.Cleanup(in.Close)
	return in
}

func (in *inbox) with(text string) []delivery {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.deliveries), func(d delivery) bool { return !strings.Contains(d.body, text) })
}

func (in *inbox) await(text string, count int) []delivery {
	in.t.Helper()
	servertest.Eventually(in.t, "a notice with "+text, func() bool { return len(in.with(text)) >= count })
	return in.with(text)
}

// verify follows the Standard Webhooks specification, with none of the registry's code.
func (d delivery) verify(t *testing.T, secret string) (notice wire.Notice) {
	t.Helper()
	key, keyErr := base64.StdEncoding.DecodeString(secret[len("whsec_"):])
	seconds, timeErr := strconv.ParseInt(d.header.Get("webhook-timestamp"), 10, 64)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(d.header.Get("webhook-id") + "." + d.header.Get("webhook-timestamp") + "." + d.body))
	if err := errors.Join(keyErr, timeErr, json.Unmarshal([]byte(d.body), &notice)); err != nil || time.Since(time.Unix(seconds, 0)).Abs() > time.Hour ||
		d.header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		t.Fatalf("%v: %v %s", err, d.header, d.body)
	}
	return notice
}

func start(t *testing.T) (*servertest.Registry, *gittest.Repo) {
	t.Parallel()
	r, repo := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("lint"))
	r.Mirror("m", repo.Dir)
	return r, repo
}

func add(t *testing.T, as *wire.Client, asked wire.NewReceiver) *wire.Receiver {
	t.Helper()
	receiver, err := as.AddReceiver(t.Context(), asked)
	if err != nil {
		t.Fatal(err)
	}
	return receiver
}

func revoke(t *testing.T, r *servertest.Registry, reason string) {
	r.Must(r.Admin.Decide(t.Context(), "m", wire.NewDecision{Action: wire.Revoke, Reason: reason, Releases: []wire.Subject{{Plugin: "lint", Version: "1.0.0"}}}))
}

func awaitJobs(t *testing.T, r *servertest.Registry) {
	db := pgtest.Connect(t, r.Config.DatabaseURL)
	servertest.Eventually(t, "the notices to be sent", func() (done bool) {
		r.Must(nil, db.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT FROM river_job WHERE kind = 'notice' AND finalized_at IS NULL)`).Scan(&done))
		return done
	})
}

func TestEachTopicIsSentOnceAndSigned(t *testing.T) {
	r, repo := start(t)
	r.Host("other")
	all, some, elsewhere := newInbox(t), newInbox(t), newInbox(t)
	secret := add(t, r.Admin, wire.NewReceiver{URL: all.URL}).Secret
	add(t, r.Admin, wire.NewReceiver{URL: some.URL, Marketplace: "m", Topics: []wire.Topic{wire.TopicRevoked}})
	add(t, r.Admin, wire.NewReceiver{URL: elsewhere.URL, Marketplace: "other"})
	r.Must(r.Admin.EditPolicy(t.Context(), "m", wire.PolicyEdit{Review: new(wire.ReviewPowers)}))
	for _, files := range []gittest.Files{servertest.Plugin("lint", "1.1.0", "lint"), servertest.Plugin("lint", "1.2.0", "changed"), {"README.md": "no release"}} {
		repo.Commit(files)
		r.Sync("m")
	}
	revoke(t, r, "it leaks")
	r.Must(nil, os.RemoveAll(repo.Dir))
	for failures := 1; failures <= 3; failures++ {
		r.Finish(r.Admin.StartSync(t.Context(), "m"))
		if awaitJobs(t, r); len(all.with(`"failing"`)) != min(failures-1, 1) {
			t.Fatalf("after %d failures: %v", failures, all.with(`"failing"`))
		}
	}
	var got []string
	for _, d := range all.with("") {
		notice := d.verify(t, secret)
		text := string(notice.Topic) + " " + strings.TrimPrefix(notice.URL, r.URL)
		for _, release := range notice.Releases {
			text += " " + strings.TrimPrefix(release.URL, r.URL) + " " + release.Reason
		}
		got = append(got, strings.TrimSpace(text))
	}
	want := []string{
		"failing /m/m", "held /review /m/m/lint?version=1.2.0 its powers differ from those of the latest release",
		"release /m/m /m/m/lint?version=1.1.0", "revoked /m/m /m/m/lint?version=1.0.0 it leaks", "test",
	}
	if slices.Sort(got); !slices.Equal(got, want) || len(some.with("")) != 2 || len(some.with("it leaks")) != 1 || len(elsewhere.with("")) != 1 {
		t.Errorf("got %q, %v and %v", got, some.with(""), elsewhere.with(""))
	}
}

func TestTextStaysText(t *testing.T) {
	r, _ := start(t)
	plain, slack := newInbox(t), newInbox(t)
	secret := add(t, r.Admin, wire.NewReceiver{URL: plain.URL}).Secret
	add(t, r.Admin, wire.NewReceiver{URL: slack.URL, Format: "slack"})
	hostile := "HOSTILE <!channel> <https://evil.example|click> @here \"}]\x00\x1b[2J\u202e" + strings.Repeat("&", 1900)
	revoke(t, r, hostile)
	if got := plain.await("HOSTILE", 1)[0].verify(t, secret).Releases[0].Reason; got != hostile {
		t.Errorf("the reason became %q", got)
	}
	var message struct {
		Text   string
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	r.Must(nil, json.Unmarshal([]byte(slack.await("HOSTILE", 1)[0].body), &message))
	if message.Text != "<"+r.URL+"/m/m|Revoked in m: lint 1.0.0>" {
		t.Errorf("the text is %q", message.Text)
	}
	for _, block := range message.Blocks {
		if text := block.Text.Text; len(text) > 3000 || strings.Contains(text, "HOSTILE") && (block.Text.Type != "plain_text" || strings.ContainsAny(text, "<>\x00\x1b\u202e")) {
			t.Errorf("a block is %q", block.Text)
		}
	}
}

func failureOf(t *testing.T, r *servertest.Registry, as *wire.Client) (failure string) {
	servertest.Eventually(t, "an attempt", func() bool {
		list, err := as.Receivers(t.Context())
		r.Must(nil, err)
		failure = list.Receivers[0].Failure
		return list.Receivers[0].TriedAt != nil
	})
	return failure
}

func TestAFailedNoticeIsSentAgainUnderItsID(t *testing.T) {
	r, _ := start(t)
	in := newInbox(t, http.StatusTemporaryRedirect)
	secret := add(t, r.Admin, wire.NewReceiver{URL: in.URL + "/hunter2"}).Secret
	attempts := in.await("test", 2)
	attempts[1].verify(t, secret)
	if first, second := attempts[0].header, attempts[1].header; first.Get("webhook-id") != second.Get("webhook-id") || first.Get("webhook-timestamp") == second.Get("webhook-timestamp") {
		t.Errorf("the second is no later attempt at the first: %v", attempts)
	}
	if awaitJobs(t, r); failureOf(t, r, r.Admin) != "" {
		t.Error("the failure is still shown")
	}
	for _, path := range []string{"/api/v1/receivers", "/api/v1/audit"} {
		if answer := r.Get(path); answer.Status != http.StatusOK || strings.Contains(answer.Body, "hunter2") || strings.Contains(answer.Body, secret) {
			t.Errorf("%s: %v", path, answer)
		}
	}
}

func TestAMarketplacesAdminReachesOnlyAllowedAddresses(t *testing.T) {
	r, _ := start(t)
	in, token := newInbox(t), r.Token("lead", wire.RoleAdmin, "m")
	lead := r.Client(token)
	add(t, lead, wire.NewReceiver{URL: in.URL + "/hunter2", Marketplace: "m"})
	if failure := failureOf(t, r, lead); !strings.Contains(failure, "not a public address") || strings.Contains(failure, "hunter2") || len(in.with("")) > 0 {
		t.Errorf("%q, %v", failure, in.with(""))
	}
	r.Stop()
	r.Config.AllowHost = []string{in.Listener.Addr().String()}
	r = servertest.Start(t, r.Config)
	revoke(t, r, "now allowed")
	in.await("now allowed", 1)
}

func TestOnlyAdminsKeepReceivers(t *testing.T) {
	r, _ := start(t)
	in := newInbox(t)
	lead, reviewer := r.Client(r.Token("lead", wire.RoleAdmin, "m")), r.Client(r.Token("reviewer", wire.RoleReviewer, "m"))
	everything := add(t, r.Admin, wire.NewReceiver{URL: in.URL})
	for _, c := range []struct {
		as     *wire.Client
		asked  wire.NewReceiver
		status int
	}{
		{lead, wire.NewReceiver{URL: in.URL}, http.StatusForbidden},
		{reviewer, wire.NewReceiver{URL: in.URL, Marketplace: "m"}, http.StatusForbidden},
		{r.Admin, wire.NewReceiver{URL: "no address"}, http.StatusUnprocessableEntity},
	} {
		_, err := c.as.AddReceiver(t.Context(), c.asked)
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Status != c.status {
			t.Errorf("%+v: %v", c.asked, err)
		}
	}
	if list, err := lead.Receivers(t.Context()); err != nil || len(list.Receivers) > 0 || lead.RemoveReceiver(t.Context(), everything.ID) == nil {
		t.Errorf("a marketplace's admin reaches the registry's receiver: %v, %v", list, err)
	}
	r.Must(nil, r.Admin.RemoveReceiver(t.Context(), everything.ID))
	revoke(t, r, "too late")
	if awaitJobs(t, r); len(in.with("too late")) > 0 {
		t.Error("a removed receiver got a notice")
	}
}
