package bench

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sys/unix"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/pgtest"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

const token = servertest.AdminToken

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func built(program string) string {
	return must(filepath.Abs(filepath.Join("..", "..", "bin", program)))
}

func write(name, content string) {
	check(os.MkdirAll(filepath.Dir(name), 0o750))
	check(os.WriteFile(name, []byte(content), 0o600))
}

// run runs a command to its end, with no settings but env, and returns its output.
func run(b *testing.B, env []string, command ...string) string {
	b.Helper()
	process := exec.CommandContext(b.Context(), command[0], command[1:]...)
	process.Env = append(gittest.Env(), env...)
	out, err := process.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v: %s", command, err, out)
	}
	return string(out)
}

// daemon is a server that runs until its benchmark ends.
type daemon struct {
	b   *testing.B
	url string
	pid int
}

func freeAddress(b *testing.B) string {
	listener := must(new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func startDaemon(b *testing.B, address string, env []string, command ...string) daemon {
	log := must(os.Create(filepath.Join(b.TempDir(), "log")))
	process := exec.CommandContext(b.Context(), command[0], command[1:]...)
	process.Env, process.Stdout, process.Stderr = append(gittest.Env(), env...), log, log
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	check(process.Start())
	b.Cleanup(func() { _, _ = process.Wait(), log.Close() })
	d := daemon{b, "http://" + address, process.Process.Pid}
	servertest.Eventually(b, command[0], func() bool {
		response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(b.Context(), http.MethodGet, d.url, nil)))
		return err == nil && response.Body.Close() == nil
	})
	return d
}

// call makes a request that must succeed, with headers given as "Name: value".
func (d daemon) call(method, path, body string, headers ...string) (string, http.Header) {
	request := must(http.NewRequestWithContext(d.b.Context(), method, d.url+path, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	if response.StatusCode >= http.StatusBadRequest {
		d.b.Fatalf("%s: %s %s", path, response.Status, answer)
	}
	return answer, response.Header
}

// cpu is the time that the process has run for, with that of its children that have ended.
func (d daemon) cpu() time.Duration {
	// Its own clock counts nanoseconds, where /proc counts hundredths of a second. clock_getcpuclockid(3) makes the id so.
	var own unix.Timespec
	check(unix.ClockGettime(int32(^d.pid<<3|2), &own))
	_, after, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", d.pid)))), ") ")
	fields := strings.Fields(after)
	return time.Duration(own.Nano()) + time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14])))*10*time.Millisecond
}

// megabytes reads VmRSS or VmHWM.
func (d daemon) megabytes(field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", d.pid)))
	return must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)) * 1024 / 1e6
}

// registry is orreryd with its own Postgres, beside a git server that stands in for every outside host.
type registry struct {
	daemon
	dataDir, home string
}

const bearer = "Authorization: Bearer " + token

func startRegistry(b *testing.B, outside *gittest.Server, flags ...string) *registry {
	address, r := freeAddress(b), &registry{dataDir: b.TempDir(), home: b.TempDir()}
	r.daemon = startDaemon(b, address, []string{"ORRERY_ADMIN_TOKEN=" + token}, append([]string{built("orreryd"), "serve", "--listen", address,
		"--data-dir", r.dataDir, "--git-rewrite", "https://=" + outside.URL + "/", "--git-rewrite", "git@=" + outside.URL + "/"}, flags...)...)
	return r
}

func (r *registry) laptop() []string {
	return []string{"HOME=" + r.home, "GIT_CONFIG_GLOBAL=" + filepath.Join(r.home, ".gitconfig"), "ORRERY_URL=" + r.url, "ORRERY_TOKEN=" + token}
}

func (r *registry) orrery(args ...string) string {
	return run(r.b, r.laptop(), append([]string{built("orrery")}, args...)...)
}

func (r *registry) api() *wire.Client { return must(wire.NewClient(r.url, token, nil)) }

func (r *registry) database() *pgx.Conn {
	return pgtest.Connect(r.b, "postgres:///postgres?user=orrery&host="+url.QueryEscape(filepath.Join(r.dataDir, "postgres")))
}

// gitURL carries the token.
func (r *registry) gitURL(marketplace, plugin string) string {
	return strings.Replace(r.url, "://", "://anyone:"+token+"@", 1) + wire.GitPath(marketplace, plugin)
}

func (r *registry) get(path string, headers ...string) (string, http.Header) {
	return r.call(http.MethodGet, path, "", append(headers, bearer)...)
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// inTurns measures each side once a round, and returns their medians.
func inTurns(rounds int, sides ...func(round int) time.Duration) []time.Duration {
	all, medians := make([][]time.Duration, len(sides)), make([]time.Duration, len(sides))
	for round := range rounds {
		for i, side := range sides {
			all[i] = append(all[i], side(round))
		}
	}
	for i := range sides {
		medians[i] = median(all[i])
	}
	return medians
}

// timing makes a side of something to do.
func timing(do func(round int)) func(int) time.Duration {
	return func(round int) time.Duration { return timed(func() { do(round) }) }
}
