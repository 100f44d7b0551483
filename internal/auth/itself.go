package auth

import (
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Itself is the registry at its own chores, for which it may read every marketplace.
func Itself() *Caller {
	return &Caller{Actor: store.Operator, holder: &store.Holder{Scope: store.Scope{Role: wire.RoleReader}, Account: store.Account{Admin: true}}}
}
