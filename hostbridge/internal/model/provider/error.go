package provider

import (
	"errors"
	"time"
)

// ErrorKind says what a caller can do about a failed attempt.
type ErrorKind string

// The kinds of failure.
const (
	RateLimited ErrorKind = "rate_limited"    // wait, then try again
	Transient   ErrorKind = "unavailable"     // a 5xx, a broken connection or a cut stream: try again
	Stalled     ErrorKind = "stalled"         // nothing arrived for too long
	Quota       ErrorKind = "quota_exhausted" // no retry helps until the user acts
	Auth        ErrorKind = "auth_failed"
	NotFound    ErrorKind = "model_not_found"
	Overflow    ErrorKind = "context_overflow"
	Invalid     ErrorKind = "invalid_request"
	CutOff      ErrorKind = "cut_off" // the reply reached MaxTokens
	Refused     ErrorKind = "refused"
	Cancelled   ErrorKind = "cancelled" // the caller's context ended; the error wraps its cause
)

// ErrNoTools is the cause of the failure that Request.NeedsTools asks for.
var ErrNoTools = errors.New("the model does not take tools")

// Error is a failed attempt. Message never holds a key.
type Error struct {
	Kind       ErrorKind
	Message    string
	Status     int
	RetryAfter time.Duration
	// Usage is what the provider said that the attempt cost.
	Usage Usage
	// Accepted says that the provider began work on the request, and so may bill it.
	Accepted bool
	// Unseen says that it may also bill output that neither arrived nor is in Usage, such as hidden reasoning.
	Unseen bool
	// Dropped says that the connection broke at once, before any of a reply, so a bill is unlikely.
	Dropped bool
	// Empty says that the model did reply, with nothing.
	Empty bool
	// Unreachable says that no model's server was found at the provider's address.
	Unreachable bool

	cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }
