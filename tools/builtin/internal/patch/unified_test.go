package patch

import (
	"strings"
	"testing"
)

// A diff's want is the body of its patch or, after "!", a part of the error.
var diffs = []struct{ name, diff, want string }{
	{"git", "diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@ func f\n a\n\n-b\n+c\n@@ -20 +20 @@\n--- d\n+++ e\n f\n",
		"*** Update File: f\n@@\n a\n\n-b\n+c\n@@\n--- d\n+++ e\n f"},
	{"plain, in a fence, with CRLF", "```diff\r\n--- a/f g\t2026-01-01\r\n+++ a/f g\t2026-01-02\r\n@@\r\n-a\r\n+b\r\n```", "*** Update File: a/f g\n@@\n-a\n+b"},
	{"add and delete", "--- /dev/null\n+++ \"b/\\303\\251\"\n@@ -0,0 +1 @@\n+a\n--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-b", "*** Add File: é\n+a\n*** Delete File: g"},
	{"renames", "diff --git a/f b/g\nsimilarity index 100%\nrename from f\nrename to g\ndiff --git a/h b/i\nrename from h\nrename to i\n--- a/h\n+++ b/i\n@@\n-a\n+b",
		"*** Update File: f\n*** Move to: g\n*** Update File: h\n*** Move to: i\n@@\n-a\n+b"},
	{"inside the marks", wrap("--- f\n+++ f\n@@\n-a\n+b"), "*** Update File: f\n@@\n-a\n+b"},
	{"an open end that stays", "--- f\n+++ f\n@@\n-a\n\\ No newline\n+b\n\\ No newline", "*** Update File: f\n@@\n-a\n+b"},
	{"an open end that is closed", "--- f\n+++ f\n@@\n-a\n\\ No newline\n+a", "!line end"},
	{"placed by number alone", "--- f\n+++ f\n@@ -3,0 +4 @@\n+a", "!context"},
	{"two names", "--- f.orig\n+++ f\n@@\n-a\n+b", "!names both"},
	{"a mode", "diff --git a/f b/f\nold mode 100644\nnew mode 100755", `!"old mode 100644"`},
	{"a line end in a name", "--- /dev/null\n+++ \"b/f\\n*** Delete File: g\"\n@@\n+a", "!not a change"},
	{"a stray line", "--- f\n+++ f\n@@\n-a\nb\n+c", `!"b"`},
	{"a patch", wrap("*** Delete File: f"), "!first line"},
}

func TestFromUnified(t *testing.T) {
	for _, c := range diffs {
		got, err := FromUnified(c.diff)
		if fault, refused := strings.CutPrefix(c.want, "!"); refused && (err == nil || !strings.Contains(err.Error(), fault)) || !refused && got != wrap(c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestParseSaysWhyADiffWasNotConverted(t *testing.T) {
	if _, err := Parse("--- f\n+++ f\n@@ -3,0 +4 @@\n+a"); err == nil || !strings.Contains(err.Error(), "context") {
		t.Errorf("got %v", err)
	}
}

func FuzzFromUnified(f *testing.F) {
	for _, c := range diffs {
		f.Add(c.diff)
	}
	f.Fuzz(func(t *testing.T, diff string) {
		converted, err := FromUnified(diff)
		if err != nil {
			return
		}
		sections, _ := Parse(converted)
		if named := strings.Count(diff, "+++ ") + strings.Count(diff, "rename to "); len(sections) > named {
			t.Errorf("%q names %d files, but %q has %d", diff, named, converted, len(sections))
		}
	})
}
