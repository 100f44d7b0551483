//go:build soak

package soak

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/localpg"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/secret"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const orreryd = "../../bin/orreryd"

// cluster is a durable Postgres, two replicas, and a balancer that sends each request to the next of them.
type cluster struct {
	t          *testing.T
	dir        string
	postgres   *localpg.Server
	replicas   [2]*replica
	front      *httptest.Server
	admin      *wire.Client
	upstream   *gittest.Server
	diskIsFull atomic.Bool

	mu sync.Mutex
	// statuses counts the replicas' answers. failures describes each 500 that no full disk explains.
	statuses map[int]int
	failures []string
}

type replica struct {
	address, dataDir, disk string
	link                   *pgtest.Proxy
	process                *exec.Cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCluster(t *testing.T) *cluster {
	disks := os.Getenv("SMALL_DISKS")
	if disks == "" {
		t.Fatal("run `make soak`, which builds the server and mounts the disks to fill")
	}
	c := &cluster{t: t, dir: t.TempDir(), upstream: gittest.NewServer(t), statuses: map[int]int{}}
	must(secret.Create(c.path("secret.json")))
	c.startPostgres()
	t.Cleanup(func() { _ = c.postgres.Stop() })
	var turn atomic.Int64
	c.front = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: c.replicas[turn.Add(1)%2].address})
		},
		ModifyResponse: c.observe,
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	})
	t.Cleanup(c.front.Close)
	c.admin = must(wire.NewClient(c.front.URL, servertest.AdminToken, nil))
	for i := range c.replicas {
		free := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
		r := &replica{address: free.Addr().String(), dataDir: t.TempDir(), disk: filepath.Join(disks, strconv.Itoa(i)), link: pgtest.NewProxy(t, c.databaseURL())}
		must(0, free.Close())
		must(0, os.Symlink(r.disk, filepath.Join(r.dataDir, "cache")))
		c.replicas[i] = r
		c.start(r)
		t.Cleanup(r.kill)
	}
	c.awaitReady()
	return c
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }
func (c *cluster) databaseURL() string     { return c.postgres.URL("postgres") }

func (c *cluster) observe(response *http.Response) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.statuses[response.StatusCode]++; response.StatusCode == http.StatusInternalServerError && !c.diskIsFull.Load() {
		c.failures = append(c.failures, response.Header.Get("X-Request-Id"))
	}
	return nil
}

func (c *cluster) startPostgres() {
	c.postgres = must(localpg.Start(context.WithoutCancel(c.t.Context()), localpg.Options{
		Dir: c.path("pg"), Programs: os.Getenv("ORRERY_POSTGRES_BIN"), Log: slog.New(slog.DiscardHandler),
	}))
}

// crashPostgres stops it with no checkpoint, so that its next start has to recover from its log.
func (c *cluster) crashPostgres() {
	pid, _, _ := strings.Cut(string(must(os.ReadFile(c.path("pg/postmaster.pid")))), "\n")
	must(0, syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGQUIT))
	<-c.postgres.Exited()
	_ = c.postgres.Stop() // it reports the crash
}

func (c *cluster) start(r *replica) {
	r.process = exec.CommandContext(context.WithoutCancel(c.t.Context()), orreryd, "serve", "--listen", r.address, "--data-dir", r.dataDir,
		"--database-url", r.link.URL, "--secret-file", c.path("secret.json"), "--public-url", c.front.URL, "--cache-size", "32MiB")
	log := must(os.OpenFile(c.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	r.process.Env, r.process.Stderr = []string{"PATH=" + os.Getenv("PATH"), "ORRERY_ADMIN_TOKEN=" + servertest.AdminToken}, log
	must(0, r.process.Start())
}

func (r *replica) kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

func (c *cluster) get(ctx context.Context, address string) (status int, body []byte) {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, address, nil))
	request.Header.Set("Authorization", "Bearer "+servertest.AdminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return 0, nil
	}
	return response.StatusCode, body
}

// awaitStatus waits for each replica to give one of its addresses this status.
func (c *cluster) awaitStatus(path string, status int) {
	for _, r := range c.replicas {
		servertest.Eventually(c.t, fmt.Sprint(status, " from ", path), func() bool {
			got, _ := c.get(c.t.Context(), "http://"+r.address+path)
			return got == status
		})
	}
}

func (c *cluster) awaitReady() { c.awaitStatus("/readyz", http.StatusOK) }

func (c *cluster) metric(r *replica, name string) float64 {
	_, text := c.get(c.t.Context(), "http://"+r.address+"/metrics")
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(value, 64))
}
