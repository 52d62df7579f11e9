package slash

import (
	"context"
	"fmt"
	"strconv"

	"sluice/engine/event/snippet"
	"sluice/engine/internal/netdiff"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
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
	sum := netdiff.Diff{Load: record.ContentsOf(s.Store).Load}
	_, missing, err := sum.AddTurns(ctx, netdiff.Turns{Entries: line.Entries(turns), Folders: s.Ledger.Facts().Meta})
	if err != nil {
		return "", "", err
	}
	format := netdiff.Format{Limit: limit, Name: s.shortPath, Readable: readable, Redact: s.Scope.Redact}
	if len(missing) > 0 {
		unrecorded = "\nNot on record, so not shown:\n"
	}
	for _, what := range missing[:min(len(missing), maxUnrecorded)] {
		unrecorded += "- " + what.Describe(format, snippet.Code) + "\n"
	}
	if len(missing) > maxUnrecorded {
		unrecorded += "- and more\n"
	}
	return sum.Markdown(format), unrecorded, nil
}

func (s Session) shortPath(path string) string { return timeline.Short(path, s.Scope.Cwd) }
