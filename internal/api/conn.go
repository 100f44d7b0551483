package api

import (
	"context"
	"net"
	"net/http"

	"orrery.internal/orrery/internal/cores"
)

// net/http sends an answer's first 4 KB on their own, and the rest in a second write. For a small
// tarball that is a fifth of the cost, so these connections can join the two.

// Listener makes connections that can. Its server needs ConnContext.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &joiningConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type connKey struct{}

// ConnContext lets handlers find their connection.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

type joiningConn struct {
	*net.TCPConn
	holdNext bool
	held     []byte
}

func (c *joiningConn) Write(p []byte) (int, error) {
	cores.Shared.Answered()
	switch {
	case c.holdNext && len(p) <= firstWrite:
		c.holdNext, c.held = false, append(c.held, p...)
		return len(p), nil
	case len(c.held) == 0:
		c.holdNext = false
		return c.TCPConn.Write(p)
	}
	both, held := net.Buffers{c.held, p}, len(c.held)
	c.held = c.held[:0]
	n, err := both.WriteTo(c.TCPConn)
	return max(int(n)-held, 0), err
}

const firstWrite = 4096

// writeJoined writes a whole body, and holds nothing back once it returns.
func writeJoined(w http.ResponseWriter, r *http.Request, content []byte) {
	if conn, ok := r.Context().Value(connKey{}).(*joiningConn); ok {
		conn.holdNext = true
		defer func() {
			if conn.holdNext = false; len(conn.held) > 0 {
				_, _ = conn.Write(nil)
			}
		}()
	}
	_, _ = w.Write(content) // no one is left to tell
}
