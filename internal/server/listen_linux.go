package server

import (
	"cmp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// dropStalled has the kernel close a connection whose peer has taken nothing for a while. Unlike a deadline
// for the whole answer, that spares a download which is slow but moves.
func dropStalled(after time.Duration) func(string, string, syscall.RawConn) error {
	return func(_, _ string, socket syscall.RawConn) (err error) {
		reach := socket.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(after.Milliseconds()))
		})
		return cmp.Or(reach, err)
	}
}
