package httpsse

import (
	"slices"
	"strings"

	"sluice/engine/journal"
)

// A search keeps the sessions that have all of its words: in their title, folder and id, or in one prompt or answer.
type search struct {
	words []string
	said  map[string]*quote // by session, the first such message
}

// A quote is a line of the message in which a search found its words.
type quote struct {
	Seq  int64  `json:"seq"`
	Line string `json:"line"`
}

func newSearch(store journal.Store, query string) search {
	s := search{strings.Fields(strings.ToLower(query)), map[string]*quote{}}
	for match := range store.Search(strings.Fields(query)) {
		if match.Err == nil && s.said[match.Session.ID] == nil { // the listing tells of damage
			s.said[match.Session.ID] = &quote{match.Seq, match.Line}
		}
	}
	return s
}

// add appends a session to a list, if the search keeps it.
func (s search) add(list []summary, about summary) []summary {
	names := strings.ToLower(about.Title + " " + about.Cwd + " " + about.SessionID)
	about.Match = s.said[about.SessionID]
	if about.Match == nil && slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(names, word) }) {
		return list
	}
	return append(list, about)
}
