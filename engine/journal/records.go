package journal

import (
	"bytes"
	"fmt"

	"sluice/engine/event"
)

const byteOrderMark = "\ufeff"

// appendRecord appends the event's line, or nothing if it has no JSON.
func appendRecord(text []byte, e event.Event) ([]byte, error) {
	record, err := e.MarshalJSON()
	if err != nil {
		return text, fmt.Errorf("a %s event cannot be stored: %w", e.Payload.Type(), err)
	}
	if len(text) == 0 {
		return append(record, '\n'), nil // spares a large record a copy
	}
	return append(append(text, record...), '\n'), nil
}

// A reading gathers the events in a stretch of a journal, which starts between
// records and may end inside one.
type reading struct {
	id string
	// only, if set, limits the reading to lines that contain it, which spares decoding the rest.
	only string

	events []event.Event
	// damaged counts what was skipped before end.
	damaged int
	// tail follows the last thing that is surely finished. It is torn, or is still being written.
	tail span
	// midLine is set if the text lacks a final newline.
	midLine bool
}

// load takes in up to limit bytes of a journal, starting at offset.
func (r *reading) load(f file, offset int64, limit int, chain migrations) error {
	data, err := f.read(offset, limit)
	if err != nil {
		return err
	}
	return r.read(data, f, chain)
}

// read takes in bytes of the file f, bringing them up to the chain's last generation.
func (r *reading) read(data []byte, f file, chain migrations) error {
	if err := chain.check(f.generation); err != nil {
		return err
	}
	text, end := data, len(data)
	if f.compressed {
		text, end, r.damaged = decompress(data)
	}
	for generation := f.generation; generation < chain.generation(); generation++ {
		var err error
		if text, err = chain.step(generation, text); err != nil {
			return err
		}
	}
	if r.only == "" {
		r.events = make([]event.Event, 0, min(bytes.Count(text, []byte("\n")), len(text)/64)+1)
	}
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		r.midLine = line[len(line)-1] != '\n'
		switch rest := r.line(line); {
		case rest > 0 && r.midLine && !f.compressed:
			end -= rest
		case rest > 0:
			r.damaged++
		}
	}
	r.tail = span{int64(end), int64(len(data) - end)}
	return r.checkTypes()
}

// line takes the records of one line, and returns how many bytes at its end are not one.
func (r *reading) line(line []byte) (rest int) {
	if len(bytes.TrimSpace(line)) == 0 || !bytes.Contains(line, []byte(r.only)) || r.record(line) {
		return 0
	}
	// Whole records may be glued to the damage. No JSON string can hold this
	// opening, since its quotes would be escaped.
	opening := []byte(`{"sessionId":"` + r.id + `","seq":`)
	for length := len(line); ; {
		next := 1 + bytes.Index(line[1:], opening)
		if next == 0 {
			if len(line) < length && r.record(line) {
				return 0
			}
			return len(line)
		}
		if !r.record(line[:next]) {
			r.damaged++
		}
		line = line[next:]
	}
}

func (r *reading) record(data []byte) bool {
	var e event.Event
	if e.UnmarshalJSON(data) != nil || !e.Durable() {
		return false
	}
	e.SessionID = r.id // so that a folder copied under another name is a session of its own
	r.events = append(r.events, e)
	return true
}

// checkTypes refuses events that a session cannot be made sense of without, unless only some were wanted.
func (r *reading) checkTypes() error {
	for _, e := range r.events {
		if unknown, ok := e.Payload.(event.Unknown); ok && !unknown.Ignorable && r.only == "" {
			return fmt.Errorf("it has an event of type %.80q, which this release does not know; upgrade sluice to open it", unknown.Name)
		}
	}
	return nil
}

// skim returns the events whose lines contain only, from the first limit bytes of a session's journal.
func (s Store) skim(id, only string, limit int) ([]event.Event, error) {
	f, err := findFile(s.Folder(id))
	if err != nil {
		return nil, err
	}
	r := reading{id: id, only: only}
	err = r.load(f, 0, limit, released())
	return r.events, err
}
