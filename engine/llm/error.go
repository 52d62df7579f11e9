package llm

import (
	"time"

	"sluice/engine/event"
)

// An Error is any failure of a model request.
type Error struct {
	Code Code
	// Message is for the user: the provider's words and, if the failure is
	// permanent, what to do about it. It never holds the key.
	Message string
	// Advice is the end of Message that says what to do, if any.
	Advice string
	// Status is the HTTP status, or 0.
	Status int
	// Retryable says whether the same request may succeed later, and
	// RetryAfter how long the provider asked to be left alone.
	Retryable  bool
	RetryAfter time.Duration
	// Window and Tokens are the context size and the request's size, where an Overflow states them.
	Window, Tokens int
	// Usage is the provider's count for an EmptyResponse, which is paid for like any reply.
	Usage *event.Usage
	// Try lists the changes to the request that the provider's words point to, in the form of [Endpoint.Changes].
	Try string
	// Unexplained marks a refusal whose words point to no cause. It may be an overflow in words that are not known,
	// and its Try is a guess.
	Unexplained bool
}

func (e *Error) Error() string { return e.Message }

// A Code classes an [Error].
type Code string

// The codes.
const (
	Authentication Code = "authentication"
	Quota          Code = "quota"
	RateLimit      Code = "rate_limit"
	Overloaded     Code = "overloaded"
	Overflow       Code = "context_window_exceeded"
	EmptyResponse  Code = "empty_response"
	Malformed      Code = "malformed"
	Timeout        Code = "timeout"
	Transport      Code = "transport"
	// Rejected is any other request that the provider will not take as it is.
	Rejected Code = "rejected"
)
