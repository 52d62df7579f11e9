package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event/patchline"
	"sluice/engine/event/snippet"
	"sluice/tools/builtin/internal/text"
)

const noFile = "/dev/null"

var errNoBeginMark = fmt.Errorf("the first line must be %q", beginMark)

// FromUnified rewrites a unified diff, from git or diff -u, as a patch. Models
// miscount lines, so the numbers are dropped and each hunk is found by its text.
// A diff that says something which a patch cannot is refused.
func FromUnified(diff string) (string, error) {
	lines := strings.Split(strings.Trim(text.LF(diff), "\n"), "\n")
	if len(lines) > 2 && strings.HasPrefix(lines[0], "```") && strings.TrimSpace(lines[len(lines)-1]) == "```" {
		lines = lines[1 : len(lines)-1]
	}
	if len(lines) > 2 && lines[0] == beginMark && lines[len(lines)-1] == endMark {
		lines = lines[1 : len(lines)-1]
	}
	u := unified{parser: parser{lines: lines}, out: []string{beginMark}}
	if !u.atFile() {
		return "", errNoBeginMark
	}
	for ; u.more(); u.skipEmpty() {
		if err := u.file(); err != nil {
			return "", err
		}
	}
	return strings.Join(append(u.out, endMark), "\n"), nil
}

// A unified reads a diff's lines, and collects the patch's.
type unified struct {
	parser
	out []string
}

func (u *unified) sees(prefixes ...string) bool {
	for i, prefix := range prefixes {
		if u.at+i >= len(u.lines) || !strings.HasPrefix(u.lines[u.at+i], prefix) {
			return false
		}
	}
	return true
}

// atNames needs three lines, since the first two could also remove and add a line.
func (u *unified) atNames() bool { return u.sees("--- ", "+++ ", "@@") }

func (u *unified) atFile() bool { return u.sees("diff ") || u.sees("Index: ") || u.atNames() }

func (u *unified) file() error {
	var from, to string
	first := u.at
	for ; u.more() && !u.atNames() && (u.at == first || !u.atFile()); u.at++ {
		line := u.lines[u.at]
		if name, ok := strings.CutPrefix(line, "rename from "); ok {
			from = fileName(name)
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
			to = fileName(name)
		} else if !isPreamble(line) {
			return u.unsupported(u.at)
		}
	}
	renamed := from != "" && to != ""
	if u.atNames() {
		before, after := fileNames(u.lines[u.at][len("--- "):], u.lines[u.at+1][len("+++ "):])
		from, to, u.at = cmp.Or(from, before), cmp.Or(to, after), u.at+2
	}
	switch {
	case from == "" || to == "" || from == noFile && to == noFile:
		return u.unsupported(first)
	case from == noFile:
		u.name(patchline.Add, to)
	case to == noFile:
		u.name(patchline.Delete, from)
	case renamed:
		u.name(patchline.Update, from)
		u.name(patchline.MoveTo, to)
	case from == to:
		u.name(patchline.Update, from)
	default:
		return fmt.Errorf("the diff names both %.200q and %.200q; give the file to change after both --- and +++", from, to)
	}
	for u.skipEmpty(); u.sees("@@"); u.skipEmpty() {
		if err := u.copyHunk(from, to); err != nil {
			return err
		}
	}
	return nil
}

func (u *unified) name(header patchline.Header, path string) {
	u.out = append(u.out, string(header)+" "+path)
}

func (u *unified) copyHunk(from, to string) error {
	var lines []string
	var oldOpen, newOpen bool // whether each side lacks a final line end
	for u.at++; u.more() && !u.atNames(); u.at++ {
		line := u.lines[u.at]
		if u.sees(`\`) && len(lines) > 0 {
			last := lines[len(lines)-1]
			oldOpen, newOpen = oldOpen || !strings.HasPrefix(last, "+"), newOpen || !strings.HasPrefix(last, "-")
		} else if line == "" || strings.Contains(" +-", line[:1]) {
			lines = append(lines, line)
		} else {
			break
		}
	}
	placed := slices.ContainsFunc(lines, func(line string) bool { return line != "" && line[0] != '+' })
	switch {
	case to == noFile:
		return nil
	case oldOpen != newOpen:
		return fmt.Errorf("a patch cannot add or drop the line end at the end of %.200q; leave out the \\ line, or use write", to)
	case from != noFile && !placed:
		return errors.New("a hunk is found by its text and not by line numbers, so give each some lines of context")
	case from != noFile:
		u.out = append(u.out, "@@")
	}
	u.out = append(u.out, lines...)
	return nil
}

func (u *unified) unsupported(at int) error {
	return fmt.Errorf("the diff's line %q is not a change to a file's text; give only ---, +++ and hunks, and do the rest with bash", snippet.Clip(u.lines[at], 200))
}

// isPreamble reports whether a line ahead of a file's hunks asks for nothing.
func isPreamble(line string) bool {
	return slices.ContainsFunc([]string{"diff ", "Index: ", "====", "index ", "similarity index ", "new file mode 100644", "deleted file mode "},
		func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// fileNames removes git's a/ and b/, unless they may be real folders.
func fileNames(from, to string) (string, string) {
	from, to = fileName(from), fileName(to)
	if (strings.HasPrefix(from, "a/") || from == noFile) && (strings.HasPrefix(to, "b/") || to == noFile) {
		return strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	return from, to
}

// fileName removes a timestamp and git's quoting. It returns "" for a name that does not fit on a line.
func fileName(field string) string {
	name, _, _ := strings.Cut(field, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		name = unquoted
	}
	if strings.ContainsAny(name, "\r\n") {
		return ""
	}
	return strings.TrimSpace(name)
}
