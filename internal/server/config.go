package server

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/source"
)

// Config declares each setting once; its tags make the flags and the ORRERY_… variables.
type Config struct {
	Listen      string           `default:"127.0.0.1:8080" help:"The address to listen on."`
	DataDir     string           `default:"orrery-data" type:"path" group:"Storage" help:"The folder for the secret, the cache and the embedded database."`
	DatabaseURL string           `placeholder:"URL" group:"Storage" help:"A Postgres to use. Without it, a private one runs in the data folder."`
	PostgresBin string           `placeholder:"DIR" group:"Storage" help:"The folder with initdb and postgres, if they are not found."`
	SecretFile  string           `placeholder:"FILE" group:"Storage" help:"A secret that new-secret made, such as one that replicas share. By default, one is made in the data folder."`
	PublicURL   string           `placeholder:"URL" help:"The address that users see, with any path prefix. By default, the listening address."`
	GitRewrite  []source.Rewrite `placeholder:"FROM=TO" help:"Replace the start of a source's URL before fetching. TO is trusted. Repeatable."`
	AllowHost   []string         `placeholder:"HOST" help:"A private name, address or CIDR range that marketplaces' entries may name. Repeatable."`
	CAFile      string           `name:"ca-file" placeholder:"FILE" help:"PEM certificates to trust when fetching, besides the system's."`
	NPMRegistry string           `name:"npm-registry" placeholder:"URL" help:"The registry for npm sources that name none."`
	CacheSize   string           `placeholder:"SIZE" help:"How much disk the git view and the Python index may keep. By default, 4GiB."`
	ClientDir   string           `placeholder:"DIR" help:"The clients to offer for download. By default, those beside this program."`
	Limit       []string         `placeholder:"NAME=N" help:"Change a limit on input, such as plugin-size=512MiB. Repeatable."`

	Upkeep `embed:""`
	Access `embed:""`
	Site   `embed:""`

	// AdminToken has no flag, since anyone on the machine can read a command line.
	AdminToken string `kong:"-"`
}

// settings are a Config that has been checked.
type settings struct {
	limits     *limit.Set
	cacheBytes int64
	source     source.Options
	access
	// publicURL is nil until the server listens, if none was given.
	publicURL *url.URL
}

func (c *Config) check() (s settings, err error) {
	if c.AdminToken = strings.TrimSpace(c.AdminToken); c.AdminToken != "" {
		if err := auth.CheckAdminSecret(c.AdminToken); err != nil {
			return s, err
		}
	}
	// Making one where a mount has gone missing would tie a new database to a key that nobody keeps.
	if _, err := os.Stat(c.SecretFile); c.SecretFile != "" && err != nil {
		return s, fmt.Errorf("--secret-file: %w; for a new registry, make one with `orreryd new-secret`", err)
	}
	if c.Retain < 0 {
		return s, errors.New("--retain must be a length of time, such as 2160h, and not negative")
	}
	if s.limits, err = limit.Parse(c.Limit); err != nil {
		return s, err
	}
	cacheBytes, err := humanize.ParseBytes(cmp.Or(strings.TrimSpace(c.CacheSize), "4GiB"))
	if err != nil {
		return s, fmt.Errorf("--cache-size: %q is not a size such as 4GiB", c.CacheSize)
	}
	s.cacheBytes = int64(min(cacheBytes, 1<<60))
	s.source = source.Options{Rewrites: c.GitRewrite, AllowHosts: c.AllowHost, NPMRegistry: c.NPMRegistry, Limits: s.limits}
	if c.CAFile != "" {
		if s.source.RootCAs, err = withAuthorities(c.CAFile); err != nil {
			return s, fmt.Errorf("--ca-file: %w", err)
		}
	}
	if s.access, err = c.Access.check(s.source.RootCAs); err != nil {
		return s, err
	}
	if program, err := os.Executable(); err == nil && c.ClientDir == "" {
		c.ClientDir = filepath.Dir(program)
	}
	if c.PublicURL == "" {
		return s, nil
	}
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.PublicURL), "/"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return s, errors.New("--public-url must look like https://tools.example.com or https://tools.example.com/plugins")
	}
	s.publicURL = u
	return s, nil
}

func (c *Config) secretFile() string {
	return cmp.Or(c.SecretFile, filepath.Join(c.DataDir, "secret.json"))
}

func withAuthorities(file string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM(bytes.TrimPrefix(certificates, []byte("\ufeff"))) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

// ownURL is the address of a listener, as a client on this machine would write it.
func ownURL(listener net.Listener) *url.URL {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return &url.URL{Scheme: "http", Host: address.String()}
}
