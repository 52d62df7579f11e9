package acp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
)

// appendEventLine appends a session/event notification. One that session/load
// replays from the journal says so in its params.
func appendEventLine(out []byte, e event.Event, replayed bool) []byte {
	params, err := e.MarshalJSON()
	if err != nil {
		slog.Error("an event could not be encoded", "type", e.Payload.Type(), "cause", err)
		return out
	}
	out = append(out, `{"jsonrpc":"2.0","method":"session/event","params":`...)
	if replayed {
		out, params = append(out, `{"replay":true,`...), params[1:]
	}
	return append(append(out, params...), "}\n"...)
}

// parseEventLine returns an event without a payload for a line that is fine, but holds none.
func parseEventLine(line []byte) (e event.Event, replayed bool, err error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return e, false, nil
	}
	if err := rawjson.CheckDepth(line); err != nil {
		return e, false, err
	}
	var message struct {
		Version string `json:"jsonrpc"`
		Method  string
		Params  json.RawMessage
	}
	if err := json.Unmarshal(line, &message); err != nil {
		return e, false, fmt.Errorf("not a JSON object: %w", err)
	}
	switch {
	case message.Method == "session/event":
	case message.Version != "":
		return e, false, nil
	default: // the params alone, as in a journal or from `sluice run --json`
		message.Params = line
	}
	var mark struct{ Replay bool }
	if err := errors.Join(e.UnmarshalJSON(message.Params), json.Unmarshal(message.Params, &mark)); err != nil {
		return e, false, fmt.Errorf("not an event: %w", err)
	}
	if e.SessionID == "" || e.Seq <= 0 {
		return e, false, errors.New("an event needs a sessionId and a seq above 0")
	}
	return e, mark.Replay, nil
}
