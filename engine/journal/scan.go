package journal

import "sluice/engine/event"

// scanSize is how much of a journal is held at once, unless a record is larger.
const scanSize = 256 << 10

// Scan gives visit the events that [Store.Read] would return, until it returns
// false. It keeps only a part of the journal in memory.
func (s Store) Scan(id string, visit func(event.Event) bool) error {
	f, err := findFile(s.Folder(id))
	if err != nil {
		return inSession(id, err)
	}
	for offset, limit := int64(0), scanSize; ; {
		r := reading{id: id}
		if err := r.load(f, offset, limit, released()); err != nil {
			return inSession(id, err)
		}
		for _, e := range r.events {
			if !visit(e) {
				return nil
			}
		}
		switch {
		case r.tail.offset+r.tail.length < int64(limit):
			return nil
		case r.tail.offset == 0:
			limit *= 2
		default:
			offset, limit = offset+r.tail.offset, scanSize
		}
	}
}
