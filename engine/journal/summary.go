package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"sluice/engine/event"
)

const summaryName = "summary.json"

// A summary is what a listing says of a session. It is cached beside the journal
// because the latest folders can be anywhere in that, and a listing cannot afford to look.
type summary struct {
	Cwd         string         `json:"cwd"`
	Directories []string       `json:"directories,omitempty"`
	Title       string         `json:"title,omitempty"`
	Spent       event.Spending `json:"spent,omitzero"`
}

// observe reports whether the cache should be written. A cost waits for its turn's end.
func (s *summary) observe(e event.Event) bool {
	s.Spent.Add(e.Payload)
	switch payload := e.Payload.(type) {
	case event.Meta:
		s.Cwd, s.Directories = payload.Cwd, payload.Directories
	case event.Title:
		s.Title = payload.Title
	case event.TurnEnd:
		return s.Spent.Priced > 0
	default:
		return false
	}
	return true
}

// save reports whether the cache is now right. A failure loses nothing, and
// a torn cache is not JSON, so neither an error nor a sync is called for.
func (s summary) save(folder string) bool {
	path := filepath.Join(folder, summaryName)
	if s.Spent.Priced == 0 { // it is not kept up to date, and tells a listing nothing
		s.Spent = event.Spending{}
	}
	data, _ := json.Marshal(s)
	old, _ := os.ReadFile(path)
	return bytes.Equal(old, data) || os.WriteFile(path, data, fileMode) == nil
}

// loadSummary reads the cache or, failing that, the start of the journal.
func (s Store) loadSummary(id string) (summary, error) {
	var cached summary
	if data, err := os.ReadFile(filepath.Join(s.Folder(id), summaryName)); err == nil && json.Unmarshal(data, &cached) == nil && cached.Cwd != "" {
		return cached, nil
	}
	events, err := s.skim(id, `"session.`, frameText)
	if err != nil {
		return summary{}, err
	}
	var found summary
	for _, e := range events {
		found.observe(e)
	}
	if found.Cwd == "" {
		return found, errors.New("the start of its journal is missing or damaged")
	}
	return found, nil
}
