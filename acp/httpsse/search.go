package httpsse

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/journal"
)

// A search keeps the sessions that have all of its words: in their title, folder and id, or in one
// prompt or answer. A word that is the name of a session's folder need not be in the message.
type search struct {
	store journal.Store
	words []string
	said  map[string]map[string]*quote // by the words that were looked for and by session, the first message with them
}

// A quote is a line of the message in which a search found its words.
type quote struct {
	Seq  int64  `json:"seq"`
	Line string `json:"line"`
}

func newSearch(store journal.Store, query string) search {
	words := strings.Fields(strings.NewReplacer(`"`, " ", "“", " ", "”", " ").Replace(strings.ToLower(query)))
	return search{store, words, map[string]map[string]*quote{}}
}

// add appends a session to a list, if the search keeps it.
func (s search) add(ctx context.Context, list []summary, about summary) []summary {
	folder, names := strings.ToLower(filepath.Base(about.Cwd)), strings.ToLower(about.Title+" "+about.Cwd+" "+about.SessionID)
	about.Match = s.messages(ctx, slices.DeleteFunc(slices.Clone(s.words), func(word string) bool { return word == folder }))[about.SessionID]
	if about.Match == nil && slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(names, word) }) {
		return list
	}
	return append(list, about)
}

// messages reads all journals, once for each list of words.
func (s search) messages(ctx context.Context, words []string) map[string]*quote {
	key := strings.Join(words, " ")
	if s.said[key] != nil {
		return s.said[key]
	}
	said := map[string]*quote{}
	for match := range s.store.Search(words) {
		if ctx.Err() != nil { // the user has typed on
			break
		}
		if match.Err == nil && said[match.Session.ID] == nil { // the listing tells of damage
			said[match.Session.ID] = &quote{match.Seq, match.Line}
		}
	}
	s.said[key] = said
	return said
}
