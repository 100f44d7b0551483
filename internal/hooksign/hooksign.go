// Package hooksign signs a webhook as Standard Webhooks does, for those that are sent and those that are checked.
package hooksign

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"strings"
)

// The headers. The time is in seconds since 1970.
const (
	IDHeader        = "Webhook-Id"
	TimeHeader      = "Webhook-Timestamp"
	SignatureHeader = "Webhook-Signature"
)

const secretPrefix = "whsec_"

// NewSecret makes a secret.
func NewSecret() string {
	var key [32]byte
	_, _ = rand.Read(key[:]) // it never fails
	return secretPrefix + base64.StdEncoding.EncodeToString(key[:])
}

// New starts a signature with a secret from NewSecret. Write the body to it.
func New(secret, id, time string) hash.Hash {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + time + "."))
	return mac
}

// Signature is the header's value.
func Signature(mac hash.Hash) string { return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)) }
