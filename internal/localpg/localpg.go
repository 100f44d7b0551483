// Package localpg runs a private Postgres, from the installed programs, as a child on a Unix socket.
//
// It initialises only a folder that is absent or empty, and never removes data.
package localpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser  = "orrery"
	socketName = ".s.PGSQL.5432"
	// maxSocketDir keeps the socket's path within the 104 bytes that every Unix allows.
	maxSocketDir = 88
	// Recovery after a crash can take this long.
	startTimeout = 5 * time.Minute
)

// Options say where and how to run.
type Options struct {
	// Dir holds the data and the socket. The caller makes sure that no other Server uses it.
	Dir string
	// Programs is the folder with initdb and postgres. If empty, they are looked for.
	Programs string
	// Disposable turns off what makes data survive a power cut. It is for tests.
	Disposable bool
	Log        *slog.Logger
}

// Server is a running Postgres.
type Server struct {
	programs string
	options  Options
	folder   *os.File
	process  *os.Process
	exited   chan struct{}
	// exit is set once exited is closed.
	exit error
}

// Start returns once Postgres accepts connections.
func Start(ctx context.Context, options Options) (*Server, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	major, err := dataVersion(dir)
	if err != nil {
		return nil, err
	}
	programs, err := findPrograms(ctx, options.Programs, major)
	if err != nil {
		return nil, err
	}
	if major == 0 {
		options.Log.Info("creating the database", "dir", dir)
		if err := initialise(ctx, programs, dir, !options.Disposable); err != nil {
			return nil, err
		}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{programs: programs, options: options, folder: folder}
	if err := s.Restart(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Restart starts a Postgres that has exited again, at the same URLs. No other method may be called meanwhile.
func (s *Server) Restart(ctx context.Context) error {
	programs, options := s.programs, s.options
	waiting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// The socket asks for no password, so the folder's mode is what keeps others out.
	if err := errors.Join(claim(waiting, s.folder), s.folder.Chmod(0o700)); err != nil {
		return err
	}
	args := []string{"-k", pathForChild(s.folder), "-c", "listen_addresses=", "-c", "port=5432", "-c", "log_line_prefix=", "-c", "log_checkpoints=off"}
	if options.Disposable {
		args = append(args, "-F", "-c", "max_connections=300")
	}
	command, err := program(context.WithoutCancel(ctx), filepath.Join(programs, "postgres"), s.folder, args...)
	if err != nil {
		return err
	}
	started := make(chan error)
	s.exited, s.exit = make(chan struct{}), nil
	go s.supervise(command, started, options.Log)
	if err := <-started; err != nil {
		return fmt.Errorf("starting Postgres: %w", err)
	}
	return s.awaitReady(ctx)
}

func (s *Server) supervise(command *exec.Cmd, started chan<- error, log *slog.Logger) {
	// The signal for a parent's death comes when the starting thread ends, so that thread must last.
	runtime.LockOSThread()
	defer close(s.exited)
	said, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	s.process = command.Process
	if started <- err; err != nil {
		return
	}
	var lastComplaint string
	for lines := bufio.NewReader(said); err == nil; {
		var line string
		if line, err = lines.ReadString('\n'); strings.HasPrefix(line, "FATAL") || strings.HasPrefix(line, "PANIC") {
			// These are only what a connection is told while Postgres starts or stops.
			if !strings.Contains(line, "the database system is") && !strings.Contains(line, "due to administrator command") {
				lastComplaint = strings.TrimSpace(line)
				log.Warn("postgres", "said", lastComplaint)
			}
		}
	}
	if err := command.Wait(); err != nil {
		s.exit = fmt.Errorf("the embedded Postgres stopped: %w %s", err, lastComplaint)
	}
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, s.URL("postgres"))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-s.exited:
			return errors.New("the embedded Postgres did not start")
		case <-ctx.Done():
			return fmt.Errorf("waiting for the embedded Postgres: %w", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// URL connects to one of the server's databases. "postgres" always exists.
func (s *Server) URL(database string) string { return SocketURL(s.folder, database) }

// SocketURL connects to whichever Postgres runs on a folder, opened by its absolute name. It works while that stays open.
func SocketURL(folder *os.File, database string) string {
	dir := folder.Name()
	if len(dir) > maxSocketDir || strings.Contains(dir, ",") { // a comma separates hosts
		dir = shortPath(folder)
	}
	query := url.Values{"host": {dir}, "port": {"5432"}, "user": {superuser}, "sslmode": {"disable"}}
	return "postgres:///" + database + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// Exited is closed when Postgres has stopped, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Stop shuts Postgres down cleanly. If it had already failed, Stop says why.
func (s *Server) Stop() error {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGINT) // it may be gone already
		<-s.exited
	}
	return errors.Join(s.exit, s.folder.Close())
}
