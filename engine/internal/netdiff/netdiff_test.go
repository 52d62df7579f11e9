package netdiff

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

func newDiff(changes ...event.Change) *Diff {
	d := &Diff{Load: func(change event.Change) (event.Change, error) {
		if change.Stored != (event.StoredText{}) {
			return change, errors.New("it was dropped")
		}
		return change, nil
	}}
	for _, change := range changes {
		d.Add(change)
	}
	return d
}

func show(d *Diff, limit int) string {
	same := func(text string) string { return text }
	return d.Markdown(Format{Limit: limit, Name: same, Redact: same, Readable: func(path string) bool { return path != "secret" }})
}

// whole is a change that holds all of a file, whose content stands for its hash. An empty one does not exist.
func whole(path, old, fresh string) event.Change {
	return event.Change{Path: path, Before: old, After: fresh, Old: event.Bytes(old), New: event.Bytes(fresh)}
}

func TestHunksAddUpToTheFile(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines, d := make([]string, 40), newDiff()
		for i := range lines {
			lines[i] = fmt.Sprintln(i)
		}
		first := strings.Join(lines, "")
		for step := range 12 {
			start := random.IntN(len(lines) + 1)
			end := min(start+random.IntN(4), len(lines))
			fresh := slices.Repeat([]string{fmt.Sprintln("step", step)}, random.IntN(4))
			change := event.Change{Path: "a", Before: fmt.Sprint(step), After: fmt.Sprint(step + 1), Line: start, Offset: len(strings.Join(lines[:start], "")),
				Old: event.Bytes(strings.Join(lines[start:end], "")), New: event.Bytes(strings.Join(fresh, ""))}
			lines = slices.Replace(lines, start, end, fresh...)
			d.Add(change)
		}
		text := strings.Join(lines, "")
		for _, h := range slices.Backward(d.files[key{path: "a"}].runs[0]) {
			if text[h.offset:h.end()] != h.new || h.line != strings.Count(text[:h.offset], "\n") {
				t.Fatalf("seed %d: %+v is not in its place", seed, h)
			}
			text = text[:h.offset] + h.old + text[h.end():]
		}
		if text != first {
			t.Fatalf("seed %d: taking the hunks back gives %q", seed, text)
		}
	}
}

func TestMarkdown(t *testing.T) {
	const long = "alpha\nbeta\ngamma\ndelta\n"
	for name, test := range map[string]struct {
		changes []event.Change
		want    string
	}{
		"two edits":           {[]event.Change{whole("a", "1\n2\n", "1\nII\n"), whole("a", "1\nII\n", "1\ntwo\n")}, "`a`: +1 -1\n\n```diff\n@@ line 1 @@\n 1\n-2\n+two\n```\n"},
		"there and back":      {[]event.Change{whole("a", "1\n", "2\n"), whole("a", "2\n", "1\n")}, ""},
		"made and deleted":    {[]event.Change{whole("a", "", "1\n"), whole("a", "1\n", "")}, ""},
		"the user in between": {[]event.Change{whole("a", "1\n2\n3\n", "1\nII\n3\n"), whole("a", "mine\n1\nII\n3\n", "mine\n1\ntwo\n3\n")}, "`a`: +1 -1\n\n```diff\n@@ line 1 @@\n 1\n-2\n+two\n 3\n```\n"},
		"back, past the user": {[]event.Change{whole("a", "1\n2\n", "1\nII\n"), whole("a", "mine\n1\nII\n", "mine\n1\n2\n")}, ""},
		"the user's own line": {[]event.Change{whole("a", "1\n", "2\n"), whole("a", "mine\n", "3\n")}, "`a`: +2 -2\n\n```diff\n@@ line 1 @@\n-1\n+2\n@@ line 1 @@\n-mine\n+3\n```\n"},
		"a move":              {[]event.Change{whole("a", long, ""), whole("b", "", long)}, "`b`: moved from `a`\n"},
		"a move with an edit": {[]event.Change{whole("a", long, ""), whole("b", "", long+"e\n")}, "`b`: moved from `a`, +1 -0\n\n```diff\n@@ line 2 @@\n beta\n gamma\n delta\n+e\n```\n"},
		"binary":              {[]event.Change{whole("a", "", "\x00\x01")}, "`a`: new file, binary\n"},
		"a mode":              {[]event.Change{{Path: "a", Before: "h", After: "h", Chmod: event.Chmod{Old: 0o644, New: 0o755}}}, "`a`: mode 644 to 755\n"},
		"a link":              {[]event.Change{{Path: "a", Kind: event.KindLink, Before: "1", After: "2", Old: "x", New: "y", Offset: event.NoOffset}}, "`a`: link to `y`, was to `x`\n"},
		"folders":             {[]event.Change{{Path: "d", Kind: event.KindFolder, After: "h"}, {Path: "d/e", Kind: event.KindFolder, After: "h"}}, "`d/e`: new folder\n"},
		"line ends":           {[]event.Change{whole("a", "1\r\n", "1\n")}, "`a`: only line ends, its encoding or a key changed\n"},
		"dropped text":        {[]event.Change{{Path: "a", Before: "1", After: "2", Stored: event.StoredText{Old: "x"}}}, "`a`: not shown: it was dropped\n"},
		"forbidden":           {[]event.Change{whole("secret", "1\n", "2\n")}, "`secret`: not shown: a rule restricts reading it\n"},
		"fences and escapes":  {[]event.Change{whole("a", "", "```\x1b[2J")}, "`a`: new file, +1 -0\n\n````diff\n@@ line 1 @@\n+```\uFFFD[2J\n\\ No newline at end of file\n````\n"},
	} {
		if got := show(newDiff(test.changes...), 1000); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

func TestMarkdownIsBounded(t *testing.T) {
	d := newDiff()
	for i := range 1000 {
		d.Add(whole(fmt.Sprint(i), "", strings.Repeat("line\n", 1000)))
	}
	got := show(d, 8000)
	if len(got) > 30_000 || !strings.Contains(got, "1001 lines of its diff are left out") || !strings.Contains(got, "Left out: 800 more files.") {
		t.Errorf("got %d bytes, ending in %s", len(got), got[len(got)-300:])
	}
}
