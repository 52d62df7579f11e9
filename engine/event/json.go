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
	switch p := e.Payload.(type) {
	case Unknown:
		out.Ignorable, out.Payload = p.Ignorable, json.RawMessage(p.Raw)
	case Waiting, SteeringQueued, SummaryRequest, SubagentUsage, FilesChanged, ErrorsFound, Receipt:
		out.Ignorable = true
	}
	return rawjson.Marshal(out)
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

// unmarshalUsual is a short cut for an envelope laid out as MarshalJSON does it. If it
// reports true, it has given what unmarshalAny would. It is by hand because opening a
// journal takes twice as long with unmarshalAny alone, and a quarter longer with gjson.
func (e *Event) unmarshalUsual(data []byte) bool {
	var values [5][]byte
	rest, ok := bytes.CutPrefix(data, []byte(`{"sessionId":"`))
	for i, next := range [...]string{`","seq":`, `,"turnId":"`, `","type":"`, `","time":`, `,`} {
		end := bytes.IndexFunc(rest, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' || r == ',' })
		if !ok || end < 0 || !bytes.HasPrefix(rest[end:], []byte(next)) {
			return false
		}
		values[i], rest = rest[:end], rest[end+len(next):]
	}
	usual := Event{SessionID: string(values[0]), Seq: positive(values[1]), TurnID: string(values[2]), Time: positive(values[4])}
	decoder, known := decoders[Type(values[3])]
	rest, opened := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte(`"ignorable":true,`)), []byte(`"payload":`))
	payload, closed := bytes.CutSuffix(bytes.TrimRight(rest, "\r\n"), []byte("}"))
	if usual.Seq == 0 || usual.Time == 0 || !known || !opened || !closed {
		return false
	}
	var err error
	if usual.Payload, err = decoder.decode(payload); err == nil {
		*e = usual
	}
	return err == nil
}

// positive reads a JSON integer above 0, and gives 0 for anything else.
func positive(text []byte) int64 {
	if n, err := strconv.ParseInt(string(text), 10, 64); err == nil && text[0] >= '1' {
		return n
	}
	return 0
}
