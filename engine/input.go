package engine

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

// maxTitle is the most characters in a session's title.
const maxTitle = 80

// takePrompt records the turn's prompt, and reports whether it goes to the model.
func (t *Turn) takePrompt() (bool, error) {
	t.startSession()
	if !t.session.profile.interactive {
		t.note(t.hooks().SubagentStart(t.ctx).Context)
		t.takeNotes()
		t.introduceServers()
		t.ledger.Input(event.FromPrompt, t.prompt...)
		return true, nil
	}
	t.scope.AskTrust(t.ctx, t.ledger)
	t.scope.PinMode()
	t.runStartHooks()
	if !t.accept(t.prompt) {
		return false, nil
	}
	message := event.UserMessage{MessageID: t.ledger.NewID("m"), Source: event.FromPrompt, Content: t.prompt}
	if expansion, err := t.expandCommand(); err != nil {
		t.ledger.Input(event.FromCommand, t.prompt...)
		return false, err
	} else if expansion != nil {
		message.Typed, message.Content = t.prompt[0].Text, append(expansion, t.prompt[1:]...)
	}
	t.session.languages.Check(t.ctx, false) // for what was found after the last turn
	t.takeNotes()
	t.introduceServers()
	t.ledger.Emit(message)
	return true, nil
}

// startSession gives the session its title, and with that a journal, unless it has them.
func (t *Turn) startSession() {
	if !t.ledger.Facts().Started() {
		t.ledger.Emit(event.Title{Title: titleOf(t.scope.Redact(plainText(t.prompt)))})
	}
	_ = t.ledger.Save()
}

// accept reports whether the user's words go to the model, and warns if a key in them will not.
func (t *Turn) accept(content []event.Part) bool {
	if slices.ContainsFunc(content, func(p event.Part) bool { return t.scope.Redact(p.Text) != p.Text }) {
		t.scope.Warn("Your message holds a provider's key", "The model and the stored session get *** in its place.")
	}
	return t.hooksPass(content)
}

func textParts(text string) []event.Part { return []event.Part{{Kind: event.PartText, Text: text}} }

// plainText is the words of a message, without its attachments.
func plainText(content []event.Part) string {
	var texts []string
	for _, part := range content {
		if part.Kind == event.PartText {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// titleOf takes a title from the start of a prompt.
func titleOf(prompt string) string {
	words := strings.FieldsFunc(snippet.Clip(strings.TrimSpace(prompt), 100*maxTitle), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	title := []rune(strings.Join(words, " "))
	if len(title) > maxTitle {
		return strings.TrimSpace(string(title[:maxTitle-1])) + "…"
	}
	return cmp.Or(string(title), "Untitled")
}
