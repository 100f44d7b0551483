// Package build says which Orrery a program is.
package build

import "runtime/debug"

// stamped is set by `make dist`, which may have no repository for Go to read a version from.
var stamped string

// Version is a tag such as v1.2.0, or a version that names a commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		return info.Main.Version
	}
	return stamped
}
