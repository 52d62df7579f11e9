// Package stream runs a streaming request: it sends it, cuts the response into
// events, has a dialect's decoder read them, and yields the reply's chunks.
package stream

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
	"sluice/engine/llm/internal/reply"
	"sluice/engine/llm/internal/transport"
)

// usageWait is how long usage and the closing event may take, once a reply has stopped.
const usageWait = 2 * time.Second

// NewDecoder makes a dialect's decoder for one response.
type NewDecoder func(llm.Endpoint, *reply.Reply) Decoder

// A Decoder writes one response to a [reply.Reply], which also takes its errors.
type Decoder interface {
	// Event reads one JSON object: an event, or the whole response of a server
	// that does not stream. The value is good only until Event returns.
	Event(name string, v *fastjson.Value)
	// End follows the last event, and says whether that was [DONE] or a whole response.
	End(done bool)
}

// A Source is a response body; [transport.Body] describes the methods.
type Source interface {
	io.Reader
	Expire(time.Duration)
	Drain()
}

// Bearer returns the header in which most APIs take a key, if there is one.
func Bearer(key string) http.Header {
	if key == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// Run implements [llm.Dialect.Stream]: it posts payload to path, under the base URL.
func Run(ctx context.Context, e llm.Endpoint, path string, header transport.Header, payload []byte, decoder NewDecoder) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		body, err := transport.Send(ctx, e, path, header, payload)
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		defer body.Close()
		e.Key = body.Key()
		Decode(ctx, e, body, decoder)(yield)
	}
}

// Decode yields the reply that source holds.
func Decode(ctx context.Context, e llm.Endpoint, source Source, decoder NewDecoder) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		wanted := true
		out := reply.New(func(chunk llm.Chunk) bool {
			if ctx.Err() != nil { // events that are already buffered must not outlast a cancel
				return false
			}
			wanted = yield(chunk, nil)
			return wanted
		})
		r := reader{out: out, decoder: decoder(e, out), key: e.Key}
		r.read(source)
		finish, err := out.Finish()
		if out.Over && wanted {
			source.Drain()
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			finish = llm.Chunk{}
		}
		if wanted {
			yield(finish, err)
		}
	}
}

// A reader feeds a decoder, and deals with what is the same in every dialect.
type reader struct {
	out     *reply.Reply
	decoder Decoder
	key     string
	parser  fastjson.Parser
	done    bool // [DONE] has come, or the whole response
}

func (r *reader) read(source Source) {
	err := events(source, func(name string, data []byte) bool {
		r.event(name, data)
		if r.out.Reason != "" {
			source.Expire(usageWait)
		}
		return r.wantsMore()
	})
	// Once the provider has said why it stopped, a broken connection costs only the usage.
	if err != nil && r.out.Reason == "" {
		r.out.Fail(err)
	}
	r.decoder.End(r.done)
}

func (r *reader) wantsMore() bool { return !r.done && !r.out.Over && r.out.Err() == nil }

func (r *reader) event(name string, data []byte) {
	data = reply.KeepHalves(bytes.TrimSpace(data))
	if err := checkShape(data); err != nil {
		r.out.Fail(failure.Temporary(llm.Malformed, "The provider sent an event in which "+err.Error()+"."))
		return
	}
	v, err := r.parser.ParseBytes(data)
	switch {
	case err == nil && !isError(name, v):
		r.value(name, v, data)
	case err == nil, name == "error":
		r.out.Fail(failure.InStream(data, r.key))
	case string(data) == "[DONE]":
		r.done = true
	case isKeepAlive(name), isKeepAlive(string(data)), len(data) == 0:
	case bytes.IndexByte(data, '\n') > 0:
		// The server leaves out the blank line between events.
		for line := range bytes.Lines(data) {
			if r.wantsMore() {
				r.event("", line)
			}
		}
	default:
		r.out.Fail(failure.Temporary(llm.Malformed, "The provider sent something that is not JSON: "+failure.Quote(string(data), r.key)))
	}
}

func (r *reader) value(name string, v *fastjson.Value, data []byte) {
	if v.Type() == fastjson.TypeObject {
		r.decoder.Event(name, v)
	}
	if name == wholeBody {
		r.done = true
		if !r.out.Over && !v.Exists("choices") { // no dialect's reply: some gateways answer 200 to everything
			r.out.Fail(failure.InStream(data, r.key))
		}
	}
}

// isError knows an error by any of its marks. Some servers put an empty one in every event.
func isError(name string, v *fastjson.Value) bool {
	if name == "error" || string(v.GetStringBytes("type")) == "error" || string(v.GetStringBytes("object")) == "error" {
		return true
	}
	report := v.Get("error")
	return report != nil && (len(report.GetStringBytes()) > 0 || report.GetObject() != nil && report.GetObject().Len() > 0)
}

func isKeepAlive(text string) bool {
	return text == "ping" || text == "keepalive" || text == "keep-alive" || text == "heartbeat" || strings.HasPrefix(text, ":")
}
