package coalesce

import (
	"slices"
	"sort"
)

// A seqSet holds the seqs that each session has had, as sorted spans. A live stream
// counts without gaps, so it needs one span however long it runs. Keeping only
// the highest seq would be simpler, but would take a late event for a repeat.
type seqSet map[string][]span

type span struct{ first, last int64 }

// add reports whether seq is new to the session.
func (s seqSet) add(session string, seq int64) bool {
	spans := s[session]
	i := sort.Search(len(spans), func(i int) bool { return spans[i].last >= seq })
	switch {
	case i < len(spans) && spans[i].first <= seq:
		return false
	case i > 0 && spans[i-1].last == seq-1:
		spans[i-1].last = seq
	case i < len(spans) && spans[i].first == seq+1:
		spans[i].first = seq
	default:
		s[session] = slices.Insert(spans, i, span{seq, seq})
	}
	return true
}
