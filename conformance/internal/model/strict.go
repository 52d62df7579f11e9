package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// faults lists what a strict provider would refuse the request for.
func (r Request) faults() (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if !json.Valid(r.Body) || !utf8.Valid(r.Body) {
		fault("the body is not JSON in UTF-8")
	}
	if len(r.Items) == 0 || r.Last().fromModel() {
		fault("it does not end in input for the model")
	}
	var waiting []string // calls without a result
	seen := map[string]bool{}
	for i, item := range r.Items {
		if strings.TrimSpace(item.Text+item.Seal) == "" {
			fault("item %d is blank", i)
		}
		switch {
		case item.Kind == ToolResult && (len(waiting) == 0 || waiting[0] != item.ID):
			fault("the result %s is not for the next call that awaits one", item.ID)
		case item.Kind == ToolResult:
			waiting = waiting[1:]
		case len(waiting) > 0 && (item.Kind == User || item.fromModel() && !r.Items[i-1].fromModel()):
			fault("item %d parts the call %s from its result", i, waiting[0])
		}
		if item.Kind != ToolCall {
			continue
		}
		if item.ID == "" || item.Name == "" || seen[item.ID] {
			fault("the call %q lacks a name or an id of its own", item.ID)
		}
		if !json.Valid([]byte(item.Text)) || !strings.HasPrefix(strings.TrimSpace(item.Text), "{") {
			fault("the arguments of %s are not a JSON object", item.ID)
		}
		seen[item.ID], waiting = true, append(waiting, item.ID)
	}
	if len(waiting) > 0 {
		fault("the call %s has no result", waiting[0])
	}
	return faults
}

func (i Item) fromModel() bool {
	return i.Kind == Assistant || i.Kind == Reasoning || i.Kind == ToolCall
}

// prefixes counts, by digest, the conversations whose last request was exactly that.
// Not every dialect names its conversation, so a request is known by how it begins.
type prefixes map[[sha256.Size]byte]int

// digests has, at each index, the digest of all that comes before that item. The last covers the whole.
func (r Request) digests() [][sha256.Size]byte {
	digests := [][sha256.Size]byte{sha256.Sum256([]byte(r.System + r.Get("tools").Raw))}
	for i, item := range r.Items {
		digests = append(digests, sha256.Sum256(fmt.Appendf(nil, "%x%q", digests[i], item)))
	}
	return digests
}

func (r Request) beginsReply(i int) bool {
	return r.Items[i].fromModel() && (i == 0 || !r.Items[i-1].fromModel())
}

// extend reports whether the request opens a conversation, or else is the last
// request of one with no more than a reply and new input behind it.
func (p prefixes) extend(r Request) bool {
	digests, lastReply := r.digests(), -1
	for i := range r.Items {
		if r.beginsReply(i) {
			lastReply = i
		}
	}
	defer func() { p[digests[len(r.Items)]]++ }()
	if lastReply < 0 {
		return true
	}
	i := slices.IndexFunc(digests[lastReply:], func(digest [sha256.Size]byte) bool { return p[digest] > 0 })
	if i >= 0 {
		p[digests[lastReply+i]]--
	}
	return i >= 0
}
