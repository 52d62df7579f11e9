// Package jsonrpc carries JSON-RPC 2.0, one message a line. sourcegraph/jsonrpc2
// decodes, routes and encodes the messages. Two things go round it:
//
//   - The stream of updates. It leaves in batches through [Conn.Write], since the
//     library spends microseconds on each message, and its params arrive as they
//     were written, since the library would reorder a tool's arguments.
//   - Params too large to copy: those of a long line, which the library would hold
//     at ten times their size, and an ask's, which can be a whole file that it
//     would encode four times.
//
// Three goroutines keep a slow peer from holding up a cancel. One reads, and
// routes responses to their calls. The owner's takes requests from
// [Conn.Requests] in arrival order, so a cancel never overtakes its prompt.
// A third writes what was left for [Conn.Later], so the owner never waits on output.
package jsonrpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// backlog is how many requests, and how many answers, may wait before reading pauses.
const backlog = 2048

// ErrHungUp is the error of a call that the peer can no longer answer.
var ErrHungUp = errors.New("the editor has disconnected")

// A Conn is one end of a connection.
type Conn struct {
	rpc      *jsonrpc2.Conn
	requests chan *Request
	outbox   chan func()

	open, connected context.Context // the second ends when no response can come
	close, hangUp   context.CancelFunc

	sending     sync.Mutex // held while jsonrpc2 writes a message
	largeParams appender   // that message's, for the stream to add
	lastID      uint64     // ids start at 1, since jsonrpc2 reads a null id as 0

	writing sync.Mutex
	out     io.Writer
	broken  chan struct{} // a write has failed
}

// New starts reading from in. The reading ends with in, and the rest with [Conn.Close].
func New(in io.Reader, out io.Writer) *Conn {
	c := &Conn{requests: make(chan *Request, backlog), outbox: make(chan func(), backlog), out: out, broken: make(chan struct{})}
	c.open, c.close = context.WithCancel(context.Background())
	c.connected, c.hangUp = context.WithCancel(c.open)
	// The library's only complaint is of a late answer to a withdrawn call, which is expected.
	quiet := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	s := &stream{conn: c, in: bufio.NewReaderSize(in, 32<<10)}
	c.rpc = jsonrpc2.NewConn(context.Background(), s, s, quiet)
	go func() {
		for {
			select {
			case send := <-c.outbox:
				send()
			case <-c.open.Done():
				return
			}
		}
	}()
	return c
}

// Requests gives the peer's requests and notifications, and is closed at the end of input.
func (c *Conn) Requests() <-chan *Request { return c.requests }

// Broken is closed once a write has failed. Later writes are dropped.
func (c *Conn) Broken() <-chan struct{} { return c.broken }

// HangUp fails the calls that await an answer, and all later ones.
func (c *Conn) HangUp() { c.hangUp() }

// Close drops whatever has not been written.
func (c *Conn) Close() {
	c.close()
	_ = c.rpc.Close() // its only error is that it was closed already
}

// Write writes whole lines, and blocks while the peer is not reading.
func (c *Conn) Write(lines []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.out == nil {
		return
	}
	if _, err := c.out.Write(lines); err != nil {
		c.out = nil
		c.hangUp()
		close(c.broken)
	}
}

// Later runs send on the writing goroutine, after all that was left for it before.
func (c *Conn) Later(send func()) {
	select {
	case c.outbox <- send:
	case <-c.open.Done():
	}
}

// Notify writes a notification.
func (c *Conn) Notify(method string, params any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.rpc.Notify(context.Background(), method, params)
}

// A Call is a request of ours that has been written.
type Call struct {
	ID     uint64
	conn   *Conn
	waiter jsonrpc2.Waiter
}

// An appender is params that encode themselves.
type appender interface{ AppendJSON([]byte) []byte }

// Send writes a request. Params that have a method AppendJSON([]byte) []byte are encoded by it.
func (c *Conn) Send(method string, params any) (*Call, error) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if large, ok := params.(appender); ok {
		c.largeParams, params = large, nil
		defer func() { c.largeParams = nil }()
	}
	c.lastID++
	waiter, err := c.rpc.DispatchCall(context.Background(), method, params, jsonrpc2.PickID(jsonrpc2.ID{Num: c.lastID}))
	return &Call{c.lastID, c, waiter}, err
}

// Wait decodes the call's result. The peer's refusal is an [*Error].
func (call *Call) Wait(ctx context.Context, result any) error {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(call.conn.connected, func() { stop(ErrHungUp) })()
	err := call.waiter.Wait(waiting, result)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &Error{Code: refusal.Code, Message: refusal.Message}
	}
	if errors.Is(err, context.Canceled) {
		return context.Cause(waiting)
	}
	return err
}

// Call sends a request and waits for its result. It returns when the context
// ends, even if the peer has stopped reading; the request may then still be sent.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var raw json.RawMessage
	done := make(chan error, 1)
	go func() {
		call, err := c.Send(method, params)
		if err == nil {
			err = call.Wait(ctx, &raw)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.connected.Done():
		return ErrHungUp
	case err := <-done:
		if err != nil || result == nil {
			return err
		}
	}
	if err := json.Unmarshal(raw, result); err != nil {
		return fmt.Errorf("the answer to %s: %w", method, err)
	}
	return nil
}
