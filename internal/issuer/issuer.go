// Package issuer checks the tokens of one OpenID Connect issuer that the operator has named.
package issuer

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

// keyLife bounds how long a key that the issuer has withdrawn is still believed. A new one is fetched when first seen.
const keyLife = 15 * time.Minute

// Issuer is found out about when first needed, so the registry starts while it is down.
type Issuer struct {
	URL    string
	client *http.Client

	mu       sync.Mutex
	provider *oidc.Provider
	found    time.Time
}

// New refuses an issuer whose keys would come in the clear. authorities may be nil.
func New(address string, authorities *x509.CertPool) (*Issuer, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || !wire.Confidential(u) {
		return nil, fmt.Errorf("the issuer %q must be an https:// URL", address)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}, IdleConnTimeout: time.Minute}
	return &Issuer{URL: address, client: &http.Client{Transport: transport, Timeout: 10 * time.Second}}, nil
}

// Context makes the OAuth library use the issuer's client.
func (i *Issuer) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, i.client)
}

// Provider returns the issuer's endpoints and keys.
func (i *Issuer) Provider(ctx context.Context) (*oidc.Provider, error) {
	i.mu.Lock()
	provider, found := i.provider, i.found
	i.mu.Unlock()
	if time.Since(found) < keyLife {
		return provider, nil
	}
	provider, err := oidc.NewProvider(i.Context(ctx), i.URL)
	// Issuers compare exactly, and differ on a final slash, which people leave off or add.
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && Same(mismatch.Discovered, i.URL) {
		provider, err = oidc.NewProvider(i.Context(ctx), mismatch.Discovered)
	}
	if err != nil {
		return nil, i.unreachable(err)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.provider, i.found = provider, time.Now()
	return provider, nil
}

func (i *Issuer) unreachable(cause error) error {
	return fault.Unavailable.Errorf("cannot reach the issuer %s: %.300v", i.URL, cause)
}

// Same reports whether two URLs are one issuer's.
func Same(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// Verify checks a token's signature, issuer, audience and times, and then reads its claims.
func (i *Issuer) Verify(ctx context.Context, unverified, audience string, claims any) (*oidc.IDToken, error) {
	provider, err := i.Provider(ctx)
	if err != nil {
		return nil, err
	}
	token, err := provider.Verifier(&oidc.Config{SkipClientIDCheck: true}).Verify(ctx, unverified)
	if expired, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return nil, fault.Forbidden.Errorf("the identity token's claim exp is %s: it has expired", expired.Expiry.UTC().Format(time.RFC3339))
	}
	// The library keeps only the text of this cause.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return nil, i.unreachable(err)
	}
	if err == nil {
		err = token.Claims(claims)
	}
	if err != nil {
		return nil, fault.Forbidden.Errorf("the identity token is not a valid one of %s: %.300v", i.URL, err)
	}
	if !slices.ContainsFunc(token.Audience, func(given string) bool { return Same(given, audience) }) {
		return nil, fault.Forbidden.Errorf("the identity token's claim aud is %.200q, not %q", token.Audience, audience)
	}
	return token, nil
}
