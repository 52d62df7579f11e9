package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

const (
	defaultSilence = 5 * time.Minute
	// drainTime is how long the end of a response is worth waiting for, to keep its connection.
	drainTime = 50 * time.Millisecond
)

// A Body is a successful response. Its timer runs only while it waits for the
// provider, so a slow consumer is never taken for a silent server.
type Body struct {
	caller   context.Context
	request  context.Context // the caller's, also cancelled by the timer
	cancel   context.CancelFunc
	timer    *time.Timer
	silence  time.Duration
	deadline time.Time // zero until Expire
	response *http.Response

	host, key string
}

func newBody(ctx context.Context, e llm.Endpoint, host string) *Body {
	b := &Body{caller: ctx, silence: e.Silence, host: host, key: e.Key}
	if b.silence <= 0 {
		b.silence = defaultSilence
	}
	b.request, b.cancel = context.WithCancel(ctx)
	b.timer = time.AfterFunc(b.silence, b.cancel)
	return b
}

// Read implements [io.Reader].
func (b *Body) Read(p []byte) (int, error) {
	wait := b.silence
	if !b.deadline.IsZero() {
		if wait = min(wait, time.Until(b.deadline)); wait <= 0 {
			return 0, io.EOF
		}
	}
	b.timer.Reset(wait)
	n, err := b.response.Body.Read(p)
	b.timer.Stop()
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if interruption := b.interruption(); interruption != nil {
		return n, interruption
	}
	return n, failure.Temporary(llm.Transport, fmt.Sprintf("The connection to %s broke: %s.", b.host, failure.Quote(err.Error(), b.key)))
}

// Key returns the key that was sent, for leaving it out of messages.
func (b *Body) Key() string { return b.key }

// Expire stops the reading after d, however much the server goes on sending.
func (b *Body) Expire(d time.Duration) { b.deadline = time.Now().Add(d) }

// Drain reads what is left, briefly, so that the connection can serve the next request.
func (b *Body) Drain() {
	if b.response.ProtoMajor == 1 { // HTTP/2 closes a stream and keeps the connection
		b.Expire(drainTime)
		_, _ = io.Copy(io.Discard, b) // at worst the next request dials again
	}
}

// Close ends the request.
func (b *Body) Close() {
	b.timer.Stop()
	b.cancel()
	if b.response != nil {
		b.response.Body.Close()
	}
}

// interruption returns the error for a request that this side ended, or nil.
func (b *Body) interruption() error {
	if err := b.caller.Err(); err != nil || b.request.Err() == nil {
		return err
	}
	return failure.Temporary(llm.Timeout, fmt.Sprintf("%s sent nothing for %v.", b.host, b.silence))
}
