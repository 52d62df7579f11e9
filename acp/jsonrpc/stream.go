package jsonrpc

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// stream is the connection as jsonrpc2 sees it. The stock streams close at the
// first bad line; this one answers the line, and passes on only good ones.
type stream struct {
	conn *Conn
	in   *bufio.Reader
}

func (s stream) ReadObject(message any) error {
	for {
		line, err := ReadLine(s.in)
		if err != nil && !errors.Is(err, ErrLineTooLong) {
			// Returning would close the connection, and requests are still owed answers.
			s.conn.endInput()
			<-s.conn.closed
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

var errNotJSON = errors.New("the line is not valid JSON")

func (s stream) decode(line []byte, message any) error {
	if err := rawjson.Check(line); err != nil {
		return err
	}
	if !gjson.ValidBytes(line) {
		return errNotJSON
	}
	whole := gjson.ParseBytes(line)
	if whole.Get("jsonrpc").Str != "2.0" {
		return errors.New(`a message is one JSON object with "jsonrpc":"2.0"; batches are not supported`)
	}
	id := whole.Get("id")
	if _, err := strconv.ParseInt(id.Raw, 10, 64); err != nil && id.Exists() && id.Type != gjson.String {
		return errors.New("the id must be a string or a whole number") // jsonrpc2 would take null for 0, or for no id
	}
	if whole.Get("method").Type != gjson.String && !isResponse(whole) {
		return errors.New("a message needs a method, as a string, or else a result or an error")
	}
	if isResponse(whole) {
		return json.Unmarshal(line, message)
	}
	// jsonrpc2 routes by the envelope. It would decode the params and encode them
	// again, at ten times a long line's size in memory, so they go round it.
	s.conn.received = json.RawMessage(cmp.Or(whole.Get("params").Raw, "null"))
	envelope := `{"method":` + whole.Get("method").Raw
	if id.Exists() {
		envelope += `,"id":` + id.Raw
	}
	return json.Unmarshal([]byte(envelope+"}"), message)
}

func isResponse(message gjson.Result) bool {
	return !message.Get("method").Exists() && (message.Get("result").Exists() || message.Get("error").Exists())
}

// refuse answers a bad line. A bad response gets no answer: it is made into the
// failure of the call that awaits it, and refuse reports that message holds that.
func (s stream) refuse(line []byte, cause error, message any) bool {
	reflect.ValueOf(message).Elem().SetZero() // a failed decode leaves it half filled
	if errors.Is(cause, errNotJSON) {
		s.conn.later(errorLine("null", &Error{Code: jsonrpc2.CodeParseError, Message: cause.Error()}))
		return false
	}
	head := gjson.ParseBytes(line[:min(len(line), headSize)])
	id := echoID(head.Get("id"))
	answer := errorLine(id, &Error{Code: InvalidRequest, Message: cause.Error()})
	if !isResponse(head) {
		s.conn.later(answer)
		return false
	}
	if id != "null" && json.Unmarshal(answer, message) == nil {
		return true
	}
	reflect.ValueOf(message).Elem().SetZero()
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

func (s stream) WriteObject(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if params := s.conn.params; params != nil {
		line = append(params.AppendJSON(append(line[:len(line)-1], `,"params":`...)), '}')
	}
	s.conn.Write(append(line, '\n'))
	return nil
}

func (stream) Close() error { return nil }

var _ jsonrpc2.ObjectStream = stream{}
