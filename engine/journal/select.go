package journal

import (
	"bytes"

	"sluice/engine/event"
)

// Select is [Store.Scan] for only the records that keep accepts. It is far
// quicker if those are few, as it decodes no others. A record is valid only during the call.
func (s Store) Select(id string, keep func(record []byte) bool) (events []event.Event, err error) {
	f, err := findFile(s.Folder(id))
	if err != nil {
		return nil, inSession(id, err)
	}
	plain := file{generation: f.generation}
	for offset, limit := int64(0), scanSize; ; {
		data, err := f.read(offset, limit)
		if err != nil {
			return nil, inSession(id, err)
		}
		text, end, last := data, len(data), len(data) < limit
		if f.compressed {
			text, end, _ = decompress(data)
		} else if !last {
			end = bytes.LastIndexByte(data, '\n') + 1
			text = data[:end]
		}
		var kept []byte
		for line := range bytes.Lines(text) {
			if keep(line) {
				kept = append(kept, line...)
			}
		}
		r := reading{id: id}
		if err := r.read(kept, plain, released()); err != nil {
			return nil, inSession(id, err)
		}
		switch events = append(events, r.events...); {
		case last:
			return events, nil
		case end == 0:
			limit *= 2
		default:
			offset, limit = offset+int64(end), scanSize
		}
	}
}
