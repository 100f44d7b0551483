package source

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"orrery.internal/orrery/internal/wire"
)

// Address is a repository's URL or a folder. It never holds a password.
type Address struct {
	text string
	// url has the scheme "file" for a folder, and a relative path for the form user@host:path.
	url *url.URL
}

var (
	shorthand = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9._-]+$`)
	scpLike   = regexp.MustCompile(`^(?:([^@/:\s]+)@)?([A-Za-z0-9][A-Za-z0-9._-]+):([^\s]+)$`)
	// loginFirst would otherwise be read as a host and a path, and the password stored and shown with them.
	loginFirst = regexp.MustCompile(`^[^@/]*:[^@/]*@`)
)

// ParseAddress reads owner/repo (on GitHub), a git URL or an absolute folder. A user name and a
// password in an HTTP URL are taken out and returned as the credential.
func ParseAddress(text string) (Address, *wire.Credential, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }):
		return Address{}, nil, errors.New("the source's address holds a control character")
	case filepath.IsAbs(text):
		text = filepath.Clean(text)
		return Address{text, &url.URL{Scheme: "file", Path: text}}, nil, nil
	case shorthand.MatchString(text):
		text = "https://github.com/" + strings.TrimSuffix(text, ".git") + ".git"
	case !strings.Contains(text, "://"):
		if loginFirst.MatchString(text) {
			return Address{}, nil, errors.New("the source's address seems to start with a password; put https:// before it")
		}
		parts := scpLike.FindStringSubmatch(text)
		if parts == nil {
			return Address{}, nil, fmt.Errorf("%q is not owner/repo, a git URL or an absolute folder", text)
		}
		return Address{text, &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}}, nil, nil
	}
	u, err := url.Parse(text)
	if err != nil {
		return Address{}, nil, errors.New("the source's address is not a valid URL") // url's own message would repeat a password
	}
	if !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, u.Scheme) {
		return Address{}, nil, fmt.Errorf("cannot fetch from %s:// addresses; use https, ssh or a folder", u.Scheme)
	}
	if (u.Hostname() == "") != (u.Scheme == "file") || strings.HasPrefix(u.Host, "-") {
		return Address{}, nil, errors.New("the source's address has no usable host")
	}
	if u.Fragment != "" {
		return Address{}, nil, errors.New("the source's address holds '#'; give a branch or a tag as the ref")
	}
	var credential *wire.Credential
	if u.User != nil {
		password, _ := u.User.Password()
		credential = &wire.Credential{Username: u.User.Username(), Password: password}
		if u.User = nil; u.Scheme == "ssh" {
			u.User, credential = url.User(credential.Username), nil
		}
	}
	return Address{u.String(), u}, credential, nil
}

func (a Address) String() string { return a.text }

// Host is the host's name, or empty for a folder.
func (a Address) Host() string { return strings.ToLower(a.url.Hostname()) }

// Name is the last step of the path, without ".git".
func (a Address) Name() string {
	return strings.TrimSuffix(path.Base(filepath.ToSlash(a.url.Path)), ".git")
}

// Same reports whether two addresses are of one repository, however it is spelled and reached.
func (a Address) Same(b Address) bool {
	return a.Host() == b.Host() && a.url.Port() == b.url.Port() && repositoryPath(a.url) == repositoryPath(b.url)
}

func (a Address) isLocal() bool { return a.url.Scheme == "file" }
func (a Address) isHTTP() bool  { return a.url.Scheme == "https" || a.url.Scheme == "http" }

func (a Address) overHTTPS() Address {
	u := &url.URL{Scheme: "https", Host: a.Host(), Path: "/" + strings.TrimPrefix(a.url.Path, "/")}
	return Address{u.String(), u}
}

func repositoryPath(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.Path), ".git") }

// covers reports whether u is the repository or folder at scope, or anything below it.
func covers(scope, u *url.URL) bool {
	prefix, rest := strings.TrimSuffix(repositoryPath(scope), "/"), path.Clean("/"+u.Path)+"/"
	return wire.SameOrigin(scope, u) && !climbs(u.Path) && (strings.HasPrefix(rest, prefix+"/") || strings.HasPrefix(rest, prefix+".git/"))
}

// climbs is strict, since servers differ in what they take for a step up.
func climbs(name string) bool {
	return slices.Contains(strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }), "..")
}

// Rewrite replaces the start of an address before fetching, like git's insteadOf. To is trusted.
type Rewrite struct{ From, To string }

// UnmarshalText reads FROM=TO.
func (r *Rewrite) UnmarshalText(text []byte) error {
	r.From, r.To, _ = strings.Cut(strings.TrimSpace(string(text)), "=")
	if r.From == "" || r.To == "" {
		return errors.New("a rewrite is FROM=TO, such as https://github.com/=https://git.example.com/github/")
	}
	return nil
}

// route is where an address really leads.
type route struct {
	Address
	// rewritten means that the operator chose the destination; login is then any credential in the rewrite.
	rewritten bool
	login     *wire.Credential
}

// key keeps an address that a rewrite leads to apart from the same address named outright, which is not trusted.
func (r route) key() string { return fmt.Sprint(r.rewritten, r.text) }

// route applies the longest rewrite that matches.
func (f *Fetcher) route(a Address) (route, error) {
	var chosen Rewrite
	for _, r := range f.options.Rewrites {
		if strings.HasPrefix(a.text, r.From) && len(r.From) > len(chosen.From) {
			chosen = r
		}
	}
	if chosen.From == "" {
		return route{Address: a}, nil
	}
	// Upstream may have written the rest, so it must not lead away from To.
	rest := a.text[len(chosen.From):]
	to, login, err := ParseAddress(chosen.To + rest)
	anchor, _, anchorErr := ParseAddress(chosen.To + "/")
	if err != nil || anchorErr != nil || climbs(a.url.Path) || climbs(rest) || !wire.SameOrigin(anchor.url, to.url) {
		return route{}, fmt.Errorf("%s cannot be rewritten safely by the rule for %s", a, chosen.From)
	}
	if to.isLocal() && strings.HasSuffix(chosen.To, "/") && !covers(anchor.url, to.url) {
		return route{}, fmt.Errorf("%s leads outside the folder that %s is rewritten to", a, chosen.From)
	}
	return route{to, true, login}, nil
}
