//go:build !linux

package server

import (
	"syscall"
	"time"
)

// dropStalled leaves a stalled download to the system's own time-outs, or a proxy's.
func dropStalled(time.Duration) func(string, string, syscall.RawConn) error { return nil }
