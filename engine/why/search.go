package why

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"sluice/engine/event"
	"sluice/engine/event/rawjson"
	"sluice/engine/history"
	"sluice/engine/journal"
)

// An edit is an event that has changes.
type edit struct {
	// session and turn are the user's. The event is in the journal of author, which may be a subagent.
	session, turn, author string
	seq, time, order      int64
	cwd, callID           string
	changes               []event.Change
	undone                bool
}

// keywords are words that the record of a line's writing must have, whatever its file was then
// called: the line's longest or, if it has none, those of the nearest line above it that has.
func keywords(lines []string, index int) [][]byte {
	const most = 8
	for _, line := range slices.Backward(lines[:index+1]) {
		words := bytes.FieldsFunc([]byte(line), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
		if slices.SortFunc(words, func(a, b []byte) int { return len(b) - len(a) }); len(words) > 0 {
			return words[:min(len(words), most)]
		}
	}
	return nil
}

// search returns, newest first, the edits that stand and have the file's name or all the keywords.
// It goes through all sessions, since one that is now in another folder may have been in this one.
func search(store journal.Store, name string, keywords [][]byte) (edits []edit, doubts []string, _ error) {
	sessions, _, err := store.List("", "", 0)
	if err != nil {
		return nil, nil, err
	}
	keep := filter(name, keywords)
	results := make([]result, len(sessions))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, info := range sessions {
		readers.Go(func() error {
			results[i] = read(store, info.ID, keep)
			return nil
		})
	}
	_ = readers.Wait() // each result has its own error
	forkOf := map[string]string{}
	for i, r := range results {
		if edits, forkOf[sessions[i].ID] = append(edits, r.edits...), r.forkOf; r.err != nil {
			doubts = append(doubts, r.err.Error())
		}
	}
	return standing(edits, forkOf), doubts, nil
}

// filter picks the records that are worth decoding. No JSON string can hold these marks, as its quotes are escaped.
func filter(name string, keywords [][]byte) func([]byte) bool {
	const envelope = 320 // holds a record's type
	quoted := rawjson.AppendString(nil, name)[1:]
	return func(record []byte) bool {
		_, kind, _ := bytes.Cut(record[:min(len(record), envelope)], []byte(`"type":"`))
		switch kind, _, _ = bytes.Cut(kind, []byte(`"`)); event.Type(kind) {
		case event.Meta{}.Type(), event.Rewind{}.Type(), event.Subagent{}.Type():
			return true
		case event.ToolResult{}.Type(), event.FilesChanged{}.Type():
			_, changes, _ := bytes.Cut(record, []byte(`changes":[{"`))
			lacks := func(word []byte) bool { return !bytes.Contains(changes, word) }
			return !lacks(quoted) || !lacks([]byte(`stored":{"`)) || len(keywords) > 0 && !slices.ContainsFunc(keywords, lacks)
		}
		return false
	}
}

// A result is what one session has, with its subagents.
type result struct {
	edits  []edit
	forkOf string
	err    error
}

func read(store journal.Store, id string, keep func([]byte) bool) (r result) {
	events, err := store.Select(id, keep)
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		r.err = err
	}
	var cwd string
	undone := history.Undone(events)
	for _, e := range events {
		found := edit{session: id, turn: e.TurnID, author: id, cwd: cwd, seq: e.Seq, time: e.Time, undone: undone[e.TurnID]}
		switch p := e.Payload.(type) {
		case event.Meta:
			cwd, r.forkOf = p.Cwd, p.ForkOf
		case event.ToolResult:
			found.callID, found.changes, found.order = p.ToolCallID, p.Changes, p.Record.Order
			r.edits = append(r.edits, found)
		case event.FilesChanged:
			found.callID, found.changes, found.order = p.ToolCallID, p.Changes, p.Record.Order
			r.edits = append(r.edits, found)
		case event.Subagent:
			if !strings.HasPrefix(p.ChildID, id+".") { // a fork's pointer to a child that could not be read
				continue
			}
			child := read(store, p.ChildID, keep)
			for _, own := range child.edits {
				own.session, own.turn, own.undone = id, e.TurnID, found.undone
				r.edits = append(r.edits, own)
			}
			r.err = cmp.Or(r.err, child.err)
		}
	}
	return r
}

// standing orders edits, newest first, and leaves out those that were undone. A fork has copies
// of its source's edits, on the same files: the original is kept, and an undo in either counts.
func standing(edits []edit, forkOf map[string]string) []edit {
	forks := func(id string) (n int) {
		for ; forkOf[id] != "" && n < len(forkOf); n++ {
			id = forkOf[id]
		}
		return n
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return len(e.changes) == 0 })
	compare := func(a, b edit) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(b.order, a.order), cmp.Compare(b.seq, a.seq),
			strings.Compare(a.changes[0].Path, b.changes[0].Path), strings.Compare(a.changes[0].After, b.changes[0].After))
	}
	slices.SortFunc(edits, func(a, b edit) int {
		if order := compare(a, b); order != 0 {
			return order
		}
		return cmp.Compare(forks(a.session), forks(b.session))
	})
	var originals []edit
	for _, e := range edits {
		if last := len(originals) - 1; last >= 0 && compare(originals[last], e) == 0 {
			originals[last].undone = originals[last].undone || e.undone
		} else {
			originals = append(originals, e)
		}
	}
	return slices.DeleteFunc(originals, func(e edit) bool { return e.undone })
}
