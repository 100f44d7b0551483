package publish

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/issuer"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const jobTokenLife = 15 * time.Minute

var repositoryPattern = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)*/([\w.-]+|\*)$`)

// Publishers lists a marketplace's trusted publishers.
func (s *Service) Publishers(ctx context.Context, caller *auth.Caller, marketplace string) (*wire.Publishers, error) {
	m, err := s.Registry.Hosted(ctx, caller, marketplace, auth.Administer)
	if err != nil {
		return nil, err
	}
	publishers, err := s.Store.Publishers(ctx, m.ID)
	return &wire.Publishers{Publishers: publishers}, err
}

// AddPublisher trusts a repository, or an organisation's.
func (s *Service) AddPublisher(ctx context.Context, caller *auth.Caller, marketplace string, trust wire.NewPublisher) (*wire.Publisher, error) {
	m, err := s.Registry.Hosted(ctx, caller, marketplace, auth.Administer)
	if err != nil {
		return nil, err
	}
	if err := s.checkTrust(&trust); err != nil {
		return nil, fault.Invalid.Errorf("%v", err)
	}
	detail, _ := json.Marshal(trust) // it holds only strings
	id, err := s.Store.AddPublisher(ctx, caller.Did("publisher.add", *m, trust.Repository, string(detail)), trust)
	return &wire.Publisher{ID: id, NewPublisher: trust}, err
}

func (s *Service) checkTrust(trust *wire.NewPublisher) error {
	var urls []string
	for _, i := range s.Issuers {
		if i.Forge == trust.Forge && (trust.Issuer == "" || issuer.Same(trust.Issuer, i.URL)) {
			urls = append(urls, i.URL)
		}
	}
	if len(urls) != 1 {
		return fmt.Errorf("name one issuer that the operator gave as --ci-issuer %s=URL; these fit: %v", trust.Forge, urls)
	}
	trust.Issuer, trust.Repository = urls[0], strings.TrimSuffix(strings.TrimSpace(trust.Repository), ".git")
	trust.Workflow = strings.TrimPrefix(strings.TrimSpace(trust.Workflow), ".github/workflows/")
	switch {
	case !repositoryPattern.MatchString(trust.Repository):
		return fmt.Errorf("%.100q is neither a repository, such as acme/lint, nor an organisation, such as acme/*", trust.Repository)
	case strings.HasSuffix(trust.Repository, "*") && trust.RepositoryID != "":
		return errors.New("an organisation has an owner id, but no repository id")
	case strings.ContainsFunc(trust.Workflow+trust.Environment, unicode.IsControl):
		return errors.New("the workflow or the environment holds a control character")
	}
	for _, name := range trust.Plugins {
		if err := ident.CheckName(name, s.Limits); err != nil {
			return err
		}
	}
	return nil
}

// RemovePublisher ends the trust, and its jobs' tokens.
func (s *Service) RemovePublisher(ctx context.Context, caller *auth.Caller, marketplace string, id int64) error {
	m, err := s.Registry.Hosted(ctx, caller, marketplace, auth.Administer)
	if err != nil {
		return err
	}
	return s.Store.RemovePublisher(ctx, caller.Did("publisher.remove", *m, fmt.Sprint(id), ""), id)
}

// Exchange trades a job's identity token for one that can publish to a marketplace.
func (s *Service) Exchange(ctx context.Context, caller *auth.Caller, marketplace, unverified string) (*wire.JobToken, error) {
	var v *vouched
	if err := s.Attempts.Try(caller.Address, unverified, func() (wrong bool, err error) {
		v, err = s.verify(ctx, strings.TrimSpace(unverified))
		return errors.Is(err, fault.Forbidden), err
	}); err != nil {
		return nil, err
	}
	// Jobs share their runners' addresses, so a genuine one's failures count against its repository alone.
	var made *wire.JobToken
	err := s.Attempts.Try(v.from.owner(v.job), unverified, func() (wrong bool, err error) {
		made, err = s.exchange(ctx, caller, marketplace, v)
		return errors.Is(err, fault.Forbidden), err
	})
	return made, err
}

// vouched is an identity token that has been verified.
type vouched struct {
	from     Issuer
	job      job
	identity store.Identity
}

// issuerOf only picks among the operator's issuers; the token cannot name another.
func (s *Service) issuerOf(unverified string) (Issuer, error) {
	var unverifiedClaims claims
	if parts := strings.Split(unverified, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &unverifiedClaims) // without claims it has no issuer
	}
	named := unverifiedClaims.get("iss").value
	if i := slices.IndexFunc(s.Issuers, func(i Issuer) bool { return issuer.Same(i.URL, named) }); i >= 0 {
		return s.Issuers[i], nil
	}
	return Issuer{}, fault.Forbidden.Errorf("the identity token's claim iss is %.200q, which the operator has not given as a --ci-issuer", named)
}

func (s *Service) verify(ctx context.Context, unverified string) (*vouched, error) {
	from, err := s.issuerOf(unverified)
	if err != nil {
		return nil, err
	}
	var verified claims
	identity, err := from.Verify(ctx, unverified, s.PublicURL, &verified)
	if err != nil {
		return nil, err
	}
	j, jti := from.jobOf(verified), verified.get("jti")
	for _, needed := range []claim{jti, j.repository, j.repositoryID, j.ownerID} {
		if needed.value == "" || strings.ContainsFunc(needed.value, func(r rune) bool { return r == '#' || unicode.IsControl(r) }) {
			return nil, fault.Forbidden.Errorf("the identity token has no usable claim %s", needed.name)
		}
	}
	return &vouched{from, j, store.Identity{ID: auth.Hash(from.URL + " " + jti.value), ExpiresAt: identity.Expiry}}, nil
}

func (s *Service) exchange(ctx context.Context, caller *auth.Caller, marketplace string, v *vouched) (*wire.JobToken, error) {
	from, j := v.from, v.job
	// A stranger's job learns no more of a marketplace that exists than of one that does not.
	untrusted := fault.Forbidden.Errorf("no trusted publisher of %.130q matches the claim %s, which is %q; an admin can add one with `orrery admin publisher add`",
		marketplace, j.repository.name, j.repository.value)
	m, err := s.Store.MirrorNamed(ctx, marketplace)
	if errors.Is(err, fault.NotFound) {
		return nil, untrusted
	}
	if err != nil {
		return nil, err
	}
	secret, token := auth.Mint(store.KindJob, jobTokenLife, 0)
	token.Scope = store.Scope{Role: wire.RolePublisher, MarketplaceIDs: []int64{m.ID}}
	event := store.Actor{Name: from.owner(j), Address: caller.Address}.Did("job.sign-in", m.Marketplace, j.provenance.Tag, j.provenance.Run)
	err = s.Store.AddJobToken(ctx, event, v.identity, func(all []wire.Publisher) (wire.Publisher, store.NewToken, error) {
		publisher, err := j.choose(slices.DeleteFunc(all, func(p wire.Publisher) bool { return p.Issuer != from.URL || !j.concerns(p) }), untrusted)
		token.Job = &store.Job{Owner: event.Name, Plugins: publisher.Plugins, Provenance: j.provenance, Actors: j.actors}
		return publisher, token, err
	})
	return &wire.JobToken{Secret: secret, ExpiresAt: time.Now().Add(jobTokenLife).UTC()}, err
}

// choose returns the publisher that the job is, bound from now on to its ids. If any is for this very
// repository, only those count, so that an organisation's trust does not undo their stricter terms.
func (j job) choose(concerned []wire.Publisher, untrusted error) (wire.Publisher, error) {
	if own := slices.DeleteFunc(slices.Clone(concerned), isOrganisation); len(own) > 0 {
		concerned = own
	}
	if len(concerned) == 0 {
		return wire.Publisher{}, untrusted
	}
	for _, p := range concerned {
		if j.differs(p) == "" {
			if p.OwnerID = j.ownerID.value; !isOrganisation(p) {
				p.RepositoryID = j.repositoryID.value
			}
			return p, nil
		}
	}
	return wire.Publisher{}, fault.Forbidden.Errorf("the job is not the trusted publisher %s: %s", concerned[0].Repository, j.differs(concerned[0]))
}
