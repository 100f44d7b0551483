package wire

import "orrery.internal/orrery/internal/signing"

// KeysPath is where a registry serves its Keys.
const KeysPath = "/minisign.json"

// Keys is every key that a registry has signed with, oldest first. The last is the one at KeyPath.
type Keys struct {
	Keys []signing.Succession `json:"keys"`
}
