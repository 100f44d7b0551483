package signing

import "fmt"

// Succession is a key, with the word of the key before it. The first has no signature.
type Succession struct {
	Key string `json:"key"`
	// Signature is over the key's minisign.pub.
	Signature string `json:"signature,omitempty"`
}

func successorClaim(next PublicKey) Claim { return Claim(fmt.Sprint("orrery key successor=", next)) }

// Vouch has each of the generations, oldest first, vouch for the next.
func Vouch(generations []*PrivateKey) []Succession {
	chain := make([]Succession, len(generations))
	for i, generation := range generations {
		next := generation.Public()
		if chain[i].Key = next.String(); i > 0 {
			chain[i].Signature = string(generations[i-1].Sign(DigestOf(next.File()), successorClaim(next)))
		}
	}
	return chain
}

// Follow returns the last key that k vouches for, by however many steps, or k itself. It never leads to an earlier one.
func (k PublicKey) Follow(chain []Succession) PublicKey {
	for _, link := range chain {
		if next, err := ParsePublicKey(link.Key); err == nil && k.Verify(DigestOf(next.File()), []byte(link.Signature), successorClaim(next)) == nil {
			k = next
		}
	}
	return k
}
