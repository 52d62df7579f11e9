package slash

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/timeline"
	"sluice/tools/builtin"
)

// effects are what some turns did outside the conversation.
type effects struct {
	// changes are in the order in which they were made, at the paths that they have now.
	changes []event.Change
	// ownLine has the paths at which more happened than that a folder came or went.
	ownLine map[string]bool
	// head is the commit that git had checked out at first.
	head string
	// Lines of a report: the files that are no longer the session's, the calls that left
	// no record, and what is known to have changed but was not covered.
	elsewhere, irreversible, gaps list
	unconfined                    bool
}

func (s Session) effectsOf(line *timeline.Timeline, turns []string) (e effects, _ error) {
	now := s.Ledger.Facts().Meta
	e.ownLine = map[string]bool{}
	for entry, err := range line.Entries(turns) {
		if err != nil {
			return e, err
		}
		for _, change := range entry.Changes {
			path, ours := timeline.Place(change.Path, entry.Folders, now)
			if change.Path = path; ours {
				e.changes = append(e.changes, change)
				e.ownLine[path] = e.ownLine[path] || change.Kind != event.KindFolder || change.Chmod != event.Chmod{}
			} else {
				e.elsewhere.add("Left %s alone: it is outside this session's folders", snippet.Code(path))
			}
		}
		for _, gap := range entry.Record.Gaps {
			e.gaps.add("%s", s.describeGap(gap, entry.Folders))
		}
		if entry.Irreversible != "" {
			e.irreversible.add("%s", snippet.Code(snippet.Shorten(entry.Irreversible, maxCall)))
		}
		e.head, e.unconfined = cmp.Or(e.head, entry.Record.Head), e.unconfined || entry.Record.Complete && entry.Record.Unconfined
	}
	return e, nil
}

func (s Session) describeFiles(e effects, restored builtin.Restored) string {
	var done, kept list
	holdsOthers := map[string]bool{} // such a folder goes without saying
	for _, path := range restored.Done {
		holdsOthers[filepath.Dir(path)] = true
	}
	for _, path := range slices.Sorted(slices.Values(restored.Done)) {
		if holdsOthers[path] && !e.ownLine[path] {
			continue
		}
		verb := "Restored"
		if restored.Removed[path] {
			verb = "Removed"
		}
		done.add("%s %s", verb, snippet.Code(s.shortPath(path)))
	}
	for _, file := range restored.Kept {
		kept.add("Left %s alone: %s", snippet.Code(s.shortPath(file.Path)), file.Why)
	}
	return done.markdown("", "restored or removed") + kept.markdown("", "left alone") + e.elsewhere.markdown("", "outside")
}

// describeGap takes the folders in which the gap was recorded.
func (s Session) describeGap(gap event.Gap, then event.Meta) string {
	if gap.Path == "" {
		return gap.Why
	}
	path, _ := timeline.Place(gap.Path, then, s.Ledger.Facts().Meta)
	return snippet.Code(s.shortPath(path)) + ": " + gap.Why
}

// describeRest names what an undo cannot take back.
func (e effects) describeRest() string {
	text := e.gaps.markdown("\nThese changed too, and could not be restored:\n", "") +
		e.irreversible.markdown("\nThese ran, and their effects are not undone:\n", "")
	if e.unconfined {
		text += "\nIf a command did anything outside the workspace, that stays.\n"
	}
	return text
}

// A report has room for maxLines in each list, and maxCall bytes of a call.
const maxLines, maxCall = 50, 500

// A list is lines of a report, each once.
type list struct {
	lines []string
	has   map[string]bool
}

func (l *list) add(format string, args ...any) {
	if l.has == nil {
		l.has = map[string]bool{}
	}
	if line := fmt.Sprintf(format, args...); !l.has[line] {
		l.has[line], l.lines = true, append(l.lines, line)
	}
}

// markdown gives nothing for an empty list. Others says what the lines are that there is no room for.
func (l list) markdown(heading, others string) string {
	if len(l.lines) == 0 {
		return ""
	}
	text := heading + "- " + strings.Join(l.lines[:min(len(l.lines), maxLines)], "\n- ") + "\n"
	if more := len(l.lines) - maxLines; more > 0 {
		text += strings.TrimSpace(fmt.Sprintf("- and %d more %s", more, others)) + "\n"
	}
	return text
}
