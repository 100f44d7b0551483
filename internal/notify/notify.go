// Package notify sends notices to webhooks.
package notify

// Service keeps the receivers.
type Service struct{}
