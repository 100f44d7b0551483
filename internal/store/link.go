package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errDown = errors.New("the database is down")

// link is the pool's way to the database. While that is down it fails at once, so that no request waits on it.
type link struct {
	mu    sync.Mutex
	down  bool
	conns map[*linkedConn]bool
}

type linkedConn struct {
	net.Conn
	link *link
}

// lostError marks a network's error as the database's, where it could be taken for a client's or a source's.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

func (c *linkedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, lost(err)
}

func (c *linkedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, lost(err)
}

// lost leaves a missed deadline as it is, since that is how pgx interrupts a read.
func lost(err error) error {
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return lostError{err}
}

func (c *linkedConn) Close() error {
	c.link.mu.Lock()
	delete(c.link.conns, c)
	c.link.mu.Unlock()
	return c.Conn.Close()
}

var dialer = net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3}}

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	l.mu.Lock()
	down := l.down
	if l.mu.Unlock(); down {
		return nil, errDown
	}
	raw, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	conn := &linkedConn{raw, l}
	l.conns[conn] = true
	return conn, nil
}

// cut ends every query that waits, and reports whether the link was up.
func (l *link) cut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.conns {
		_ = conn.Conn.Close() // its user gets the error
	}
	was := l.down
	l.down = true
	return !was
}

// restore reports whether the link was down.
func (l *link) restore() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	was := l.down
	l.down = false
	return was
}

// limitSessions has Postgres free the locks of a replica that has vanished or frozen, and names its connections for takeover.
func limitSessions(config *pgx.ConnConfig) {
	config.RuntimeParams["application_name"] = "orrery " + strings.ToLower(rand.Text()[:12])
	for name, value := range map[string]string{
		"tcp_keepalives_idle": "15", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3", "idle_in_transaction_session_timeout": "40s",
	} {
		if _, given := config.RuntimeParams[name]; !given {
			config.RuntimeParams[name] = value
		}
	}
}

// isCutOff tells a database that is away from one that only refuses more connections, where those that are open still work.
func isCutOff(err error) bool {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return !answered || strings.HasPrefix(refusal.Code, "57P")
}

// IsUnavailable reports whether an error only means that the database cannot be used just now.
func IsUnavailable(err error) bool {
	if refusal, answered := errors.AsType[*pgconn.PgError](err); answered {
		// A lost connection, too little of something, a shutdown, or a standby that has yet to be promoted.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "53") || strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "25006"
	}
	_, isLost := errors.AsType[lostError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	return isLost || unreachable || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
