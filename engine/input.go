package engine

import (
	"cmp"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/history"
)

// maxTitle is the most characters in a session's title.
const maxTitle = 80

// admit claims the turn's prompt, and reports whether it goes to the model.
func (t *Turn) admit() bool {
	s := t.s
	if !s.started() {
		s.emit(event.Title{Title: titleOf(t.prompt)})
	}
	s.save()
	if s.parent != nil {
		t.hear(event.FromPrompt, t.prompt)
		return true
	}
	t.askTrust()
	s.pinMode()
	t.runStartHooks()
	if !t.hooksPass(t.prompt) {
		return false
	}
	message := event.UserMessage{MessageID: t.newID("m"), Source: event.FromPrompt, Content: t.prompt}
	if expansion, ok := t.expandCommand(); ok {
		message.Typed, message.Content = t.prompt[0].Text, append(textParts(expansion), t.prompt[1:]...)
	}
	t.takeContext()
	s.emit(message)
	return true
}

// takeSteering reports whether the model has something new to hear.
func (t *Turn) takeSteering() (heard bool) {
	for _, content := range t.s.inbox.takeSteering(t) {
		if t.hooksPass(content) {
			t.hear(event.FromSteering, content)
			heard, t.repeats = true, nil // the user may have asked for the repetition
		}
	}
	return heard
}

// sealed closes the turn to steering, unless some has come that the model must answer.
func (t *Turn) sealed() bool {
	for !t.s.inbox.seal(t) {
		if t.takeSteering() {
			return false
		}
	}
	return true
}

func (t *Turn) takeContext() {
	for _, note := range t.s.inbox.takeContext() {
		t.hear(event.FromContext, textParts(contextText(note)))
	}
}

// contextText is a note as the model gets it.
func contextText(note string) string { return history.Note(strings.ToValidUTF8(note, "\uFFFD")) }

func (t *Turn) hear(source event.Source, content []event.Part) {
	t.s.emit(event.UserMessage{MessageID: t.newID("m"), Source: source, Content: content})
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
func titleOf(prompt []event.Part) string {
	title := make([]rune, 0, maxTitle)
	for _, r := range strings.TrimSpace(plainText(prompt)) {
		switch {
		case len(title) == maxTitle:
			return strings.TrimSpace(string(title[:maxTitle-1])) + "…"
		case !unicode.IsSpace(r) && !unicode.IsControl(r):
			title = append(title, r)
		case len(title) > 0 && title[len(title)-1] != ' ':
			title = append(title, ' ')
		}
	}
	return cmp.Or(string(title), "Untitled")
}
