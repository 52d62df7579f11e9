package builtin

import (
	"regexp"

	"github.com/tidwall/gjson"

	"sluice/tools/builtin/internal/patch"
	"sluice/tools/internal/mend"
)

// These functions restate what other agents' tools take. Each leaves alone what
// it cannot restate exactly, so that the call is refused for it.

// pathSpellings are other agents' names for the path of a file.
var pathSpellings = []string{"path", "filePath", "file", "filename", "target_file", "absolute_path"}

func translateRead(c *mend.Call) {
	const cursorEnd = "end_line_one_indexed_inclusive"
	if c.Take("should_read_entire_file", "true") {
		c.Remove("offset", cursorEnd)
	}
	c.Take("should_read_entire_file", "false")
	if span := c.Get("view_range").Array(); len(span) == 2 && !c.Get("offset").Exists() && !c.Get("end_line").Exists() {
		c.Replace("view_range", "offset", span[0])
		c.Replace("view_range", "end_line", span[1])
	}
	first, _ := c.Int("offset")
	first = max(first, 1)
	for _, name := range []string{"end_line", cursorEnd} {
		if last, ok := c.Int(name); ok && last >= first {
			c.Replace(name, "limit", last-first+1)
		}
		c.Take(name, "-1") // to the end
	}
	if c.Named("ls", "list", "list_dir", "list_directory", "list_files") && !c.Get("file_path").Exists() {
		c.Set("file_path", ".")
	}
}

func translateEdit(c *mend.Call) {
	// Anthropic's text editor is three tools in one.
	switch {
	case c.Take("command", "view"):
		c.Tool = "read"
	case c.Take("command", "create"):
		c.Tool = "write"
	}
	c.Take("command", "str_replace")
	c.Take("expected_replacements", "1")
	if edits := c.Get("edits").Array(); len(edits) == 1 {
		c.Spread("edits", edits[0])
	}
}

func translatePatch(c *mend.Call) {
	if converted, err := patch.FromUnified(c.Get("patch").Str); err == nil {
		c.Set("patch", converted)
	}
}

func translateGrep(c *mend.Call) {
	if pattern := c.Get("pattern"); pattern.Type == gjson.String && pattern.Str != "" {
		text := pattern.Str
		if takeFlag(c, true, "literal", "fixed_strings") || takeFlag(c, false, "is_regexp", "is_regex") {
			text = regexp.QuoteMeta(text)
		}
		if takeFlag(c, true, "-i", "ignore_case", "case_insensitive") || takeFlag(c, false, "case_sensitive") {
			text = "(?i)" + text
		}
		if text != pattern.Str {
			c.Set("pattern", text)
		}
	}
	c.Take("output_mode", "content")
	if c.Get("output_mode").Str == "files_with_matches" {
		c.Replace("output_mode", "files_only", true)
	}
	for _, sides := range [][2]string{{"-B", "-A"}, {"before", "after"}} {
		if lines, ok := c.Int(sides[0]); ok && c.Get(sides[1]).String() == c.Get(sides[0]).String() {
			c.Replace(sides[0], "context", lines)
			c.Replace(sides[1], "context", lines)
		}
	}
}

// takeFlag removes the first of these booleans that the call has, and reports whether it had the given value.
func takeFlag(c *mend.Call, value bool, names ...string) bool {
	for _, name := range names {
		if c.Take(name, "true") {
			return value
		}
		if c.Take(name, "false") {
			return !value
		}
	}
	return false
}

func translateJob(c *mend.Call) {
	switch {
	case c.Get("action").Exists():
	case c.Named("BashOutput"):
		c.Set("action", "read")
	case c.Named("KillShell", "KillBash"):
		c.Set("action", "stop")
	}
	translateTimeout(c)
}
