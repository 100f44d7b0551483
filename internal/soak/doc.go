// Package soak runs two real replicas under mixed load while it breaks things, and then checks that nothing was lost.
// Its test needs the build tag soak, and small disks to fill: run `make soak`.
package soak
