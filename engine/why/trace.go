package why

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/engine/internal/record"
	"sluice/tools"
)

// A tracer follows a line back through edits.
type tracer struct {
	edits    []edit // newest first
	contents record.Contents
	resolved map[string]string // by the paths that changes have
	doubts   []string
}

// follow returns the edit that added a line to the file at path, and the change in it; or nil.
// It takes each change back as it passes, so that the line has the neighbours that it had then.
func (t *tracer) follow(path string, line place) (*edit, event.Change) {
	for i, e := range t.edits {
		for j, change := range slices.Backward(e.changes) {
			if t.resolve(change.Path) != path {
				continue
			}
			old, fresh, err := t.texts(change)
			if err != nil {
				t.doubts = append(t.doubts, fmt.Sprintf("session %s changed %s, but %v", e.session, path, err))
			}
			before, added := takeBack(line, old, fresh)
			if line = before; added == nil {
				continue
			}
			source, there := t.movedFrom(e, j, *added)
			if source == "" {
				return &t.edits[i], change
			}
			path, line = source, there
			break
		}
	}
	return nil, event.Change{}
}

// takeBack returns the line as it stood before a change or, if it was not there, its place in what the change added.
func takeBack(line place, old, fresh text) (before place, added *place) {
	at, length := line.indexOnly(fresh), len(fresh.chars)
	if at >= 0 && (line.start < at && at < line.end || line.start < at+length && at+length < line.end) {
		at = -1 // the line was then several, and the change has only some
	}
	var inFresh place
	switch {
	case at < 0: // the file has been edited there since
		found, ok := line.counterpart(fresh)
		if !ok || !found.convincing() {
			return line, nil
		}
		inFresh = found.place
	case line.end <= at:
		return place{line.replace(at, length, old), line.start, line.end}, nil
	case line.start >= at+length:
		shift := len(old.chars) - length
		return place{line.replace(at, length, old), line.start + shift, line.end + shift}, nil
	default:
		inFresh = place{fresh, line.start - at, line.end - at}
	}
	inOld, kept := inFresh.counterpart(old)
	switch {
	case !kept:
		return line, &inFresh
	case at < 0:
		return line, nil
	}
	return place{line.replace(at, length, old), at + inOld.start, at + inOld.end}, nil
}

// movedFrom looks for a line that one change added among what the edit's other changes removed.
// It returns the file and the place there, or no file if the line is new.
func (t *tracer) movedFrom(e edit, adder int, line place) (string, place) {
	var source string
	var best match
	for i, change := range e.changes {
		if i == adder || change.Before == "" {
			continue
		}
		old, fresh, _ := t.texts(change) // without them, the move counts as the writing
		there, found := line.counterpart(old)
		if !found || len(there.shared()) <= len(best.shared()) {
			continue
		}
		sameFile, sameContent := change.Path == e.changes[adder].Path, change.Before == e.changes[adder].After
		if _, stayed := there.counterpart(fresh); !stayed && (there.distinctive() || sameFile && there.convincing() || !sameFile && sameContent) {
			source, best = t.resolve(change.Path), there
		}
	}
	return source, best.place
}

// formerPath finds where a line was before the user moved it or its file: another
// file of the project, to which a session wrote that passage, and which no longer has it.
func (t *tracer) formerPath(path string, line place) string {
	project, inRepository := tools.GitRoot(filepath.Dir(path), "")
	for _, e := range t.edits {
		if !inRepository {
			project = t.resolve(e.cwd)
		}
		for _, change := range e.changes {
			other := t.resolve(change.Path)
			if other == path || !tools.Within(project, path) || !tools.Within(project, other) {
				continue
			}
			// Loading the stored text of every file would take too long.
			if change.Stored != (event.StoredText{}) && (change.Before != "" || exists(other)) {
				continue
			}
			_, fresh, _ := t.texts(change)
			if written, found := line.counterpart(fresh); found && written.distinctive() && written.convincing() && !stillHas(other, written.place) {
				return other
			}
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func stillHas(path string, line place) bool {
	content, _ := readFile(path) // one that is gone has nothing
	there, found := line.counterpart(newText(content))
	return found && there.convincing()
}

// texts gives the two sides of a change to a file's content. Those of any other change are empty.
func (t *tracer) texts(change event.Change) (old, fresh text, err error) {
	if change, err = t.contents.Load(change); err != nil || change.Kind != "" {
		return newText(""), newText(""), err
	}
	return newText(string(change.Old)), newText(string(change.New)), nil
}

func (t *tracer) resolve(path string) string {
	if t.resolved[path] == "" {
		resolved, _ := tools.Resolve(path)
		t.resolved[path] = cmp.Or(resolved, path)
	}
	return t.resolved[path]
}
