package slash

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event/snippet"
	"sluice/engine/internal/netdiff"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
	"sluice/tools"
)

const (
	// maxDiff is in bytes. Editors grow slow on a longer message.
	maxDiff = 64 << 10
	// maxUnrecorded is how many calls and files are named as missing from a diff.
	maxUnrecorded = 10
)

// diff is /diff. A number asks for that many turns, and any other argument for the last.
func diff(ctx context.Context, s Session, arguments string) (string, error) {
	line, err := s.timeline()
	if err != nil {
		return "", err
	}
	turns, subject := line.Standing(), "this session"
	if arguments != "" {
		count, _ := strconv.Atoi(arguments)
		if turns, count = line.Last(max(count, 1), s.Ledger.Facts().Turn); count > 1 {
			subject = "the last " + plural(count, "turn")
		} else {
			subject = "the last turn"
		}
	}
	files, unrecorded, err := s.netChange(ctx, line, turns, maxDiff, func(string) bool { return true })
	switch {
	case err != nil:
		return "", err
	case files == "":
		return fmt.Sprintf("No net change is on record for %s.\n%s", subject, unrecorded), nil
	}
	return fmt.Sprintf("The net change of %s:\n\n%s%s", subject, files, unrecorded), nil
}

// netChange shows in Markdown what the turns did to files, and names what may be missing from that.
func (s Session) netChange(ctx context.Context, line *timeline.Timeline, turns []string, limit int, readable func(string) bool) (files, unrecorded string, _ error) {
	if len(turns) == 0 {
		return "", "", nil
	}
	sum, now := netdiff.Diff{Load: record.ContentsOf(s.Store).Load}, s.Ledger.Facts().Meta
	var missing []string
	miss := func(what string) {
		if len(missing) <= maxUnrecorded && !slices.Contains(missing, what) {
			missing = append(missing, what)
		}
	}
	for entry, err := range line.Entries(turns) {
		if err != nil {
			return "", "", err
		}
		if err := ctx.Err(); err != nil {
			return "", "", err
		}
		for _, change := range entry.Changes {
			change.Path, _ = timeline.Place(change.Path, entry.Folders, now)
			sum.Add(change)
		}
		if entry.Irreversible != "" {
			miss(snippet.Code(snippet.Shorten(entry.Irreversible, 200)))
		}
		for _, gap := range entry.Record.Gaps {
			miss(s.describeGap(gap, entry.Folders))
		}
	}
	if len(missing) > maxUnrecorded {
		missing[maxUnrecorded] = "and more"
	}
	if len(missing) > 0 {
		unrecorded = "\nNot on record, so not shown:\n- " + strings.Join(missing, "\n- ") + "\n"
	}
	return sum.Markdown(netdiff.Format{Limit: limit, Name: s.shortPath, Readable: readable, Redact: s.Scope.Redact}), unrecorded, nil
}

// shortPath gives a path from the working folder, if it lies there.
func (s Session) shortPath(path string) string {
	if short, err := filepath.Rel(s.Scope.Cwd, path); err == nil && tools.Within(s.Scope.Cwd, path) {
		return short
	}
	return path
}
