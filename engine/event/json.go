package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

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
	if err := rawjson.CheckDepth(data); err != nil {
		return err
	}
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

// marshal leaves <, > and & alone: raw JSON must read back byte for byte.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
