package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A migration rewrites one record, given without its newline, as any number of
// records of the next generation.
type migration func(record []byte) ([][]byte, error)

// migrations lead from generation 1 to the one that is written, a step each.
type migrations []migration

// released is this release's chain. To start a generation, append its step here
// and add fixtures of it.
func released() migrations { return nil }

func (m migrations) generation() int { return len(m) + 1 }

func (m migrations) check(generation int) error {
	if generation > m.generation() {
		return fmt.Errorf("its journal is of generation %d and this release reads up to %d; upgrade sluice to open it", generation, m.generation())
	}
	return nil
}

// step rewrites text of the generation from as text of the next. Damage is
// carried along as it is, for the reader to report.
func (m migrations) step(from int, text []byte) ([]byte, error) {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		if !json.Valid(line) {
			out = append(out, line...)
			continue
		}
		records, err := m[from-1](bytes.TrimSpace(line))
		if err != nil {
			return nil, fmt.Errorf("migrating its journal from generation %d: %w", from, err)
		}
		for _, record := range records {
			out = append(append(out, record...), '\n')
		}
	}
	return out, nil
}

// migrate writes each generation that follows f's, and returns the last one
// written. They get f's time, so that the session keeps its place in a listing.
func (m migrations) migrate(f file) (file, error) {
	for f.generation < m.generation() {
		text, err := f.read(0, toEnd)
		if err != nil {
			return f, err
		}
		if f.compressed {
			text, _, _ = decompress(text)
		}
		if text, err = m.step(f.generation, text); err != nil {
			return f, err
		}
		next := file{f.folder, f.generation + 1, f.compressed}
		if err := next.put(text, f.modified()); err != nil {
			return f, err
		}
		f = next
	}
	return f, nil
}
