package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"sluice/engine/event/rawjson"
)

// envelope is an event's JSON form, with the payload as P.
type envelope[P any] struct {
	SessionID string   `json:"sessionId"`
	Seq       int64    `json:"seq"`
	TurnID    string   `json:"turnId"`
	Type      Type     `json:"type"`
	Time      int64    `json:"time,omitempty"`
	Origin    []string `json:"origin,omitempty"`
	Ignorable bool     `json:"ignorable,omitempty"`
	Payload   P        `json:"payload"`
}

// MarshalJSON gives the event as one line, without the newline.
func (e Event) MarshalJSON() ([]byte, error) {
	out := envelope[any]{e.SessionID, e.Seq, e.TurnID, e.Payload.Type(), e.Time, e.Origin, false, e.Payload}
	if unknown, ok := e.Payload.(Unknown); ok {
		out.Ignorable, out.Payload = unknown.Ignorable, json.RawMessage(unknown.Raw)
	}
	return marshal(out)
}

// UnmarshalJSON reads an event. A type that this release lacks gives an [Unknown] payload.
func (e *Event) UnmarshalJSON(data []byte) error {
	// Counting brackets is far quicker than following them, and few events have many.
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > rawjson.MaxDepth {
		if err := rawjson.CheckDepth(data); err != nil {
			return err
		}
	}
	if e.unmarshalUsual(data) {
		return nil
	}
	return e.unmarshalAny(data)
}

func (e *Event) unmarshalAny(data []byte) error {
	in := envelope[json.RawMessage]{Payload: json.RawMessage("{}")}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Type == "" {
		return errors.New("the event has no type")
	}
	*e = Event{SessionID: in.SessionID, Seq: in.Seq, TurnID: in.TurnID, Origin: in.Origin, Time: in.Time}
	decoder, known := decoders[in.Type]
	if !known {
		e.Payload = Unknown{Name: in.Type, Ignorable: in.Ignorable, Raw: string(in.Payload)}
		return nil
	}
	var err error
	if e.Payload, err = decoder.decode(in.Payload); err != nil {
		return fmt.Errorf("the payload of %s: %w", in.Type, err)
	}
	return nil
}

// unmarshalUsual is a short cut for an envelope laid out as MarshalJSON does it,
// which spares the payload two of four passes. If it reports true, it has given
// what unmarshalAny would.
func (e *Event) unmarshalUsual(data []byte) bool {
	in := cursor{rest: data}
	usual := Event{SessionID: in.word(`{"sessionId":"`), Seq: in.number(`","seq":`), TurnID: in.word(`,"turnId":"`)}
	decoder, known := decoders[Type(in.word(`","type":"`))]
	usual.Time = in.number(`","time":`)
	in.skip(`,"payload":`)
	payload, closed := bytes.CutSuffix(bytes.TrimRight(in.rest, "\r\n"), []byte("}"))
	if in.lost || !known || !closed {
		return false
	}
	var err error
	if usual.Payload, err = decoder.decode(payload); err != nil {
		return false
	}
	*e = usual
	return true
}

// A cursor reads text whose layout is known. It is lost once the text differs.
type cursor struct {
	rest []byte
	lost bool
}

func (c *cursor) skip(literal string) {
	var found bool
	c.rest, found = bytes.CutPrefix(c.rest, []byte(literal))
	c.lost = c.lost || !found
}

// word reads the characters after prefix that need no escape.
func (c *cursor) word(prefix string) string {
	return string(c.run(prefix, func(b byte) bool { return b >= ' ' && b <= '~' && b != '"' && b != '\\' }))
}

// number reads the positive integer after prefix.
func (c *cursor) number(prefix string) int64 {
	digits := c.run(prefix, func(b byte) bool { return b >= '0' && b <= '9' })
	n, err := strconv.ParseInt(string(digits), 10, 64)
	c.lost = c.lost || err != nil || digits[0] == '0'
	return n
}

func (c *cursor) run(prefix string, belongs func(byte) bool) (run []byte) {
	c.skip(prefix)
	n := 0
	for n < len(c.rest) && belongs(c.rest[n]) {
		n++
	}
	run, c.rest = c.rest[:n], c.rest[n:]
	return run
}

// marshal leaves <, > and & alone: raw JSON must read back byte for byte.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
