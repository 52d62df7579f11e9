package stream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"sluice/engine/event/rawjson"
	"sluice/engine/llm"
	"sluice/engine/llm/internal/failure"
)

const (
	// maxEvent limits one event, or a response that is not streamed, in bytes.
	maxEvent = 16 << 20
	// slack allows for field names, comments and reading ahead.
	slack = 1 << 20
	// wholeBody is the name given to a response that is not streamed. No event can have it.
	wholeBody = "\n"
)

func tooLarge() error {
	return failure.Permanent(llm.Malformed, "The provider sent an event larger than 16 MiB. Ask for the work in smaller pieces.")
}

// checkShape refuses JSON that would cost the parser too much stack or memory.
func checkShape(data []byte) error {
	if len(data) <= 2*rawjson.MaxDepth { // too short to nest too deeply
		return nil
	}
	return rawjson.Check(data)
}

// events gives each event of body to yield, until that returns false. The first
// byte tells a stream from plain JSON, since servers mislabel both.
func events(body io.Reader, yield func(name string, data []byte) bool) error {
	in := bufio.NewReaderSize(body, 512)
	first, err := firstRune(in)
	switch {
	case errors.Is(err, io.EOF):
		return failure.Temporary(llm.EmptyResponse, "The provider's response was empty.")
	case err != nil:
		return err
	case first == '<':
		return failure.Permanent(llm.Malformed, "The provider answered with a web page. Check the base URL, which usually ends in /v1, and any proxy or sign-in page on the way.")
	case first == '{' || first == '[':
		data, err := ReadAll(in)
		if err == nil {
			yield(wholeBody, data)
		}
		return err
	}
	lines := &lineReader{in: in}
	decoder := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(lines)})
	for decoder.Next() {
		lines.pending = 0
		event := decoder.Event()
		if len(event.Data) > maxEvent+len("\n") {
			return tooLarge()
		}
		if !yield(event.Type, event.Data) {
			return nil
		}
	}
	return decoder.Err()
}

// ReadAll reads a response that is not streamed, up to the limit on an event.
func ReadAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxEvent+1))
	if len(data) > maxEvent {
		return nil, tooLarge()
	}
	return data, err
}

// firstRune skips white space and a byte-order mark, and peeks at what follows.
func firstRune(in *bufio.Reader) (rune, error) {
	for {
		switch r, _, err := in.ReadRune(); {
		case err != nil:
			return 0, err
		case r > ' ' && r != '\uFEFF':
			return r, in.UnreadRune()
		}
	}
}

// A lineReader makes up for three things in the SDK's decoder. That has no
// limit on an event, drops a last event that no blank line follows, and searches
// a line from its start after every read, which is quadratic for a long one.
type lineReader struct {
	in      io.Reader
	pending int // bytes read since the last event
	ended   bool
}

func (l *lineReader) Read(p []byte) (n int, err error) {
	for err == nil && n < len(p) {
		var more int
		more, err = l.in.Read(p[n:])
		n += more
		if l.pending += more; l.pending > maxEvent+slack {
			return 0, tooLarge()
		}
		if !l.ended && errors.Is(err, io.EOF) {
			l.in, l.ended, err = bytes.NewReader([]byte("\n\n")), true, nil
		}
		if bytes.IndexByte(p[n-more:n], '\n') >= 0 {
			break
		}
	}
	return n, err
}
