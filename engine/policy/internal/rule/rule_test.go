package rule

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzText holds the matcher against a regular expression, and quoting to its promise.
func FuzzText(f *testing.F) {
	for _, seed := range [][2]string{{"ls:*", "lsof"}, {"ls *", "ls"}, {"git * main", "git push main"}, {`a\*`, "a*"}, {"a*a", "a"}, {`\\*`, `\*`}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if only := ParseText(QuoteText(pattern)); !only.Exact() || !only.Match(Trim(pattern)) {
			t.Errorf("%q, quoted, is %q", pattern, only.pieces)
		}
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) || len(pattern) > 200 {
			return
		}
		parsed := ParseText(pattern)
		var pieces []string
		for _, piece := range parsed.pieces {
			pieces = append(pieces, regexp.QuoteMeta(piece))
		}
		expr := strings.Join(pieces, ".*")
		if head, ok := strings.CutSuffix(expr, " .*"); ok {
			expr = head + "( .*)?"
		}
		want := regexp.MustCompile("(?s)^" + expr + "$").MatchString(text)
		if parsed.Match(text) != want || want && !parsed.MayMatch(text[:len(text)/2]) {
			t.Errorf("%q on %q: got %v, want %v", pattern, text, parsed.Match(text), want)
		}
	})
}

// FuzzPath checks that a quoted path covers itself alone, and that no pattern
// restricts less than it would grant.
func FuzzPath(f *testing.F) {
	if runtime.GOOS == "windows" {
		f.Skip("the names that it makes up are not valid on Windows")
	}
	for _, seed := range [][2]string{{"*.go", "a/b.go"}, {"./a/**", "a/b"}, {"[a", "[a"}, {"{a,b}/c", "b/c"}, {`\*`, "*"}, {"~/", "a"}, {"//", "a"}} {
		f.Add(seed[0], seed[1])
	}
	dir := Real(f.TempDir())
	anchors := Anchors{Cwd: dir, Home: dir, Roots: []string{dir}}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if !filepath.IsLocal(name) || filepath.Clean(name) == "." || len(pattern) > 40 {
			return
		}
		path := filepath.Join(dir, name)
		if only := Granting(QuotePath(anchors.Base, path), anchors); !only.Covers(path) || only.Covers(path+"x") || only.Covers(filepath.Dir(path)) {
			t.Errorf("%q does not stand for %q alone", QuotePath(anchors.Base, path), path)
		}
		if Granting(pattern, anchors).Covers(path) && !Restricting(pattern, anchors).Covers(path) {
			t.Errorf("%q grants %q but does not restrict it", pattern, name)
		}
	})
}
