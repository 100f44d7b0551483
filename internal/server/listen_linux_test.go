package server

import (
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"time"
)

func TestAStalledDownloadIsDroppedAndASlowOneIsNot(t *testing.T) {
	t.Parallel()
	listener, err := (&net.ListenConfig{Control: dropStalled(3 * time.Second)}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	download := func() (net.Conn, <-chan error) {
		client, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = client.Close() })
		served, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		sent := make(chan error, 1)
		go func() {
			defer served.Close()
			_, err := served.Write(make([]byte, 64<<20))
			sent <- err
		}()
		return client, sent
	}
	slow, slowSent := download()
	_, stalledSent := download()
	for range 64 { // for longer than the patience
		if _, err := io.CopyN(io.Discard, slow, 1<<20); err != nil {
			t.Fatalf("the slow download was cut: %v", err)
		}
		time.Sleep(75 * time.Millisecond)
	}
	if err := <-slowSent; err != nil {
		t.Errorf("the slow download: %v", err)
	}
	select {
	case err := <-stalledSent:
		if !errors.Is(err, syscall.ETIMEDOUT) {
			t.Errorf("the stalled download: %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("the stalled download is still open")
	}
}
