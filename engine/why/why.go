// Package why finds the turn that wrote a line of a file.
//
// It gathers from the journals the changes that may bear on the line (search.go),
// follows the line back through them, newest first, to the one that added it (trace.go),
// and reads that turn (origin.go). Lines are matched by their words and their
// neighbours (text.go), so it does not matter who has edited, formatted or moved the file since.
package why

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/internal/record"
	"sluice/engine/journal"
	"sluice/tools"
)

// maxFile is the size of the largest file that is looked into.
const maxFile = 64 << 20

// An Answer is what is known of a line.
type Answer struct {
	// Line is its text, as the file has it now.
	Line string
	// Origin is nil if no session is known to have written it.
	Origin *Origin
	// Doubts name what could not be searched.
	Doubts []string
}

// Find looks for the origin of a line, counted from 1, of the file at an absolute path.
func Find(store journal.Store, path string, number int) (answer Answer, err error) {
	if path, err = tools.Resolve(path); err != nil {
		return answer, err
	}
	content, err := readFile(path)
	if err != nil {
		return answer, err
	}
	lines := strings.SplitAfter(strings.TrimSuffix(content, "\n"), "\n")
	if content == "" {
		lines = nil
	}
	if number < 1 || number > len(lines) {
		return answer, fmt.Errorf("there is no line %d in %s, which has %d", number, path, len(lines))
	}
	answer.Line = strings.Trim(strings.ReplaceAll(lines[number-1], "\x00", ""), "\r\n\uFEFF")
	now := lineOf(lines, number-1)
	if now.start == now.end {
		return answer, errors.New("that line is blank, and so like any other; give one that has text")
	}
	edits, doubts, err := search(store, filepath.Base(path), keywords(lines, number-1))
	if err != nil {
		return answer, err
	}
	t := tracer{edits: edits, contents: record.ContentsOf(store), resolved: map[string]string{}, doubts: doubts}
	found, change := t.follow(path, now)
	if found == nil {
		if former := t.formerPath(path, now); former != "" {
			found, change = t.follow(former, now)
		}
	}
	if answer.Doubts = slices.Compact(t.doubts); found != nil {
		answer.Origin, err = readOrigin(store, found, change)
	}
	return answer, err
}

func readFile(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", path)
	case info.Size() > maxFile:
		return "", fmt.Errorf("%s is over %d MiB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	return string(data), err
}
