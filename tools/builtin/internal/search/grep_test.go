package search

import (
	"go/build"
	"os/exec"
	"path/filepath"
	"reflect"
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

func grep(t testing.TB, dir, expr string, rg *Ripgrep) []Hit {
	pattern, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	hits, err := Grep{Tree: Tree{Root: dir}, Pattern: pattern, Limit: 1 << 30, MayRead: func(string) bool { return true }, Ripgrep: rg}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return hits
}

func TestRipgrepChangesNoResult(t *testing.T) {
	rg := &Ripgrep{Path: program(t, "rg")}
	files := map[string]string{
		".gitignore": "*.log\n", "sub/.gitignore": "!keep.log\n", "a.log": sample, "sub/keep.log": sample, ".hidden": sample,
		"binary": "\x00" + sample, "late nul": strings.Repeat("-\n", 9000) + "\x00\nneedle", "-dash": sample,
		"bom": "\ufeffneedle\n", "wide": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00\r\x00\n\x00",
	}
	for i, line := range slices.Repeat(strings.SplitAfter(sample, "\n"), 4) {
		files["lines/"+strconv.Itoa(i)] = line
	}
	dir := plant(t, files)
	for _, expr := range expressions {
		expr += `|\d{99}` // with no clue left, ripgrep is used
		if with, without := grep(t, dir, expr, rg), grep(t, dir, expr, nil); !reflect.DeepEqual(with, without) {
			t.Errorf("%q finds\n%v with ripgrep, and\n%v without", expr, with, without)
		}
	}
	// The comparison means something only if ripgrep does rule files out.
	all := slices.Collect(Tree{Root: dir}.Files(t.Context()))
	for _, expr := range []string{`^\w+ \d{2,3}$`, `(?i)\bé|caf.$|[^a-z]le`, "absent"} {
		pattern, _ := Compile(expr)
		if kept := rg.sieve(t.Context(), pattern, slices.Clone(all)); len(kept) == len(all) {
			t.Errorf("%q ruled out nothing", expr)
		}
	}
	if hits := grep(t, dir, `^needle$|\d{99}`, &Ripgrep{Path: filepath.Join(dir, "missing")}); len(hits) != 10 {
		t.Errorf("with a broken ripgrep, got %v", hits)
	}

	// Left to walk by itself, it picks the same files.
	own := exec.Command(rg.Path, "--no-config", "--hidden", "--no-require-git", "--no-ignore-global", "--no-ignore-parent", "--sort=path", "--files", dir)
	if out, err := own.Output(); err != nil || string(out) != strings.Join(all, "\n")+"\n" {
		t.Errorf("ripgrep lists (%v)\n%s", err, out)
	}
}

func TestLinesAreNumberedAcrossBlocks(t *testing.T) {
	const count = maxBlock / 7 // the edge falls within the first needle
	hits := grep(t, plant(t, map[string]string{"f": strings.Repeat("filler\n", count) + "needle\nneedle"}), "needle", nil)
	if want := []Line{{count + 1, "needle", true}, {count + 2, "needle", true}}; len(hits) != 1 || !slices.Equal(hits[0].Lines, want) {
		t.Errorf("got %v", hits)
	}
}

// The clues and the automaton pick the lines that package regexp does.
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

// BenchmarkGoSource searches Go's own source: in Go alone, with ripgrep's help, and with ripgrep alone.
func BenchmarkGoSource(b *testing.B) {
	dir, err := filepath.EvalSymlinks(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		b.Skip("Go's source is not installed")
	}
	for _, c := range [][2]string{
		{"literal", "ErrUnexpectedEOF"}, {"folded", "(?i)deadline exceeded"}, {"choice", "FIXME|XXX|Deprecated:"},
		{"regexp", `func \(\w+ \*\w+\) Close\(`}, {"no-literal", `[A-Z]{5}[a-z]{5}\d`},
	} {
		b.Run(c[0]+"/go", func(b *testing.B) {
			for b.Loop() {
				grep(b, dir, c[1], nil)
			}
		})
		b.Run(c[0]+"/both", func(b *testing.B) {
			for rg := (&Ripgrep{Path: program(b, "rg")}); b.Loop(); {
				grep(b, dir, c[1], rg)
			}
		})
		b.Run(c[0]+"/rg", func(b *testing.B) {
			for rg := program(b, "rg"); b.Loop(); {
				if _, err := exec.Command(rg, "--no-config", "--hidden", "--line-number", c[1], dir).Output(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
