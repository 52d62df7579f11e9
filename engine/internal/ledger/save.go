package ledger

import (
	"fmt"
	"slices"
	"time"

	"sluice/engine/event"
	"sluice/engine/history"
)

const (
	notSaved = "The session could not be saved"
	// saveDelay is the longest that an event waits to be written.
	saveDelay = 100 * time.Millisecond
)

// Save returns nil once all that was emitted would survive a crash of the process.
// A failure loses nothing: the events stay pending, and a notice tells the user.
func (l *Ledger) Save() error {
	if up, ok := l.config.Subscriber.(relay); ok {
		_ = up.parent.Save() // which has on record what this session spent
	}
	return l.write(l.config.Journal.Flush)
}

// saveSoon keeps the journal current for those who follow it, while the turn waits
// for a command or a person. It costs a step no write. The caller holds the lock.
func (l *Ledger) saveSoon() {
	if l.saving != nil || !l.facts.Started() {
		return
	}
	l.saving = time.AfterFunc(saveDelay, func() {
		l.mu.Lock()
		l.saving = nil
		l.mu.Unlock()
		_ = l.Save()
	})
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
func (l *Ledger) Close() error {
	l.mu.Lock()
	if l.saving != nil {
		l.saving.Stop()
	}
	l.mu.Unlock()
	return l.config.Journal.Close()
}

// Path returns where the journal is, or will be.
func (l *Ledger) Path() string { return l.config.Journal.Path() }

// Stored reads the whole session back. A ledger keeps in memory only what the model can still see.
func (l *Ledger) Stored() ([]event.Event, error) {
	if !l.Facts().Started() {
		return nil, nil
	}
	if err := l.Save(); err != nil {
		return nil, fmt.Errorf("the session could not be saved: %w", err)
	}
	contents, err := l.config.Store.Read(l.config.ID)
	return contents.Events, err
}

// Rewind emits a rewind, and folds the history again from the journal. Each event of
// the turns that then stand is given to visit, which must not call the ledger.
func (l *Ledger) Rewind(rewind event.Rewind, visit func(event.Event)) error {
	// The lock is held through the reading, so that no event falls between the two histories.
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.config.Journal.Flush()
	if err != nil {
		return fmt.Errorf("the session could not be saved: %w", err)
	}
	undone := with(l.facts.Undone, !rewind.Redo, rewind.Turns...)
	folded := history.Fold(func(yield func(event.Event) bool) {
		err = l.config.Store.Scan(l.config.ID, func(e event.Event) bool {
			if !undone[e.TurnID] {
				visit(e)
			}
			return yield(e)
		})
	}, undone)
	if err != nil {
		return err
	}
	todos := l.history.Todos()
	l.history = folded
	rewind.Used, rewind.Window = l.history.Tokens(), l.facts.Windows[l.facts.Author].Assumed
	l.publish(nil, rewind)
	if now := l.history.Todos(); !slices.Equal(now, todos) {
		l.publish(nil, event.Todos{Items: now})
	}
	return nil
}
