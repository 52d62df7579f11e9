package coalesce

import (
	"slices"
	"sort"
)

// A seqSet holds the seqs that a session has had, as sorted spans. A live stream
// counts without gaps, so it needs one span however long it runs. Keeping only
// the highest seq would be simpler, but would take a late event for a repeat.
type seqSet struct{ spans []span }

type span struct{ first, last int64 }

// add reports whether seq is new.
func (s *seqSet) add(seq int64) bool {
	i := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].last >= seq })
	switch {
	case i < len(s.spans) && s.spans[i].first <= seq:
		return false
	case i > 0 && s.spans[i-1].last == seq-1:
		s.spans[i-1].last = seq
	case i < len(s.spans) && s.spans[i].first == seq+1:
		s.spans[i].first = seq
	default:
		s.spans = slices.Insert(s.spans, i, span{seq, seq})
	}
	return true
}
