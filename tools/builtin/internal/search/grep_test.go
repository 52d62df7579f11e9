package search

import (
	"go/build"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var expressions = []string{
	"needle", "(?i)NEEDLE", `^needle$`, `\bneedle\b`, `^\w+ \d{2,3}$`, "caf.$", "é", "(?i)É", "[^a-z]le", "one|(?i:two)|[0-9]",
	`\Qa.b\E`, "^$", `x*`, `\pL\s+\S`, "a\nb", `[^\x00-\x{10FFFF}]`, "\ufffd", `e\B`, `(a|b)*a(a|b){12}$`, `(?s)n.e`, "--flag",
}

const sample = "needle\r\na NEEDLE\néneedle\nword 123\ncaf\xe9\ncafé\n\nTWO a.b --flag\nÉ x\nabbabaabbbabababbbaab"

func search(t testing.TB, dir, expr string) Grep {
	pattern, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	return Grep{Tree: Tree{Root: dir}, Pattern: pattern, Limit: 1 << 30, MayRead: func(string) bool { return true }, Redact: strings.Clone}
}

func grep(t testing.TB, dir, expr string) []Hit {
	hits, err := search(t, dir, expr).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return hits
}

func TestAPanicInAWorkerIsAnError(t *testing.T) {
	g := search(t, plant(t, map[string]string{"a": "needle", "b": "needle", "c": "needle"}), "needle")
	g.MayRead = func(string) bool { panic("a bug") }
	if _, err := g.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("got %v", err)
	}
}

func TestLinesAreNumberedAcrossBlocks(t *testing.T) {
	const count = maxBlock / 7 // the edge falls within the first needle
	hits := grep(t, plant(t, map[string]string{"f": strings.Repeat("filler\n", count) + "needle\nneedle"}), "needle")
	if want := []Line{{count + 1, "needle", true}, {count + 2, "needle", true}}; len(hits) != 1 || !slices.Equal(hits[0].Lines, want) {
		t.Errorf("got %v", hits)
	}
}

// The literals and the automaton pick the lines that package regexp does.
func FuzzMatcher(f *testing.F) {
	for _, expr := range expressions {
		f.Add(expr, sample)
	}
	var manyStates strings.Builder
	for i := range int64(600) {
		manyStates.WriteString(strconv.FormatInt(i*7919*7919, 2) + "\n")
	}
	f.Add(`1[01]{12}$`, manyStates.String())
	f.Fuzz(func(t *testing.T, expr, block string) {
		pattern, err := Compile(expr)
		if err != nil || strings.ContainsAny(block, "\u212a\u017f") {
			return
		}
		var got, want []int
		newMatcher(pattern).lines([]byte(block), func(start int) bool { got = append(got, start); return true })
		for at := 0; at < len(block); {
			line, _, _ := strings.Cut(block[at:], "\n")
			if pattern.regexp.MatchString(strings.TrimSuffix(line, "\r")) {
				want = append(want, at)
			}
			at += len(line) + 1
		}
		if !slices.Equal(got, want) {
			t.Errorf("got lines at %v, want %v", got, want)
		}
	})
}

// BenchmarkGoSource searches Go's own source.
func BenchmarkGoSource(b *testing.B) {
	dir, err := filepath.EvalSymlinks(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		b.Skip("Go's source is not installed")
	}
	for _, c := range [][2]string{
		{"literal", "ErrUnexpectedEOF"}, {"folded", "(?i)deadline exceeded"}, {"choice", "FIXME|XXX|Deprecated:"},
		{"regexp", `func \(\w+ \*\w+\) Close\(`}, {"no-literal", `[A-Z]{5}[a-z]{5}\d`},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				grep(b, dir, c[1])
			}
		})
	}
}
