package tools

import (
	"context"
	"errors"

	"sluice/engine/event"
)

// A Question is what a running call puts to the user with [Runtime.Ask].
// It has either Options or Fields.
type Question struct {
	// Text is plain, and is shown with the call.
	Text string
	// Options are shown like those of a permission request, which every host has.
	// A host that approves everything will pick one, so they suit only a consent.
	// Picking one of the kind allow_always stores nothing.
	Options []event.Option
	// Fields make a form, which not every host can show. It must not ask for a secret.
	Fields []event.Field
	// URL, with Options, is a page to open in the user's browser if they allow that. Not every host can.
	URL string
}

// A Reply is the user's answer to a [Question]. It is zero if they gave none.
type Reply struct {
	// Option is the one that was picked. It is of the kind allow_once for a form that was submitted.
	Option event.Option
	// Values have been checked against the form's fields.
	Values event.Values
}

// The reasons why a [Question] cannot be put.
var (
	ErrUnattended = errors.New("nobody can be asked in this session")
	ErrNoForms    = errors.New("the user's editor cannot show a form")
)

// asker returns the [Runtime.Ask] of a call.
func (p *Pipeline) asker(call Call) func(context.Context, Question) (Reply, error) {
	return func(ctx context.Context, question Question) (Reply, error) {
		switch {
		case (len(question.Options) == 0) == (len(question.Fields) == 0):
			return Reply{}, errors.New("a question needs either options or fields")
		case p.Ask == nil:
			return Reply{}, ErrUnattended
		}
		return p.Ask(ctx, call, question)
	}
}
