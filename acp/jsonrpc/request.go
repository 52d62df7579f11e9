package jsonrpc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"

	"sluice/engine/event/rawjson"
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
	conn   *Conn
}

func newRequest(conn *Conn, r *jsonrpc2.Request) *Request {
	request := &Request{Method: r.Method, Params: conn.received, conn: conn}
	conn.received = nil
	switch {
	case r.Notif:
	case r.ID.IsString:
		request.ID = string(rawjson.AppendString(nil, r.ID.Str))
	default: // jsonrpc2 keeps ids unsigned, and would answer -1 with 2⁶⁴-1
		request.ID = strconv.FormatInt(int64(r.ID.Num), 10)
	}
	return request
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
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(result)
	}
	if err == nil {
		r.conn.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.ID, encoded))
		return
	}
	response, ok := errors.AsType[*Error](err)
	if !ok {
		response = &Error{Code: jsonrpc2.CodeInternalError, Message: err.Error()}
	}
	r.conn.Write(errorLine(r.ID, response))
}

func errorLine(id string, response *Error) []byte {
	line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":`, id, response.Code)
	line = rawjson.AppendString(line, response.Message)
	if response.Data != nil {
		line = append(append(line, `,"data":`...), response.Data...)
	}
	return append(line, "}}\n"...)
}
