package engine

import (
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/ledger"
	"sluice/engine/internal/slash"
)

// Steer adds to the running turn, whose next step will carry the words. They are in the journal from now on.
// A slash command cannot join a turn, so it gets [ErrIdle] too: in both cases the remedy is [Session.Prompt].
func (s *Session) Steer(content []event.Part) (err error) {
	name, _ := slash.Parse(content)
	queued := event.SteeringQueued{Content: content, Unchecked: s.scope.Latest().Hooks(s.ledger).Has("UserPromptSubmit")}
	// Under the ledger's lock, so that the step's message cannot come first.
	s.ledger.Update(func(facts ledger.Facts) []event.Payload {
		if slices.ContainsFunc(facts.Commands, func(c event.Command) bool { return c.Name == name }) {
			err = ownTurnError{}
		} else if err = s.inbox.steer(content); err == nil {
			return []event.Payload{queued}
		}
		return nil
	})
	if err == nil {
		_ = s.ledger.Save() // a notice tells of a failure, and the words are still on their way
	}
	return err
}

type ownTurnError struct{}

func (ownTurnError) Error() string {
	return "a slash command needs a turn of its own; send it as a prompt"
}
func (ownTurnError) Unwrap() error { return ErrIdle }

// takeSteering reports whether the model has something new to read.
func (t *Turn) takeSteering() (taken bool) {
	for _, content := range t.session.inbox.takeSteering() {
		if t.accept(content) {
			t.ledger.Input(event.FromSteering, content...)
			taken, t.repeats = true, nil // the user may have asked for the repetition
		}
	}
	return taken
}

// noMoreSteering closes the turn to steering, unless some has come that the model must answer.
func (t *Turn) noMoreSteering() bool {
	for !t.session.inbox.refuseSteering() {
		if t.takeSteering() {
			return false
		}
	}
	return true
}
