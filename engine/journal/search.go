package journal

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/engine/event"
)

// A Match is a message that has all the words of a search.
type Match struct {
	Session Info
	Seq     int64
	// Prompt tells the user's words from the model's.
	Prompt bool
	// Line is the first of the message's lines with the most of the words.
	// If it is long, it is cut to the part around one of them.
	Line string
	// Err is set, in place of Seq and Line, if a session or the store could not be searched.
	Err error
}

// Search finds the prompts and answers that contain every word, in any case.
// It goes through the sessions from the newest, and through each from its start.
func (s Store) Search(words []string) iter.Seq[Match] {
	var folded []string
	for _, word := range words {
		if word = strings.TrimSpace(word); word != "" {
			folded = append(folded, fold(word))
		}
	}
	return func(yield func(Match) bool) {
		if len(folded) == 0 {
			return
		}
		places, err := s.places()
		if err != nil {
			yield(Match{Err: err})
		}
		for _, p := range places {
			matches, err := s.search(p.id, folded)
			if err != nil && !errors.Is(err, ErrNotFound) {
				matches = []Match{{Err: inSession(p.id, err)}}
			}
			var info Info
			if len(matches) > 0 {
				info = s.describe(p)
			}
			for _, match := range matches {
				if match.Session = info; !yield(match) {
					return
				}
			}
		}
	}
}

func (s Store) search(id string, words []string) (matches []Match, err error) {
	events, err := s.skim(id, `.message"`, toEnd)
	for _, e := range events {
		if text, prompt := spoken(e); countWords(fold(text), words) == len(words) {
			matches = append(matches, Match{Seq: e.Seq, Prompt: prompt, Line: bestLine(text, words)})
		}
	}
	return matches, err
}

// spoken returns what the user typed or the model answered in an event, if anything.
func spoken(e event.Event) (text string, prompt bool) {
	switch message := e.Payload.(type) {
	case event.AssistantMessage:
		if !message.Reasoning {
			return message.Text, false
		}
	case event.UserMessage:
		if message.Source == event.FromContext {
			break
		}
		if message.Typed != "" {
			return message.Typed, true
		}
		var texts []string
		for _, part := range message.Content {
			if part.Kind == event.PartText {
				texts = append(texts, part.Text)
			}
		}
		return strings.Join(texts, "\n"), true
	}
	return "", false
}

// fold gives the letters that differ only in case one form, character for character.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func countWords(folded string, words []string) (n int) {
	for _, word := range words {
		if strings.Contains(folded, word) {
			n++
		}
	}
	return n
}

func bestLine(text string, words []string) string {
	best, most := "", -1
	for line := range strings.Lines(text) {
		if n := countWords(fold(line), words); n > most {
			best, most = line, n
		}
	}
	return excerpt(strings.TrimSpace(best), words)
}

// excerpt cuts a long line down to the surroundings of the earliest word in it.
func excerpt(line string, words []string) string {
	const width, lead = 160, 40 // in characters
	folded := fold(line)
	before := folded
	for _, word := range words {
		if at := strings.Index(folded, word); at >= 0 && at < len(before) {
			before = folded[:at]
		}
	}
	characters := []rune(line)
	first := max(0, min(utf8.RuneCountInString(before)-lead, len(characters)-width))
	part := string(characters[first:min(first+width, len(characters))])
	if first > 0 {
		part = "…" + part
	}
	if first+width < len(characters) {
		part += "…"
	}
	return part
}
