package policy_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orrery.internal/orrery/internal/policy"
	"orrery.internal/orrery/internal/seeded"
	"orrery.internal/orrery/internal/wire"
)

func some(t *rapid.T, label string, choices ...string) *[]string {
	return new(rapid.SliceOfN(rapid.SampledFrom(choices), 0, 2).Draw(t, label))
}

func edited(t interface{ Fatal(...any) }, edit wire.PolicyEdit) wire.Policy {
	p, err := policy.Edit(wire.Policy{}, edit)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestNamesAreMatchedAsWritten(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		patterns := rapid.SliceOfN(rapid.StringMatching(`[aB.*]{1,3}`), 0, 3)
		include, exclude := patterns.Draw(t, "include"), patterns.Draw(t, "exclude")
		p := edited(t, wire.PolicyEdit{Include: &include, Exclude: &exclude})
		untidy := []string{" "}
		for _, pattern := range include {
			untidy = append([]string{"\ufeff " + strings.ToUpper(pattern) + "\r\n", pattern}, untidy...)
		}
		if again, err := policy.Edit(p, wire.PolicyEdit{Include: &untidy}); err != nil || fmt.Sprint(again) != fmt.Sprint(p) {
			t.Fatalf("%q gives %v, %v", untidy, again, err)
		}
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`[Ab.]{1,3}`), 10, 10).Draw(t, "names") {
			matches := func(pattern string) bool {
				return regexp.MustCompile(`(?i)^` + strings.NewReplacer(".", `\.`, "*", ".*").Replace(pattern) + `$`).MatchString(name)
			}
			if want := (len(include) == 0 || slices.ContainsFunc(include, matches)) && !slices.ContainsFunc(exclude, matches); policy.New(p).Admits(name) != want {
				t.Fatalf("%q admitted: %t", name, !want)
			}
		}
	})
}

func TestBadRulesAreRefused(t *testing.T) {
	for want, edit := range map[string]wire.PolicyEdit{
		"off, powers or all": {Review: new(wire.ReviewMode("some"))},
		"365 days":           {MinAgeSeconds: new(-1)},
		"a plugin's name":    {Exclude: &[]string{"[a-z]"}},
		"download-to-shell":  {HoldWarnings: &[]string{"scary"}},
		"is not a host":      {MCPHosts: &[]string{"*example.com"}},
	} {
		if _, err := policy.Edit(wire.Policy{}, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestHosts(t *testing.T) {
	rules := policy.New(edited(t, wire.PolicyEdit{MCPHosts: &[]string{"*.example.com", "MCP.example.org", "none"}}))
	for host, allowed := range map[string]bool{
		"a.b.example.com": true, "mcp.example.org": true,
		"example.com": false, "badexample.com": false, "a.mcp.example.org": false, "none": false, "https://${X}.example.com": false,
	} {
		if hold := rules.Judge(policy.Facts{Approved: true, Servers: []string{"a.example.com", host}}, time.Now()); (len(hold.Reasons) == 0) != allowed {
			t.Errorf("%s: %v", host, hold)
		}
	}
}

func TestWhatHoldsARelease(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	seeded.Check(t, func(t *rapid.T) {
		for range 20 {
			rare := func(label string) bool { return rapid.IntRange(0, 7).Draw(t, label) == 7 }
			p := edited(t, wire.PolicyEdit{
				Review:        new(rapid.SampledFrom([]wire.ReviewMode{wire.ReviewOff, wire.ReviewPowers, wire.ReviewAll}).Draw(t, "review")),
				MinAgeSeconds: new(rapid.IntRange(0, 2).Draw(t, "minimum")), HoldWarnings: some(t, "holds", "crlf-script", "missing-path"),
			})
			age := time.Duration(rapid.IntRange(0, 3000).Draw(t, "age")) * time.Millisecond
			f := policy.Facts{
				Changed: rapid.Bool().Draw(t, "changed"), First: rare("first"), LikeRevoked: rare("revoked"), LikeRejected: rare("rejected"), Quarantined: rare("quarantined"),
				Reopened: rare("reopened"), Unwanted: rare("unwanted"), Approved: rare("approved"), Warnings: *some(t, "warnings", "crlf-script", "hook-shape"), FirstSeen: now.Add(-age),
			}
			warned := slices.Contains(p.HoldWarnings, "crlf-script") && slices.Contains(f.Warnings, "crlf-script")
			needsApproval := p.Review == wire.ReviewAll || f.Quarantined || f.Reopened || f.Changed && (p.Review == wire.ReviewPowers || f.LikeRevoked || f.LikeRejected || warned)
			young := age < time.Duration(p.MinAgeSeconds)*time.Second
			hold := policy.New(p).Judge(f, now)
			if (len(hold.Reasons) > 0) != (needsApproval && !f.Approved || young || f.Unwanted) || (hold.Until != nil) != (young && !f.Unwanted) {
				t.Fatalf("%+v, %+v: %+v", p, f, hold)
			}
			if hold.Until != nil && (policy.New(p).Judge(f, *hold.Until).Until != nil || hold.Until.Sub(f.FirstSeen) < time.Duration(p.MinAgeSeconds)*time.Second) {
				t.Fatalf("first seen at %v, it does not come of age at %v", f.FirstSeen, hold.Until)
			}
		}
	})
}
