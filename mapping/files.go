package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// An action is what a call does to a file.
type action uint8

// The actions, in the order in which a title names them: what a diff hides best comes first.
const (
	deletes action = iota
	moves
	adds
	edits
)

// A fileChange is one file's part of a call, from a patch that is being written or from a finished change.
type fileChange struct {
	action        action
	path, source  string // source is where a moved file comes from
	before, after string
	summary       string // stands for a change that has no diff
	continues     bool   // it is a further hunk of the file before it
}

// fileChanges describes changes. A move is recorded as an addition and a
// deletion, and is put together again if the call's patch names it.
func fileChanges(cwd string, changes []event.Change, patch []fileChange) []fileChange {
	files := make([]fileChange, len(changes))
	index := map[string]int{}
	for i, change := range changes {
		f := fileChange{action: edits, path: change.Path, summary: change.Summary()}
		f.before, f.after = change.Text()
		switch {
		case change.Before == "" && change.Old == "":
			f.action = adds
		case change.Before != "" && change.After == "":
			f.action = deletes
		}
		f.continues = i > 0 && f.action == edits && changes[i-1].Path == f.path
		files[i], index[absolute(cwd, f.path)] = f, i
	}
	for _, move := range patch {
		from, hasSource := index[absolute(cwd, move.source)]
		to, hasTarget := index[absolute(cwd, move.path)]
		if move.action == moves && hasSource && hasTarget && files[from].action == deletes && files[to].action == adds {
			files[to].action, files[to].source, files[to].before = moves, files[from].path, files[from].before
			files[to].summary = cmp.Or(files[to].summary, files[from].summary)
			files[from] = fileChange{action: edits}
		}
	}
	return slices.DeleteFunc(files, func(f fileChange) bool { return f == fileChange{action: edits} })
}

// filesLabel says what happens to the files, as in "Delete a; move b to c; edit d, e".
func filesLabel(cwd, editWord string, files ...fileChange) label {
	const maxNames = 3
	var clauses []label
	for action, verb := range [...]string{deletes: "Delete", moves: "Move", adds: "Add", edits: editWord} {
		var names []string
		count := 0
		for _, f := range files {
			if int(f.action) != action || f.continues {
				continue
			}
			if count++; count <= maxNames {
				names = append(names, f.name(cwd))
			}
		}
		clause := label{words: verb, subject: strings.Join(names, ", ")}
		if count > maxNames {
			clause.subject += fmt.Sprintf(" and %d more", count-maxNames)
		}
		if len(clauses) > 0 {
			clause.words = strings.ToLower(verb)
		}
		if count > 0 {
			clauses = append(clauses, clause)
		}
	}
	clauses[0].more = clauses[1:]
	return clauses[0]
}

func (f fileChange) name(cwd string) string {
	if f.action == moves {
		return relative(cwd, f.source) + " to " + relative(cwd, f.path)
	}
	return relative(cwd, f.path)
}

func (f fileChange) heading(cwd string) string {
	f.continues = false
	return filesLabel(cwd, "Edit", f).plain()
}

const notText = "cannot be shown as text"

// instead returns the words to show in the place of a diff, if there can be none.
func (f fileChange) instead() string {
	if f.summary == "" && (strings.Contains(f.before, "\x00") || strings.Contains(f.after, "\x00")) {
		return notText
	}
	return f.summary
}

// diffs gives a diff for each file. Where the editor would not name them, and
// there are more than the title can stand for, each has a heading.
func (m *Mapper) diffs(files []fileChange, several bool) (content []wire.ToolContent) {
	for _, f := range files {
		path := absolute(m.cwd, f.path)
		if words := f.instead(); path == "" || words != "" {
			content = append(content, plainText(f.heading(m.cwd)+" ("+cmp.Or(words, notText)+")")...)
			continue
		}
		if several && m.client.UnnamedDiffs && !f.continues {
			content = append(content, plainText(f.heading(m.cwd))...)
		}
		content = append(content, wire.Diff{Path: path, OldText: f.before, NewText: f.after, Created: f.action == adds})
	}
	return content
}

// oneDiff puts a reason and any number of files into a single diff, for an editor that
// draws no more. What is to be read is given as added lines, since unchanged ones may be folded.
func oneDiff(cwd, reason string, files []fileChange) wire.Diff {
	var before, after strings.Builder
	if reason != "" {
		after.WriteString("# " + flat(reason) + "\n")
	}
	for _, f := range files {
		if !f.continues {
			after.WriteString("# " + f.heading(cwd) + "\n")
		}
	}
	for _, f := range files {
		if words := f.instead(); words != "" {
			f.before, f.after = "", "("+words+")"
		}
		rule := "===== " + f.heading(cwd) + "\n"
		before.WriteString(rule + endLine(f.before))
		after.WriteString(rule + endLine(f.after))
	}
	return wire.Diff{Path: cmp.Or(absolute(cwd, files[0].path), cwd), OldText: before.String(), NewText: after.String()}
}
