package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// The SDK's decoding rounds large numbers, forgets the order of a form's fields, and fails a whole
// result for one block that it does not know. It offers no way around that, so before it sees
// such a message, the message's own text is put in its _meta, and sluice reads that instead.

const verbatimKey = "sluice/verbatim"

// verbatim returns a result or a request as the server wrote it.
func verbatim(meta sdk.Meta) gjson.Result {
	text, _ := meta[verbatimKey].(string)
	return gjson.Parse(text)
}

// keepVerbatim prepares a message for [verbatim], and reports whether that changed it.
func keepVerbatim(message jsonrpc.Message) (changed bool) {
	switch m := message.(type) {
	case *jsonrpc.Response:
		m.Result, changed = withText(m.Result)
	case *jsonrpc.Request:
		m.Params, changed = withText(m.Params)
	}
	return changed
}

func withText(object json.RawMessage) (json.RawMessage, bool) {
	rest, wanted := []byte("{"), false
	for key, value := range gjson.ParseBytes(object).ForEach {
		switch key.Str {
		case "_meta":
		case "content", "structuredContent", "contents", "messages": // the SDK has no use for these
			wanted = true
		case "tools", "prompts", "requestedSchema", "isError":
			wanted = true
			fallthrough
		default:
			rest = append(append(append(append(rest, key.Raw...), ':'), value.Raw...), ',')
		}
	}
	if !wanted {
		return object, false
	}
	return append(rawjson.AppendString(append(rest, `"_meta":{"`+verbatimKey+`":`...), string(object)), "}}"...), true
}

// reencode is [keepVerbatim] for a message's text. What is no message is left for the SDK to judge.
func reencode(text []byte) []byte {
	if message, err := jsonrpc.DecodeMessage(text); err == nil && keepVerbatim(message) {
		if encoded, err := jsonrpc.EncodeMessage(message); err == nil {
			return encoded
		}
	}
	return text
}

// A messageReader reads an HTTP body one message at a time.
type messageReader struct {
	next    func() ([]byte, error)
	pending []byte
	err     error
}

func (r *messageReader) Read(p []byte) (int, error) {
	for len(r.pending) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.pending, r.err = r.next()
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// oneMessage reads a body that is a single message.
func oneMessage(body io.Reader) io.Reader {
	return &messageReader{next: func() ([]byte, error) {
		text, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
		switch {
		case err != nil:
			return nil, err
		case len(text) > maxMessage:
			return nil, errTooLarge
		}
		return reencode(text), io.EOF
	}}
}

// eventMessages reads a stream of server-sent events, each of which may hold a message.
func eventMessages(body io.Reader) io.Reader {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessage)
	return &messageReader{next: func() ([]byte, error) {
		var fields, data []byte
		more := lines.Scan()
		for ; more && len(lines.Bytes()) > 0; more = lines.Scan() {
			if value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
				data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			} else if lines.Bytes()[0] != ':' {
				fields = append(append(fields, lines.Bytes()...), '\n')
			}
			if len(fields)+len(data) > maxMessage {
				return nil, errTooLarge
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return nil, errTooLarge
		}
		for line := range bytes.Lines(reencode(data)) {
			fields = append(append(append(fields, "data: "...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
		}
		if !more {
			return fields, cmp.Or(lines.Err(), io.EOF)
		}
		return append(fields, '\n'), nil
	}}
}
