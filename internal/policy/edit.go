package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/powers"
	"orrery.internal/orrery/internal/wire"
)

const (
	// noHost, as the only allowed host, allows none, where an empty list would allow all.
	noHost        = "none"
	maxAgeSeconds = 365 * 24 * 60 * 60
	// maxWild bounds the patterns that each name is tried against.
	maxWild = 200
)

var namePattern = regexp.MustCompile(`^[a-z0-9._*-]{1,200}$`)

// Edit returns a policy with an edit applied, in the form that New takes. The zero policy reviews nothing.
func Edit(p wire.Policy, edit wire.PolicyEdit) (wire.Policy, error) {
	p.Review, p.MinAgeSeconds = cmp.Or(*cmp.Or(edit.Review, &p.Review), wire.ReviewOff), *cmp.Or(edit.MinAgeSeconds, &p.MinAgeSeconds)
	if !slices.Contains([]wire.ReviewMode{wire.ReviewOff, wire.ReviewPowers, wire.ReviewAll}, p.Review) {
		return p, fault.Invalid.Errorf("review is off, powers or all, not %.40q", p.Review)
	}
	if p.MinAgeSeconds < 0 || p.MinAgeSeconds > maxAgeSeconds {
		return p, fault.Invalid.Errorf("the minimum age is between 0 and 365 days")
	}
	const aName = "a plugin's name, in which * stands for any text"
	return p, cmp.Or(
		editList(&p.Include, edit.Include, namePattern.MatchString, aName),
		editList(&p.Exclude, edit.Exclude, namePattern.MatchString, aName),
		editList(&p.HoldWarnings, edit.HoldWarnings, func(code string) bool { return slices.Contains(powers.WarningCodes, code) },
			"one of the warnings "+strings.Join(powers.WarningCodes, ", ")),
		editList(&p.MCPHosts, edit.MCPHosts, func(host string) bool { return powers.IsHost(strings.TrimPrefix(host, "*.")) },
			"a host, such as mcp.example.com or *.example.com"),
	)
}

func editList(list, edited *[]string, valid func(string) bool, expected string) error {
	if edited == nil {
		return nil
	}
	*list = nil
	wild := 0
	for _, written := range *edited {
		item := strings.ToLower(strings.Trim(written, "\ufeff \t\r\n"))
		if item == "" {
			continue
		}
		if !valid(item) {
			return fault.Invalid.Errorf("%.130q is not %s", written, expected)
		}
		if *list = append(*list, item); strings.Contains(item, "*") {
			wild++
		}
	}
	if wild > maxWild {
		return fault.Invalid.Errorf("a rule may have at most %d patterns with *", maxWild)
	}
	slices.Sort(*list)
	*list = slices.Compact(*list)
	return nil
}
