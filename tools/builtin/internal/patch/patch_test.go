package patch

import (
	"reflect"
	"strings"
	"testing"
)

func wrap(body string) string { return beginMark + "\n" + body + "\n" + endMark }

// An update's want is the file afterwards or, after "!", a part of the error.
var updates = []struct{ name, file, hunks, want string }{
	{"plain", "a\nb\nc\n", "@@\n a\n-b\n+B\n c", "a\nB\nc\n"},
	{"whole lines only", "xa\na\n", "-a\n+b", "xa\nb\n"},
	{"in order", "a\na\n", "@@\n-a\n+1\n@@\n-a\n+2", "1\n2\n"},
	{"anchor", "f\nx\ng\nx\n", "@@ g\n-x\n+y", "f\nx\ng\ny\n"},
	{"stacked anchors", "A\n f\nx\nB\n f\nx\n", "@@ B\n@@  f\n-x\n+y", "A\n f\nx\nB\n f\ny\n"},
	{"part of a line as anchor", "x\nfunc g() {\nx\n", "@@ func g\n-x\n+y", "x\nfunc g() {\ny\n"},
	{"anchor repeated as context", "f\nx\n", "@@ f\n f\n-x", "f\n"},
	{"one anchor for two hunks", "f\nx\ny\n", "@@ f\n-x\n@@ f\n-y", "f\n"},
	{"unified header", "a\n", "@@ -1,1 +1,1 @@\n-a\n+b", "b\n"},
	{"insert at anchor", "f\ng\n", "@@ f\n+x", "f\nx\ng\n"},
	{"append", "a\n", "@@\n+b", "a\nb\n"},
	{"empty file", "", "+a", "a\n"},
	{"end of file", "x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"},
	{"open last line", "a\r\nb", " b\n+c", "a\r\nb\r\nc"},
	{"bare empty context", "a\n\nb\n", " a\n\n-b\n+c\n\n", "a\n\nc\n"},
	{"loose context is kept", "\ta  \n“b” – c\nd\n", " a\n \"b\" - c\n-d\n+e", "\ta  \n“b” – c\ne\n"},
	{"exact beats loose", " a\na\n", "-a\n+b", " a\nb\n"},
	{"mixed ends", "a\r\nb\nc\r\n", "+0\n a\n-b\n+B\n c", "0\r\na\r\nB\nc\r\n"},
	{"ambiguous", "x\ny\nx\n", "-x", "!fits at line 1 and at line 3"},
	{"missing", "alpha\nbeta one\n", "-beta two", "!2\tbeta one"},
	{"missing anchor", "a\n", "@@ nowhere\n-a", `!anchor "nowhere"`},
	{"out of order", "a\nb\n", "-b\n@@\n-a", "!hunk 2: its context"},
	{"not at the end", "a\nb\n", "-a\n*** End of File", "!not found"},
}

func TestApply(t *testing.T) {
	for _, c := range updates {
		sections, err := Parse(wrap("*** Update File: f\n" + c.hunks))
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		got, err := Apply(c.file, sections[0].Hunks)
		if part, fails := strings.CutPrefix(c.want, "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestParse(t *testing.T) {
	plain := wrap("*** Add File: a b\n+x\n\n+*** End Patch\n\n*** Delete File: é\n*** Update File: c\n*** Move to: d")
	want := []Section{{Op: Add, Path: "a b", Content: "x\n\n*** End Patch\n"}, {Op: Delete, Path: "é"}, {Op: Update, Path: "c", MoveTo: "d"}}
	for _, patch := range []string{plain, strings.ReplaceAll(plain, "\n", "\r\n"), "apply_patch <<'EOF'\n" + plain + "\nEOF\n", "```\n" + plain + "\n```"} {
		if got, err := Parse(patch); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v and %v", patch, got, err)
		}
	}
	for patch, part := range map[string]string{
		"":                                   "first line",
		beginMark + "\n*** Add File: a\n+cu": "last line",
		wrap(""):                             "no file",
		wrap("--- a/f"):                      `line 2 of the patch, "--- a/f": expected`,
		wrap("*** Add File: "):               "and a path",
		wrap("*** Add File: a\nx"):           `line 3 of the patch, "x": each line of an added file`,
		wrap("*** Update File: a"):           "expected a hunk for a",
		wrap(strings.Repeat("*** Delete File: a\n", 1001)): "at most 1000",
		wrap("*** Update File: a\n-x\ny"):                  "line 4",
	} {
		if _, err := Parse(patch); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.80q gave %v, want %q", patch, err, part)
		}
	}
}

func FuzzPatch(f *testing.F) {
	for _, c := range updates {
		f.Add(c.file, wrap("*** Update File: f\n"+c.hunks))
	}
	f.Fuzz(func(t *testing.T, file, patch string) {
		sections, _ := Parse(patch)
		for _, section := range sections {
			if section.Path == "" {
				t.Fatal("a section has no path")
			}
			got, err := Apply(file, section.Hunks)
			if err != nil || !strings.HasSuffix(file, "\n") {
				continue
			}
			lines := strings.Count(file, "\n")
			for _, hunk := range section.Hunks {
				for _, line := range hunk.Lines {
					lines += strings.Count(line[:1], "+") - strings.Count(line[:1], "-")
				}
			}
			if strings.Count(got, "\n") != lines {
				t.Errorf("%q does not have %d lines", got, lines)
			}
		}
	})
}
