package search

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignores are the ignore files that hold in a folder, the weakest first.
type ignores []ignoreFile

type ignoreFile struct {
	dir   string // with slashes, and one at its end
	rules []rule
}

// A rule is one line of an ignore file.
type rule struct {
	pattern string // in doublestar's syntax
	// suffix is the plain text at the pattern's end, which rules out most names at once.
	suffix                        string
	negated, anchored, folderOnly bool
}

// ignored reports whether the last rule to match a path, which has slashes, excludes it.
func (files ignores) ignored(path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, file := range slices.Backward(files) {
		for _, r := range slices.Backward(file.rules) {
			subject := name
			if r.anchored {
				subject = path[len(file.dir):]
			}
			if (isFolder || !r.folderOnly) && strings.HasSuffix(subject, r.suffix) && doublestar.MatchUnvalidated(r.pattern, subject) {
				return !r.negated
			}
		}
	}
	return false
}

func parseIgnore(dir, content string) ignoreFile {
	file := ignoreFile{dir: filepath.ToSlash(dir)}
	for line := range strings.Lines(content) {
		if r, ok := parseRule(strings.TrimRight(line, "\r\n")); ok {
			file.rules = append(file.rules, r)
		}
	}
	return file
}

func parseRule(line string) (r rule, ok bool) {
	if trimmed := strings.TrimRight(line, " "); trimmed != line && endsInEscape(trimmed) {
		line = trimmed + " "
	} else {
		line = trimmed
	}
	if strings.HasPrefix(line, "#") {
		return rule{}, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.folderOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	r.pattern = toDoublestar(strings.TrimPrefix(line, "/"))
	r.suffix = r.pattern[strings.LastIndexAny(r.pattern, `*?]\/`)+1:]
	return r, r.pattern != "" && !strings.HasSuffix(r.pattern, "/") && doublestar.ValidatePattern(r.pattern)
}

func endsInEscape(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

// toDoublestar bridges the two syntaxes: to git, braces are plain text, classes
// have names, and dir/** is what a folder holds but not the folder.
func toDoublestar(pattern string) string {
	if strings.Contains(pattern, "[:") {
		pattern = strings.NewReplacer(
			"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
			"[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "a-fA-F0-9", "[:space:]", " \t-\r", "[:blank:]", " \t",
		).Replace(pattern)
	}
	var out strings.Builder
	escaped := false
	for _, c := range []byte(pattern) {
		if !escaped && (c == '{' || c == '}') {
			out.WriteByte('\\')
		}
		escaped = c == '\\' && !escaped
		out.WriteByte(c)
	}
	if strings.HasSuffix(pattern, "/**") {
		out.WriteString("/*")
	}
	return out.String()
}
