package wire

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Topic is a kind of notice.
type Topic string

// The topics. Every receiver takes TopicTest.
const (
	TopicHeld    Topic = "held"
	TopicRelease Topic = "release"
	TopicRevoked Topic = "revoked"
	TopicFailing Topic = "failing"
	TopicTest    Topic = "test"
)

// Topics are those that a receiver can ask for.
var Topics = []Topic{TopicHeld, TopicRelease, TopicRevoked, TopicFailing}

// Notice is the body of an outgoing webhook in the json form. One change makes one notice for each topic.
type Notice struct {
	Topic       Topic     `json:"topic"`
	Marketplace string    `json:"marketplace"`
	At          time.Time `json:"at"`
	// Message says why a mirror fails.
	Message string `json:"message,omitempty"`
	// Total counts the releases, of which Releases has the first hundred.
	Total    int             `json:"total,omitempty"`
	Releases []NoticeRelease `json:"releases,omitempty"`
	URL      string          `json:"url,omitempty"`
}

// NoticeRelease is a release in a notice.
type NoticeRelease struct {
	Plugin      string `json:"plugin"`
	Version     string `json:"version"`
	Fingerprint string `json:"fingerprint"`
	// Reason is why it is held or revoked.
	Reason string `json:"reason,omitempty"`
	URL    string `json:"url,omitempty"`
}

// NewReceiver asks for notices.
type NewReceiver struct {
	URL         string  `json:"url" maxLength:"2000" doc:"Stored encrypted, since it may itself be a secret."`
	Marketplace string  `json:"marketplace,omitempty" doc:"By default every one, which needs an admin of the whole registry."`
	Format      string  `json:"format,omitempty" enum:"json,slack" doc:"By default, json."`
	Topics      []Topic `json:"topics,omitempty" enum:"held,release,revoked,failing" doc:"By default, all."`
}

// Receiver is somewhere that notices go.
type Receiver struct {
	ID          int64      `json:"id"`
	Host        string     `json:"host" doc:"All that is shown of its URL."`
	Marketplace string     `json:"marketplace,omitempty"`
	Format      string     `json:"format"`
	Topics      []Topic    `json:"topics"`
	TriedAt     *time.Time `json:"triedAt,omitempty"`
	Failure     string     `json:"failure,omitempty" doc:"Why the last attempt failed, if it did."`
	Secret      string     `json:"secret,omitempty" doc:"Signs each notice, as Standard Webhooks does. Given once, when the receiver is added."`
}

// Receivers is all that the caller administers.
type Receivers struct {
	Receivers []Receiver `json:"receivers"`
}

// Receivers lists where notices go.
func (c *Client) Receivers(ctx context.Context) (*Receivers, error) {
	return call[Receivers](ctx, c, http.MethodGet, "/receivers", nil)
}

// AddReceiver adds a receiver, and sends it a test notice.
func (c *Client) AddReceiver(ctx context.Context, receiver NewReceiver) (*Receiver, error) {
	return call[Receiver](ctx, c, http.MethodPost, "/receivers", receiver)
}

// RemoveReceiver removes one, with the notices that it has not yet taken.
func (c *Client) RemoveReceiver(ctx context.Context, id int64) error {
	return c.remove(ctx, fmt.Sprint("/receivers/", id))
}
