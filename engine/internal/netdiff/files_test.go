package netdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

func filesOf(d *Diff, limit int) []File {
	same := func(text string) string { return text }
	return d.Files(Format{Limit: limit, Name: same, Redact: same, Readable: func(string) bool { return true }})
}

// signed adds each change under its own number, and lists the changed lines with their authors.
func signed(changes ...event.Change) (lines []string) {
	d := newDiff()
	for _, change := range changes {
		d.author++
		d.Add(change)
	}
	for _, f := range filesOf(d, 1<<20) {
		for _, line := range slices.Concat(f.Hunks...) {
			if line.Mark != " " {
				lines = append(lines, fmt.Sprint(line.Mark, line.Text, " ", line.By))
			}
		}
	}
	return lines
}

func TestEachLineHasItsAuthor(t *testing.T) {
	const long = "alpha\nbeta\ngamma\ndelta\n"
	for name, test := range map[string]struct {
		changes []event.Change
		want    string
	}{
		"equal lines":         {[]event.Change{whole("a", "1\n2\n", "1\n2\n}\n"), whole("a", "1\n2\n}\n", "1\n}\n2\n}\n")}, "+} 2, +} 1"},
		"written over":        {[]event.Change{whole("a", "1\n", "2\n"), whole("a", "2\n", "3\n")}, "-1 1, +3 2"},
		"the user in between": {[]event.Change{whole("a", "1\n2\n", "1\nII\n2\n"), whole("a", "mine\n1\nII\n2\n", "mine\n1\nII\n2\n3\n")}, "+II 1, +3 2"},
		"CRLF":                {[]event.Change{whole("a", "", "1\r\n"), whole("a", "1\r\n", "1\r\n2\r\n")}, "+1 1, +2 2"},
		"a move after an edit": {
			[]event.Change{whole("a", long+"e\n", long+"f\n"), whole("a", long+"f\n", ""), whole("b", "", long+"f\n"), whole("b", long+"f\n", long+"f\ng\n")},
			"-e 1, +f 1, +g 4",
		},
	} {
		if got := strings.Join(signed(test.changes...), ", "); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

// Each step writes lines that name it, at random places.
func TestAuthorsSurviveAnyEdits(t *testing.T) {
	for seed := range uint64(200) {
		random, lines := rand.New(rand.NewPCG(seed, 0)), []string{"first\n"}
		var changes []event.Change
		for step := 1; step <= 12; step++ {
			start := random.IntN(len(lines) + 1)
			end, fresh := min(start+random.IntN(3), len(lines)), slices.Repeat([]string{fmt.Sprintln(step)}, random.IntN(5))
			changes = append(changes, event.Change{Path: "a", Before: fmt.Sprint(step), After: fmt.Sprint(step + 1), Line: start, Offset: len(strings.Join(lines[:start], "")),
				Old: event.Bytes(strings.Join(lines[start:end], "")), New: event.Bytes(strings.Join(fresh, ""))})
			lines = slices.Replace(lines, start, end, fresh...)
		}
		for _, line := range signed(changes...) {
			if text, by, _ := strings.Cut(line[1:], " "); line[0] == '+' && text != by {
				t.Fatalf("seed %d: the line of step %s is put down to %s", seed, text, by)
			}
		}
	}
}

func TestManySmallEditsStaySmall(t *testing.T) {
	var old, fresh strings.Builder
	for i := range 600 {
		fmt.Fprintln(&old, i)
		fmt.Fprintln(&fresh, i+i%3/2*1000)
	}
	d := newDiff(whole("a", old.String(), fresh.String()))
	if f := filesOf(d, 1<<20)[0]; f.Added != 200 || f.Removed != 200 {
		t.Errorf("got +%d -%d for 200 changed lines", f.Added, f.Removed)
	}
	if f := filesOf(d, 100)[0]; f.Added != 200 || f.Hunks != nil || len(f.Notes) != 1 {
		t.Errorf("past the limit: %+v", f)
	}
}
