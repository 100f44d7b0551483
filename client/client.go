// Package client is Kepler's plugin lifecycle, for any program that has its own way to ask the user.
//
// New files reach a machine in three steps. A Plan method fetches and verifies them, and computes
// their card. The program shows the card, and passes the user's yes to [Plan.Approve]. [Client.Apply]
// takes only the resulting [Approval], and installs the very bytes that the card was made from.
//
// [Client.Resolve] then gives an agent what to load. Any number of processes may share one home.
//
// Strings from plugins and marketplaces are their authors' own: escape them before showing them.
package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/wire"
)

// Options configure a Client. The zero value works on ~/.kepler with public registries and folders.
type Options struct {
	// Home is Kepler's folder. By default it is .kepler in the user's home folder.
	Home string
	// Token is sent to RegistryURL's origin, and nowhere else.
	RegistryURL, Token string
	// TokenFor, if set, is asked for the token of any other registry, by its URL. It may return none.
	TokenFor func(registry string) (string, error)
	// SpareTokenFor, if set, is asked only once a registry has refused a request that had no token. It may return none.
	SpareTokenFor func(registry string) string
	// Transport carries requests to registries. By default it honours the proxy variables.
	Transport http.RoundTripper
	// Fetcher reads git repositories and the other places that marketplaces point at. Package gitsource has one.
	Fetcher Fetcher
	// ClaudeHome is Claude Code's folder. By default it is CLAUDE_CONFIG_DIR, or .claude in the user's home folder.
	ClaudeHome string
	// Limits raise the bounds on input, each written like "plugin-size=512MiB".
	Limits []string
	// Progress, if set, is called as downloads advance.
	Progress func(Progress)
}

// Progress is how far a download has come. Total is 0 when unknown.
type Progress struct {
	What         string
	Bytes, Total int64
}

// Client manages the plugins in one Kepler home. It is safe for concurrent use.
type Client struct {
	options Options
	limits  *limit.Set
}

// patience is how long a registry may take to start answering.
const patience = 30 * time.Second

// New touches neither the disk nor the network.
func New(options Options) (*Client, error) {
	limits, err := limit.Parse(options.Limits)
	if err != nil {
		return nil, err
	}
	if options.Home == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("finding ~/.kepler: %w", err)
		}
		options.Home = filepath.Join(user, ".kepler")
	}
	if options.Home, err = filepath.Abs(options.Home); err != nil {
		return nil, err
	}
	if options.Transport == nil {
		options.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext, ForceAttemptHTTP2: true,
			TLSHandshakeTimeout: patience, ResponseHeaderTimeout: patience, IdleConnTimeout: patience,
		}
	}
	if options.Progress == nil {
		options.Progress = func(Progress) {}
	}
	return &Client{options, limits}, nil
}

// The errors that a caller may want to tell apart.
var (
	ErrNotFound     = errors.New("not found")
	ErrNotInstalled = errors.New("not installed")
	ErrAmbiguous    = errors.New("in more than one marketplace")
	ErrNameTaken    = errors.New("the name is taken")
	ErrDamaged      = errors.New("damaged")
	ErrOlderIndex   = errors.New("the index is older than one seen before")
	ErrNotApproved  = errors.New("the plan is not approved")
	ErrStale        = errors.New("changed since the review")
	ErrRevoked      = errors.New("revoked")
)

// RefusedWith reports whether err is a registry's answer with this HTTP status.
func RefusedWith(err error, status int) bool {
	refusal, refused := errors.AsType[*wire.Error](err)
	return refused && refusal.Status == status
}
