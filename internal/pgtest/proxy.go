package pgtest

import (
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy stands between a server and its database, on loopback, and fails as a network does.
type Proxy struct {
	// URL connects through it.
	URL string

	mu       sync.Mutex
	conns    map[net.Conn]bool
	refusing bool
	// flowing is write-locked during a stall.
	flowing sync.RWMutex
}

// NewProxy passes connections on to the database at a URL, until the test ends.
func NewProxy(t testing.TB, database string) *Proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(database)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	through := url.URL{Scheme: "postgres", User: url.User(config.User), Host: listener.Addr().String(), Path: config.Database, RawQuery: "sslmode=disable"}
	p := &Proxy{URL: through.String(), conns: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		p.Refuse(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go p.serve(near, config)
		}
	}()
	return p
}

func (p *Proxy) serve(near net.Conn, config *pgconn.Config) {
	defer near.Close()
	far, err := net.Dial(pgconn.NetworkAddress(config.Host, config.Port)) //nolint:noctx // a local socket
	if err != nil {
		return
	}
	defer far.Close()
	p.mu.Lock()
	refusing := p.refusing
	p.conns[near] = true
	p.mu.Unlock()
	if !refusing {
		go p.pass(far, near)
		p.pass(near, far)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, near)
}

func (p *Proxy) pass(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		p.flowing.RLock()
		p.flowing.RUnlock() //nolint:staticcheck // only to wait out a stall
		if _, failure := to.Write(buffer[:n]); err != nil || failure != nil {
			return
		}
	}
}

// Cut closes every connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		_ = conn.Close()
	}
}

// Refuse cuts every connection, and says whether new ones are closed too.
func (p *Proxy) Refuse(refusing bool) {
	p.mu.Lock()
	p.refusing = refusing
	p.mu.Unlock()
	p.Cut()
}

// Stall passes nothing on, not even the closing of a connection, until resume is called.
func (p *Proxy) Stall() (resume func()) {
	p.flowing.Lock()
	return sync.OnceFunc(p.flowing.Unlock)
}
