package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/alecthomas/kong"

	"orrery.internal/orrery/internal/textfile"
	"orrery.internal/orrery/internal/wire"
)

const day = 24 * time.Hour

// age is a duration that may start with days.
type age time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,4}) *d(?:ays?)? *`)

func (a *age) UnmarshalText(text []byte) error {
	rest, days := strings.ToLower(strings.TrimSpace(string(text))), 0
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.Atoi(match[1]) // four digits at most
		rest = cmp.Or(rest[len(match[0]):], "0")
	}
	hours, err := time.ParseDuration(rest)
	if err != nil || hours < 0 || hours%time.Second != 0 || hours > time.Duration(365-days)*day {
		return fmt.Errorf("%q is not an age such as 36h or 3d, in whole seconds and of at most 365d", text)
	}
	*a = age(time.Duration(days)*day + hours)
	return nil
}

func (a age) String() string {
	var text string
	left := time.Duration(a)
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if left >= unit {
			text, left = fmt.Sprintf("%s%d%c", text, int64(left/unit), "dhms"[i]), left%unit
		}
	}
	return cmp.Or(text, "0")
}

// wordList is a repeatable flag's words, as people type them or pass them with "$(cat FILE)".
type wordList []string

func (l *wordList) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("list", &text); err != nil {
		return err
	}
	words := strings.FieldsFunc(textfile.Decode([]byte(text)), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	if len(words) == 0 {
		return errors.New("the list is empty; `orrery admin policy --clear` removes a rule")
	}
	*l = append(*l, words...)
	return nil
}

// edit is nil if the flag was not given.
func (l wordList) edit() *[]string {
	if len(l) == 0 {
		return nil
	}
	return new([]string(l))
}

// policyFlags leave alone what is not given. A list takes the place of the one before.
type policyFlags struct {
	Review      *wire.ReviewMode `group:"Policy" enum:"off,powers,all" help:"Which releases wait for a reviewer: off (the default), powers or all."`
	MinAge      *age             `group:"Policy" placeholder:"AGE" help:"How long a release waits from when it is first seen, such as 36h or 3d."`
	Include     wordList         `group:"Policy" placeholder:"NAME" help:"Only these plugins; * stands for any text."`
	Exclude     wordList         `group:"Policy" placeholder:"NAME" help:"Not these plugins, even if they are included."`
	HoldWarning wordList         `group:"Policy" placeholder:"CODE" help:"Hold a release with changed powers and one of these warnings, or 'unreadable'."`
	MCPHost     wordList         `group:"Policy" name:"mcp-host" placeholder:"HOST" help:"The only hosts for remote MCP servers, such as *.example.com; 'none' allows none."`
}

func (f *policyFlags) policy() wire.PolicyEdit {
	edit := wire.PolicyEdit{Review: f.Review, Include: f.Include.edit(), Exclude: f.Exclude.edit(), HoldWarnings: f.HoldWarning.edit(), MCPHosts: f.MCPHost.edit()}
	if f.MinAge != nil {
		edit.MinAgeSeconds = new(int(time.Duration(*f.MinAge) / time.Second))
	}
	return edit
}

type adminPolicy struct {
	marketplaceName
	policyFlags
	Clear []string `group:"Policy" enum:"min-age,include,exclude,hold-warning,mcp-host" placeholder:"RULE" help:"Remove a rule: min-age, include, exclude, hold-warning or mcp-host."`
}

func (adminPolicy) Help() string {
	return "With no flag it only shows the policy. A list, given with commas or by repeating its flag, takes the place of the one before.\n\n" + examples(
		"admin policy tools --review powers --min-age 3d",
		"admin policy tools --exclude 'beta-*' --mcp-host '*.example.com'",
		"admin policy tools --clear exclude,min-age")
}

func (c *adminPolicy) edit() (wire.PolicyEdit, error) {
	edit := c.policy()
	lists := map[string]**[]string{"include": &edit.Include, "exclude": &edit.Exclude, "hold-warning": &edit.HoldWarnings, "mcp-host": &edit.MCPHosts}
	for _, rule := range slices.Compact(slices.Sorted(slices.Values(c.Clear))) {
		switch list := lists[rule]; {
		case list != nil && *list == nil:
			*list = &[]string{}
		case list == nil && edit.MinAgeSeconds == nil:
			edit.MinAgeSeconds = new(0)
		default:
			return edit, usageError(fmt.Sprintf("give --%s or --clear %[1]s, not both", rule))
		}
	}
	return edit, nil
}

func (c *adminPolicy) Run(ctx context.Context, a *app, api *wire.Client) error {
	edit, err := c.edit()
	if err != nil {
		return err
	}
	var policy *wire.Policy
	changing := edit != wire.PolicyEdit{}
	if changing {
		policy, err = api.EditPolicy(ctx, c.Name, edit)
	} else {
		policy, err = currentPolicy(ctx, api, c.Name)
	}
	if err != nil {
		return err
	}
	return report(a, policy, func() {
		if changing {
			a.out.Succeeded("Changed the policy of %s", c.Name)
		}
		a.out.Table(policyFacts(policy))
	})
}

func currentPolicy(ctx context.Context, api *wire.Client, name string) (*wire.Policy, error) {
	m, err := api.Marketplace(ctx, name)
	if err != nil {
		return nil, err
	}
	if m.Policy == nil {
		return nil, fmt.Errorf("only the publishers, reviewers and admins of %s can see its policy", m.Name)
	}
	return m.Policy, nil
}

func policyFacts(p *wire.Policy) (about facts) {
	if p == nil {
		return nil
	}
	about.add("Review", string(p.Review))
	about.addIf(p.MinAgeSeconds > 0, "Minimum age", age(time.Duration(p.MinAgeSeconds)*time.Second).String())
	about.add("Include", strings.Join(p.Include, ", "))
	about.add("Exclude", strings.Join(p.Exclude, ", "))
	about.add("Hold warnings", strings.Join(p.HoldWarnings, ", "))
	about.add("MCP hosts", strings.Join(p.MCPHosts, ", "))
	return about
}
