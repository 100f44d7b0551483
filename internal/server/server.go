// Package server builds the registry's parts, runs them, and stops them in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/auth"
	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/gitview"
	"orrery.internal/orrery/internal/mirror"
	"orrery.internal/orrery/internal/notify"
	"orrery.internal/orrery/internal/publish"
	"orrery.internal/orrery/internal/pyindex"
	"orrery.internal/orrery/internal/registry"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/signin"
	"orrery.internal/orrery/internal/source"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/viewcache"
)

const (
	// shutdownGrace is how long requests and jobs get to end.
	shutdownGrace = 10 * time.Second
	// patience is how long a client may take over a request that is not an upload, or take nothing of an answer.
	patience = time.Minute
)

// server is a registry being started.
type server struct {
	Config
	settings
	log      *slog.Logger
	listener net.Listener
}

// Run serves until ctx ends. It calls ready with its own address once it answers.
func Run(ctx context.Context, config Config, log *slog.Logger, ready func(url string)) (err error) {
	s := &server{log: log}
	if s.settings, err = config.check(); err != nil {
		return err
	}
	s.Config = config
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("git is not installed; the registry runs it to serve clones")
	}
	unlock, err := s.lockDataDir(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// Listening comes early, so that a port in use is reported before anything is made.
	if s.listener, err = (&net.ListenConfig{Control: dropStalled(patience)}).Listen(ctx, "tcp", s.Listen); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer s.listener.Close()
	if s.publicURL == nil {
		s.publicURL = ownURL(s.listener)
	}
	if s.DatabaseURL == "" {
		stop, startErr := s.runPostgres(ctx)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	db, err := store.Open(ctx, s.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer db.Close()
	return s.run(ctx, db, ready)
}

func (s *server) path(name string) string { return filepath.Join(s.DataDir, name) }

func (s *server) lockDataDir(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(s.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("the data folder: %w", err)
	}
	// A server that was just killed takes a moment to let go.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock := flock.New(s.path("lock"))
	if locked, err := lock.TryLockContext(ctx, 20*time.Millisecond); !locked {
		if ctx.Err() != nil {
			err = errors.New("another orreryd is using it")
		}
		return nil, fmt.Errorf("the data folder %s: %w", s.DataDir, err)
	}
	return func() { _ = lock.Close() }, nil
}

func (s *server) run(ctx context.Context, db *store.Store, ready func(url string)) error {
	keys, err := secret.Open(ctx, s.secretFile(), db.ClaimPublicKey)
	if err != nil {
		return err
	}
	callers := auth.New(db, auth.Policy{AdminGroups: s.OIDCAdminGroup, MaxAge: s.LoginMaxAge})
	if err := callers.Bootstrap(ctx, s.AdminToken, s.saveAdminToken); err != nil {
		return err
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	views := viewcache.New(s.path("cache/views"), s.cacheBytes)
	rules, reads := registry.New(db, keys), catalog.New(db, keys, views, s.publicURL.String())
	defer reads.Close()
	metrics.MustRegister(gauges{db, reads, views})

	publishing, err := publish.New(publish.Parts{
		Store: db, Registry: rules, Attempts: &callers.Attempts, Limits: s.limits, Scratch: s.path("cache/uploads"), PublicURL: s.publicURL.String(), Issuers: s.issuers,
	})
	if err != nil {
		return err
	}
	signIn := &signin.Service{
		Store: db, Attempts: &callers.Attempts, PublicURL: s.publicURL.String(), Provider: s.provider, LoginIdle: s.LoginIdle, LoginMaxAge: s.LoginMaxAge,
	}
	fetcher, git := source.New(s.source), gitview.New(views, metrics)
	notices := &notify.Service{Store: db, Secret: keys, Fetcher: fetcher, PublicURL: s.publicURL.String()}
	stopJobs, err := s.startJobs(ctx, background{db, keys, rules, reads, mirror.NewWorker(mirror.Parts{
		Store: db, Registry: rules, Fetcher: fetcher, Limits: s.limits, CacheDir: s.path("cache/sources"),
		Changed: reads.Prepare, Log: s.log, Metrics: metrics,
	}), notices, git})
	if err != nil {
		return err
	}
	defer stopJobs()

	handler, err := s.handler(api.Parts{
		Auth: callers, SignIn: signIn, Publish: publishing, Notices: notices, TrustedProxies: s.proxies, ClientDir: s.ClientDir,
		Git: git, Python: pyindex.New(views),
		Catalog: reads, Registry: rules, PublicURL: s.publicURL, Stopping: ctx.Done(), IsOutage: store.IsUnavailable, Metrics: metrics, Log: s.log,
		Ready: func(asking context.Context) error {
			return errors.Join(ctx.Err(), keys.Follow(asking, db.ClaimPublicKey))
		},
	})
	if err != nil {
		return err
	}
	s.log.Info("listening", "address", s.listener.Addr().String(), "local_url", ownURL(s.listener).String(),
		"public_url", s.publicURL.String(), "public_key", reads.PublicKey().String())
	ready(ownURL(s.listener).String())
	return s.serve(ctx, handler)
}

func (s *server) saveAdminToken(token string) error {
	s.log.Info("made the first admin token", "file", s.path("admin-token"))
	return secret.WriteFile(s.path("admin-token"), []byte(token+"\n"))
}

func (s *server) serve(ctx context.Context, handler http.Handler) error {
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: patience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ConnContext: api.ConnContext, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(api.Listener{Listener: s.listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("stopping", "cause", context.Cause(ctx).Error())
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(stopping) != nil {
		_ = web.Close() // downloads that outlast the grace are cut
	}
	return nil
}
