package ledger

import (
	"fmt"
	"slices"

	"sluice/engine/event"
	"sluice/engine/history"
)

const notSaved = "The session could not be saved"

// Save returns nil once all that was emitted would survive a crash of the process.
// A failure loses nothing: the events stay pending, and a notice tells the user.
func (l *Ledger) Save() error {
	if up, ok := l.config.Subscriber.(relay); ok {
		_ = up.parent.Save() // which has on record what this session spent
	}
	return l.write(l.config.Journal.Flush)
}

// Sync is [Ledger.Save] for a power cut.
func (l *Ledger) Sync() error { return l.write(l.config.Journal.Sync) }

func (l *Ledger) write(journal func() error) error {
	if !l.Facts().Started() {
		return nil
	}
	err := journal()
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		if cause := err.Error(); cause != l.unsaved {
			l.unsaved = cause
			l.publish(nil, event.Notice{Severity: event.Warning, Title: notSaved, Detail: cause})
		}
	}
	return err
}

// Close writes what is pending, and lets another process open the session.
func (l *Ledger) Close() error { return l.config.Journal.Close() }

// Path returns where the journal is, or will be.
func (l *Ledger) Path() string { return l.config.Journal.Path() }

// Stored reads the whole session back. A ledger keeps in memory only what the model can still see.
func (l *Ledger) Stored() ([]event.Event, error) {
	if !l.Facts().Started() {
		return nil, nil
	}
	return l.readJournal()
}

func (l *Ledger) readJournal() ([]event.Event, error) {
	if err := l.config.Journal.Flush(); err != nil {
		return nil, fmt.Errorf("the session could not be saved: %w", err)
	}
	contents, err := l.config.Store.Read(l.config.ID)
	return contents.Events, err
}

// Rewind emits a rewind, and folds the history again from the journal. It returns the events of that fold.
func (l *Ledger) Rewind(rewind event.Rewind) ([]event.Event, error) {
	// The lock is held through the reading, so that no event falls between the two histories.
	l.mu.Lock()
	defer l.mu.Unlock()
	events, err := l.readJournal()
	if err != nil {
		return nil, err
	}
	todos := l.history.Todos()
	events = append(events, event.Event{Payload: rewind})
	l.history = history.From(events)
	rewind.Used, rewind.Window = l.history.Tokens(), l.facts.Windows[l.facts.Author].Assumed
	l.publish(nil, rewind)
	if now := l.history.Todos(); !slices.Equal(now, todos) {
		l.publish(nil, event.Todos{Items: now})
	}
	return events, nil
}
