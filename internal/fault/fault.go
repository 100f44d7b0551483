// Package fault has the few kinds of error that are the caller's doing, and that the API turns into statuses.
package fault

import "fmt"

// Kind is a kind of fault. errors.Is matches an error to its Kind.
type Kind string

// The kinds.
const (
	Invalid         Kind = "invalid"
	Unauthenticated Kind = "unauthenticated"
	Forbidden       Kind = "forbidden"
	NotFound        Kind = "not found"
	Gone            Kind = "gone"
	Conflict        Kind = "conflict"
	TooMany         Kind = "too many"
	Unavailable     Kind = "unavailable"
	TooLarge        Kind = "too large"
)

func (k Kind) Error() string { return string(k) }

// Errorf makes an error of this kind, with a message for the caller.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{k, fmt.Sprintf(format, args...)}
}

// Error is a fault whose message is safe to show to whoever caused it.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }
