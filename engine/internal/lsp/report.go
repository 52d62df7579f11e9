package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

const (
	// maxListed is how many errors the model is told of at once.
	maxListed = 20
	// maxPerFile is how many of one file's are listed or stored.
	maxPerFile = 10
	// maxMessage is the most bytes of one error's message.
	maxMessage = 300
)

// report puts on the stream what has changed in the servers' findings, tells
// the model of the errors that are new to it, and reports whether there were any. Only those prolong a turn.
func (s *Session) report(last bool) (news bool) {
	links := s.family.linked()
	if len(links) == 0 && (!s.resumed || len(s.ledger.Facts().Errors) == 0) {
		return false
	}
	now, fresh := s.gather(links)
	var changed []event.FileErrors
	stored := s.ledger.Facts().Errors
	for _, file := range stored.Files() {
		if _, still := now[file.Path]; !still && s.resumed {
			changed = append(changed, event.FileErrors{Path: file.Path, Server: file.Server})
		}
	}
	for _, file := range now.Files() {
		if isNews(stored[file.Path], file) {
			changed = append(changed, file)
		}
	}
	if len(changed) > 0 {
		s.ledger.Emit(event.ErrorsFound{Files: changed})
	}
	if fresh > 0 {
		s.ledger.Note(s.describe(changed, fresh))
	}
	for _, file := range changed {
		if note := fmt.Sprintf(uncheckedNote, file.Server); file.Unchecked && (fresh > 0 || !last) && !s.ledger.Noted(note) {
			s.ledger.Note(note)
		}
	}
	return fresh > 0
}

const uncheckedNote = "The language server %s has not checked all of your changes, so hearing of no errors proves nothing. What it finds later will follow."

// gather returns the session's open errors, and how many of them the model has not been told of.
func (s *Session) gather(links []*link) (open event.OpenErrors, fresh int) {
	open = event.OpenErrors{}
	mayRead, told, stored := s.readable(), map[*problem]bool{}, 0
	for _, l := range links {
		for _, v := range l.findings.verdicts(s.author) {
			file := event.FileErrors{Path: l.named(v.path), Server: l.launch.Name, Unchecked: v.unchecked}
			for identity := range v.problems {
				told[identity] = true
			}
			if !mayRead(file.Path) {
				continue
			}
			for identity, p := range v.problems {
				if !s.told[identity] {
					fresh++
				}
				file.Errors = append(file.Errors, event.CodeError{Line: p.line, Message: s.quote(p.message), New: !s.told[identity]})
			}
			// A change that breaks a thousand files must not fill the journal.
			open[file.Path] = trimmed(file, max(min(maxPerFile, maxListed*maxPerFile-stored), 1))
			stored += len(open[file.Path].Errors)
		}
	}
	s.told = told
	return open, fresh
}

// trimmed keeps so many of a file's errors, the new ones before others, in the order of their lines.
func trimmed(file event.FileErrors, most int) event.FileErrors {
	byLine := func(a, b event.CodeError) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Message, b.Message)) }
	slices.SortFunc(file.Errors, byLine)
	all := putFirst(file.Errors, func(e event.CodeError) bool { return e.New })
	file.Errors, file.More = all[:min(len(all), most)], max(len(all)-most, 0)
	slices.SortFunc(file.Errors, byLine)
	return file
}

// putFirst returns a copy of a list, with the items that pass a test ahead of the others.
func putFirst[T any](list []T, test func(T) bool) []T {
	first := slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !test(item) })
	return append(first, slices.DeleteFunc(slices.Clone(list), test)...)
}

func isNews(before, now event.FileErrors) bool {
	return before.More != now.More || before.Unchecked != now.Unchecked ||
		!slices.EqualFunc(before.Errors, now.Errors, func(a, b event.CodeError) bool { return a.Line == b.Line && a.Message == b.Message && !b.New })
}

func (s *Session) describe(files []event.FileErrors, fresh int) string {
	lines := []string{"New errors since your changes, as a language server reports them:"}
	// The cause is likelier to be in what was just changed than in the many files that use it.
	for _, file := range putFirst(files, func(file event.FileErrors) bool { return s.latest[file.Path] }) {
		for _, e := range file.Errors {
			if e.New && len(lines) <= maxListed {
				line := fmt.Sprintf("%s:%d: %s", s.scope.Relative(file.Path), e.Line, e.Message)
				if fresh--; file.Unchecked {
					line += " (found before the file's latest change)"
				}
				lines = append(lines, line)
			}
		}
	}
	if fresh > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", fresh))
	}
	return strings.Join(lines, "\n")
}

// quote hides any key before the text is cut short, or half of one would get through.
func (s *Session) quote(text string) string { return oneLine(s.scope.Redact(text)) }

// oneLine makes a server's words short and plain.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return snippet.Shorten(strings.Join(words, " "), maxMessage)
}
