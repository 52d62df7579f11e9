package jsonrpc

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// longLine is the size past which a line's params are too large to copy.
const longLine = 64 << 10

var errNotJSON = errors.New("the line is not valid JSON")

// stream is the connection as jsonrpc2 sees it: its ObjectStream and its Handler.
// The stock streams close at the first bad line; this one answers it and reads on.
type stream struct {
	conn   *Conn
	in     *bufio.Reader
	params json.RawMessage // of the request just read, unless jsonrpc2 has them
}

func (s *stream) ReadObject(message any) error {
	for {
		s.params = json.RawMessage("null")
		line, err := ReadLine(s.in)
		if err != nil && !errors.Is(err, ErrLineTooLong) {
			s.conn.hangUp()
			close(s.conn.requests)
			<-s.conn.open.Done() // returning closes the connection, and requests are still owed answers
			return io.EOF
		}
		if err == nil {
			err = s.decode(line, message)
		}
		if err == nil || s.refuse(line, err, message) {
			return nil
		}
	}
}

func (s *stream) decode(line []byte, message any) error {
	if err := rawjson.Check(line); err != nil {
		return err
	}
	if !gjson.ValidBytes(line) {
		return errNotJSON
	}
	whole := gjson.ParseBytes(line)
	id, method := whole.Get("id"), whole.Get("method")
	switch _, err := strconv.ParseInt(id.Raw, 10, 64); {
	case whole.Get("jsonrpc").Str != "2.0":
		return errors.New(`a message is one JSON object with "jsonrpc":"2.0"; batches are not supported`)
	case err != nil && id.Exists() && id.Type != gjson.String:
		return errors.New("the id must be a string or a whole number") // jsonrpc2 would take null for no id
	case isResponse(whole):
	case method.Type != gjson.String:
		return errors.New("a message needs a method, as a string, or else a result or an error")
	case len(line) > longLine, method.Str == "session/update", method.Str == "session/event",
		hasOutcome(whole): // jsonrpc2 would refuse a request over a stray "result":null
		s.params, line = json.RawMessage(cmp.Or(whole.Get("params").Raw, "null")), []byte(whole.Get("{id,method}").Raw)
	}
	return unmarshal(line, message)
}

// unmarshal clears the message first, since a failed attempt leaves it half filled.
func unmarshal(line []byte, message any) error {
	reflect.ValueOf(message).Elem().SetZero()
	return json.Unmarshal(line, message)
}

func isResponse(m gjson.Result) bool { return !m.Get("method").Exists() && hasOutcome(m) }
func hasOutcome(m gjson.Result) bool { return m.Get("result").Exists() || m.Get("error").Exists() }

// refuse answers a bad line, whose id may be one that jsonrpc2 cannot hold. A bad response gets no
// answer: it becomes the failure of the call that awaits it, and refuse reports that message holds that.
func (s *stream) refuse(line []byte, cause error, message any) bool {
	refusal, head := Error{Code: InvalidRequest, Message: cause.Error()}, gjson.ParseBytes(line[:min(len(line), headSize)])
	if errors.Is(cause, errNotJSON) {
		refusal.Code, head = jsonrpc2.CodeParseError, gjson.Result{}
	}
	encoded, _ := json.Marshal(refusal) // a number and a string always encode
	answer := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", echoID(head.Get("id")), encoded)
	if isResponse(head) {
		return unmarshal(answer, message) == nil
	}
	s.conn.Later(func() { s.conn.Write(answer) })
	return false
}

// echoID gives a bad line's id as JSON text, or null if it is unfit to be sent back.
func echoID(id gjson.Result) string {
	scalar := id.Type == gjson.Number || id.Type == gjson.String
	if scalar && json.Valid([]byte(id.Raw)) && utf8.ValidString(id.Raw) {
		return id.Raw
	}
	return "null"
}

func (s *stream) Handle(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) {
	request := &Request{Method: r.Method, Params: *cmp.Or(r.Params, &s.params), id: r.ID, conn: s.conn}
	if !r.Notif {
		request.ID = idText(r.ID)
	}
	select {
	case s.conn.requests <- request:
	case <-s.conn.open.Done():
	}
}

// idText gives an id as the peer sent it. jsonrpc2 keeps numbers unsigned, and would answer -1 with 2⁶⁴-1.
func idText(id jsonrpc2.ID) string {
	if id.IsString {
		return string(rawjson.AppendString(nil, id.Str))
	}
	return strconv.FormatInt(int64(id.Num), 10)
}

func (s *stream) WriteObject(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if params := s.conn.largeParams; params != nil {
		line = append(params.AppendJSON(append(line[:len(line)-1], `,"params":`...)), '}')
	} else if response, ok := bytes.CutSuffix(line, []byte(`,"jsonrpc":"2.0"}`)); ok {
		// A response begins as the updates do, with the version, and its id gets its sign back.
		id := gjson.GetBytes(response, "id")
		text := idText(jsonrpc2.ID{Num: id.Uint(), Str: id.Str, IsString: id.Type == gjson.String})
		line = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s%s}`, text, response[id.Index+len(id.Raw):])
	}
	s.conn.Write(append(line, '\n'))
	return nil
}

func (*stream) Close() error { return nil }
