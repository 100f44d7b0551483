// Package issuertest is an OpenID Connect issuer on loopback: a sign-in provider, and a CI system that vouches for jobs.
package issuertest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

// Claims are a token's. They have no fixed shape, since tests bend them.
type Claims map[string]any

// With returns a copy with some claims replaced.
func (c Claims) With(changes Claims) Claims {
	changed := maps.Clone(c)
	maps.Copy(changed, changes)
	return changed
}

// ClientID and ClientSecret are the one client's that may sign people in.
const (
	ClientID     = "orrery"
	ClientSecret = "a-client-secret-for-tests"
)

// Issuer runs until its test ends.
type Issuer struct {
	*httptest.Server
	t testing.TB

	mu     sync.Mutex
	key    jose.JSONWebKey
	person Claims
	// info is the answer of the userinfo endpoint.
	info       Claims
	infoStatus int
	// asked holds each code's request for it.
	asked map[string]url.Values
}

// New starts an Issuer.
func New(t testing.TB) *Issuer {
	i, routes := &Issuer{t: t, infoStatus: http.StatusUnauthorized, asked: map[string]url.Values{}}, http.NewServeMux()
	i.RotateKey()
	routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token", "userinfo_endpoint": "%[1]s/userinfo"}`, i.URL)
	})
	routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Public()}})
	})
	routes.HandleFunc("/authorize", i.authorize)
	routes.HandleFunc("/token", i.token)
	routes.HandleFunc("/userinfo", func(w http.ResponseWriter, _ *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		w.WriteHeader(i.infoStatus)
		_ = json.NewEncoder(w).Encode(i.info)
	})
	i.Server = httptest.NewServer(routes)
	t.Cleanup(i.Close)
	return i
}

// RotateKey replaces the signing key, and withdraws the old one.
func (i *Issuer) RotateKey() {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		i.t.Fatal(err)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
}

// Sign makes a token for an audience, with a new jti, that lasts five minutes unless claims say otherwise.
func (i *Issuer) Sign(audience string, claims Claims) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: i.key}, nil)
	if err != nil {
		i.t.Error(err)
		return ""
	}
	usual := Claims{"iss": i.URL, "aud": audience, "jti": rand.Text(), "iat": time.Now().Unix(), "exp": time.Now().Add(5 * time.Minute).Unix()}
	token, err := jwt.Signed(signer).Claims(map[string]any(usual.With(claims))).Serialize()
	if err != nil {
		i.t.Error(err)
	}
	return token
}

// GitHubJob is the claims of publish.yml, run for a pushed tag in repository 11 of owner 1.
func GitHubJob(repository, tag, commit string) Claims {
	return Claims{
		"repository": repository, "repository_id": "11", "repository_owner_id": "1", "event_name": "push", "run_id": "7", "run_attempt": "1",
		"ref_type": "tag", "ref": "refs/tags/" + tag, "sha": commit, "workflow_ref": repository + "/.github/workflows/publish.yml@refs/tags/" + tag,
	}
}

// GitLabJob is the claims of .gitlab-ci.yml, run for a pushed tag in project 11 of namespace 1.
func (i *Issuer) GitLabJob(project, tag, commit string) Claims {
	return Claims{
		"project_path": project, "project_id": "11", "namespace_id": "1", "pipeline_source": "push", "pipeline_id": "7", "ref_type": "tag", "ref": tag, "sha": commit,
		"ci_config_ref_uri": strings.TrimPrefix(i.URL, "http://") + "/" + project + "//.gitlab-ci.yml@refs/tags/" + tag,
	}
}

// SignInAs makes these the claims of whoever signs in next.
func (i *Issuer) SignInAs(person Claims) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.person = person
}

// AnswerUserInfo sets what the userinfo endpoint says. Until then it refuses, as some providers always do.
func (i *Issuer) AnswerUserInfo(status int, person Claims) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.infoStatus, i.info = status, person
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	code, query := rand.Text(), r.URL.Query()
	i.asked[code] = query
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound) //nolint:gosec // it serves only its own test
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	asked, person := i.asked[r.FormValue("code")], i.person
	delete(i.asked, r.FormValue("code"))
	i.mu.Unlock()
	_, secret, _ := r.BasicAuth()
	if secret != ClientSecret || asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, "wrong secret, code or verifier", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, i.Sign(ClientID, Claims{"nonce": asked.Get("nonce")}.With(person)))
}
