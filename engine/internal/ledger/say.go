package ledger

import (
	"fmt"
	"reflect"
	"strings"

	"sluice/engine/event"
	"sluice/engine/history"
)

// Input emits a message to the session.
func (l *Ledger) Input(source event.Source, content ...event.Part) {
	l.Emit(event.UserMessage{MessageID: l.NewID("m"), Source: source, Content: content})
}

// Note tells the model something in sluice's own voice. It is for between requests.
func (l *Ledger) Note(text string) {
	if text != "" {
		l.Input(event.FromContext, event.Part{Kind: event.PartText, Text: asNote(text)})
	}
}

// Noted reports whether the model has that note in its context.
func (l *Ledger) Noted(text string) bool {
	note := l.config.Redact(asNote(text))
	return Read(l, func(h *history.History) bool { return h.Told(note) })
}

func asNote(text string) string { return history.Note(strings.ToValidUTF8(text, "\uFFFD")) }

// Remark says something to the user in sluice's own voice.
func (l *Ledger) Remark(format string, args ...any) {
	l.Emit(event.Remark{MessageID: l.NewID("m"), Text: fmt.Sprintf(format, args...)})
}

// Warn tells the user of something that is no part of the conversation.
func (l *Ledger) Warn(title, detail string) {
	l.Emit(event.Notice{Severity: event.Warning, Title: title, Detail: detail})
}

// Brief emits what the model is told ahead of the conversation, if that has changed.
func (l *Ledger) Brief(briefing event.Briefing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !reflect.DeepEqual(redact(briefing, l.config.Redact), l.history.Briefing()) {
		l.publish(nil, briefing)
	}
}
