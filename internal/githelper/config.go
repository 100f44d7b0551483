package githelper

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/program"
	"orrery.internal/orrery/internal/shell"
)

// Setting is one line of git's configuration.
type Setting struct{ Key, Value string }

// Section is the part of git's configuration that belongs to one registry.
type Section struct{ Registry *url.URL }

// Name is the section's, as `git config` takes it.
func (s Section) Name() string { return "credential." + s.Registry.String() }

// Settings make orrery, at this absolute path, the registry's only helper.
func (s Section) Settings(orrery string) ([]Setting, error) {
	command, err := shell.Join(orrery, "git-credential", s.Registry.String())
	return []Setting{
		// Git passes a working token to every helper, to be stored. An empty one drops those named before it.
		{s.Name() + ".helper", ""},
		{s.Name() + ".helper", "!" + command},
		// Without it, git does not tell a helper the path.
		{s.Name() + ".usehttppath", "true"},
	}, err
}

func (s Section) holds(setting Setting) bool {
	return setting.Key[:strings.LastIndex(setting.Key, ".")] == s.Name()
}

// InPlace reports whether the user's configuration has these settings, and no other helper after them.
func (s Section) InPlace(ctx context.Context, settings []Setting) (bool, error) {
	all, err := read(ctx, "--global", "--includes")
	if err != nil || s.laterHelper(all) != nil {
		return false, err
	}
	return slices.Equal(settings, slices.DeleteFunc(all, func(setting Setting) bool { return !s.holds(setting) })), nil
}

// CheckWritable refuses the likes of GIT_CONFIG_GLOBAL=/dev/null. Git saves by renaming, so for root it would replace the device.
func CheckWritable() error {
	file := os.Getenv("GIT_CONFIG_GLOBAL")
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() { //nolint:gosec // the user's own setting
		return fmt.Errorf("GIT_CONFIG_GLOBAL is %s, which is not a file that can hold git's configuration; name a file, or unset it", file)
	}
	return nil
}

// Write replaces the section, at the end of the user's configuration.
func (s Section) Write(ctx context.Context, settings []Setting) error {
	all, err := read(ctx, "--global")
	if err == nil && slices.ContainsFunc(all, s.holds) {
		_, err = config(ctx, "--global", "--remove-section", s.Name())
	}
	for _, setting := range settings {
		if err == nil {
			_, err = config(ctx, "--global", "--add", setting.Key, setting.Value)
		}
	}
	return err
}

// CheckAlone fails if git, in the current folder, would pass the registry's token on to another helper.
func (s Section) CheckAlone(ctx context.Context) error {
	all, err := read(ctx)
	if later := s.laterHelper(all); later != nil {
		return fmt.Errorf("withholding the token of %s, since git would store it with %s=%s; run `orrery setup git` again or, "+
			"if that is a repository's own setting, remove it", s.Registry, later.Key, later.Value)
	}
	return err
}

// laterHelper finds one that follows the section, and that git may use for the registry.
func (s Section) laterHelper(all []Setting) (later *Setting) {
	for _, setting := range slices.Backward(all) {
		scope, isHelper := strings.CutSuffix(setting.Key, ".helper")
		switch {
		case !isHelper:
		case s.holds(setting):
			return later
		case setting.Value != "" && s.overlaps(scope):
			later = &setting
		}
	}
	return nil
}

// overlaps errs towards yes: git's patterns may have a wildcard, and may lack any part of a URL.
func (s Section) overlaps(section string) bool {
	pattern, scoped := strings.CutPrefix(section, "credential.")
	if !strings.Contains(pattern, "://") {
		pattern = "//" + pattern
	}
	other, err := url.Parse(pattern)
	if !scoped || err != nil || other.Host == "" {
		return true
	}
	sameHost, _ := path.Match(strings.ToLower(other.Hostname()), strings.ToLower(s.Registry.Hostname()))
	samePort := other.Port() == s.Registry.Port() || other.Port() == "" || s.Registry.Port() == ""
	return sameHost && samePort && (isBelow(other.Path, s.Registry.Path) || isBelow(s.Registry.Path, other.Path))
}

// read lists the credential settings, in the order that git applies them.
func read(ctx context.Context, scope ...string) ([]Setting, error) {
	output, err := config(ctx, append(scope, "--null", "--get-regexp", `^credential\.`)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 { // there are none
		return nil, nil
	}
	var all []Setting
	for item := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 }) {
		key, value, _ := strings.Cut(item, "\n")
		all = append(all, Setting{key, value})
	}
	return all, err
}

func config(ctx context.Context, args ...string) (string, error) {
	return program.Output(ctx, "git", append([]string{"config"}, args...)...)
}
