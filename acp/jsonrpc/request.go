package jsonrpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sourcegraph/jsonrpc2"
)

// The error codes of JSON-RPC itself that are for a method to give.
const (
	InvalidRequest = jsonrpc2.CodeInvalidRequest
	MethodNotFound = jsonrpc2.CodeMethodNotFound
	InvalidParams  = jsonrpc2.CodeInvalidParams
)

// An Error is an error response.
type Error struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error response with the given code.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// A Request is a request or a notification from the peer.
type Request struct {
	Method string
	// ID is the id as JSON text. A notification has none.
	ID     string
	Params json.RawMessage
	id     jsonrpc2.ID
	conn   *Conn
}

// Decode reads the params.
func (r *Request) Decode(params any) error {
	err := json.Unmarshal(r.Params, params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Errorf(InvalidParams, "%s: params.%s cannot be a JSON %s", r.Method, wrong.Field, wrong.Value)
	}
	if err != nil {
		return Errorf(InvalidParams, "%s: %v", r.Method, err)
	}
	return nil
}

// Reply writes the response now: err if there is one, else result.
// An error that is not an [*Error] is an internal one.
func (r *Request) Reply(result any, err error) {
	if r.ID == "" {
		return
	}
	response := &jsonrpc2.Response{ID: r.id}
	if err == nil {
		err = response.SetResult(result)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		response.Error = &jsonrpc2.Error{Code: refusal.Code, Message: refusal.Message}
		if refusal.Data != nil {
			response.Error.Data = &refusal.Data
		}
	} else if err != nil {
		response.Error = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: err.Error()}
	}
	r.conn.sending.Lock()
	defer r.conn.sending.Unlock()
	_ = r.conn.rpc.SendResponse(context.Background(), response) // on a closed connection nobody awaits it
}
