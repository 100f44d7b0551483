package server

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"orrery.internal/orrery/internal/issuer"
	"orrery.internal/orrery/internal/publish"
	"orrery.internal/orrery/internal/signin"
)

// Access is the settings for who gets in.
type Access struct {
	OIDCIssuer      string        `name:"oidc-issuer" placeholder:"URL" help:"The provider that people sign in with. Without one, admins make sign-in links."`
	OIDCClientID    string        `name:"oidc-client-id" help:"The registry's id at the provider. ORRERY_OIDC_CLIENT_SECRET has its secret."`
	OIDCScope       []string      `name:"oidc-scope" help:"A scope to ask for, besides email, profile and, if offered, groups. Repeatable."`
	OIDCAllowGroup  []string      `name:"oidc-allow-group" placeholder:"GROUP" help:"A group whose members may sign in. Repeatable."`
	OIDCAllowDomain []string      `name:"oidc-allow-domain" placeholder:"DOMAIN" help:"A domain whose verified addresses may sign in. Repeatable."`
	OIDCAdminGroup  []string      `name:"oidc-admin-group" placeholder:"GROUP" help:"A group whose members run the whole registry. Repeatable."`
	LoginIdle       time.Duration `help:"How long a login lasts unused. By default, 336h."`
	LoginMaxAge     time.Duration `help:"How long a login lasts at most, and the provider's word holds. By default, 720h."`
	CIIssuer        []string      `name:"ci-issuer" placeholder:"FORGE=URL" help:"A CI system whose jobs can be trusted: github=URL or gitlab=URL. By default, the two public ones. Repeatable."`
	TrustedProxy    []string      `placeholder:"CIDR" help:"A proxy whose X-Forwarded-For is believed. By default, loopback. Repeatable."`

	// OIDCClientSecret has no flag, since anyone on the machine can read a command line.
	OIDCClientSecret string `kong:"-"`
}

// access is an Access that has been checked.
type access struct {
	provider *signin.Provider
	issuers  []publish.Issuer
	proxies  []netip.Prefix
}

func orDefault(given []string, usual ...string) []string {
	if len(given) == 0 {
		return usual
	}
	return given
}

func (a *Access) check(authorities *x509.CertPool) (checked access, err error) {
	a.LoginIdle, a.LoginMaxAge = cmp.Or(a.LoginIdle, 14*24*time.Hour), cmp.Or(a.LoginMaxAge, 30*24*time.Hour)
	if min(a.LoginIdle, a.LoginMaxAge) < time.Second {
		return checked, errors.New("--login-idle and --login-max-age must be at least a second")
	}
	for _, given := range orDefault(a.CIIssuer, publish.DefaultIssuers...) {
		forge, address, _ := strings.Cut(strings.TrimSpace(given), "=")
		from, err := issuer.New(strings.TrimSuffix(address, "/"), authorities)
		if forge = strings.ToLower(forge); err != nil || forge != publish.GitHub && forge != publish.GitLab {
			return checked, fmt.Errorf("--ci-issuer: %q is not github=https://… or gitlab=https://…", given)
		}
		checked.issuers = append(checked.issuers, publish.Issuer{Forge: forge, Issuer: from})
	}
	for _, given := range orDefault(a.TrustedProxy, "127.0.0.0/8", "::1") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(given))
		if address, notOne := netip.ParseAddr(strings.TrimSpace(given)); notOne == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return checked, fmt.Errorf("--trusted-proxy: %q is not an address or a CIDR range", given)
		}
		checked.proxies = append(checked.proxies, prefix)
	}
	checked.provider, err = a.checkProvider(authorities)
	return checked, err
}

func trimmed(values []string) (kept []string) {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept = append(kept, value)
		}
	}
	return kept
}

func (a *Access) checkProvider(authorities *x509.CertPool) (provider *signin.Provider, err error) {
	a.OIDCAdminGroup = trimmed(a.OIDCAdminGroup)
	p := &signin.Provider{
		ClientID: strings.TrimSpace(a.OIDCClientID), ClientSecret: strings.TrimSpace(a.OIDCClientSecret), Scopes: trimmed(a.OIDCScope),
		Groups: slices.Concat(trimmed(a.OIDCAllowGroup), a.OIDCAdminGroup),
	}
	for _, domain := range trimmed(a.OIDCAllowDomain) {
		p.Domains = append(p.Domains, strings.ToLower(strings.TrimPrefix(domain, "@")))
	}
	switch anyone := len(p.Groups)+len(p.Domains) > 0; {
	case a.OIDCIssuer == "" && p.ClientID == "" && !anyone:
		return provider, nil
	case a.OIDCIssuer == "" || p.ClientID == "":
		return nil, errors.New("signing in through a provider needs both --oidc-issuer and --oidc-client-id")
	case !anyone:
		return nil, errors.New("being known to the provider is not enough: name who may sign in, with --oidc-allow-group or --oidc-allow-domain")
	}
	p.Issuer, err = issuer.New(strings.TrimSpace(a.OIDCIssuer), authorities)
	return p, err
}
