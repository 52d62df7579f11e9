package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
)

// A layer is what one file, the environment or the flags have to say.
type layer struct {
	// path is its file, if that was found.
	path    string
	found   bool
	entries []entry
	// disabledServers names those of a project's .mcp.json that must not start.
	disabledServers []string
	// keyVariables are the variables that its providers name as keys.
	keyVariables []string
	// requestKeys are the values that look like keys in its providers' headers, fields and URLs.
	requestKeys []string
	keys        []storedKey
	// variables are all that it has under env, in force or not.
	variables environ
	// trusted holds the hashes of the consents that the user gave.
	trusted []string
	// warnings are about what is accepted, but not as it was meant.
	warnings []string
	// skipped is the rest of what is not in force, which is told only to those who ask.
	skipped []string
}

// An entry is one setting, provider, server, rule or hook.
type entry struct {
	// name is the entry's id. A stronger entry of the same name replaces it, unless it adds.
	name string
	adds bool
	// value is as written, with no variable expanded.
	value  *tree.Node
	origin string
	// narrows marks what can only take permission away, and so needs no trust.
	narrows bool
	// answer marks a rule that the user added by answering "always".
	answer bool
	// off marks what is not in force.
	off bool
	// recent marks what version 0.1.0 passed over, so that a consent given then does not cover it.
	recent bool
	// oldValue is the part of value that went into such a consent, if only part did.
	oldValue *tree.Node
	// variable is the NAME=value that it gives to commands, if it does.
	variable string
	// apply makes the setting, unless it is one of the switches, which flip sets.
	apply func(*Settings)
	flip  func(*switches)
}

// A decoder turns a file's tree into a layer. It notes the first fault and
// carries on, which keeps the code that walks the tree free of error checks.
type decoder struct {
	layer
	file *file
	env  environ
	// plugin is the one whose file this is, if any.
	plugin *Plugin
	err    error
	// expanded counts the bytes of the values so far.
	expanded int
}

// These keep the cost of any file, such as one in a fresh clone, in proportion to its size.
const (
	maxEntries  = 20_000
	maxWarnings = 10
	maxWarning  = 500
	maxMatcher  = 1 << 10
	maxExpanded = 2 * textfile.MaxSize
)

func (d *decoder) fail(n *tree.Node, format string, args ...any) {
	if d.err == nil {
		d.err = &tree.Error{Line: n.Line, Cause: fmt.Sprintf(format, args...)}
	}
}

// warn is for what the user must hear of at once.
func (d *decoder) warn(n *tree.Node, format string, args ...any) {
	if len(d.warnings) < maxWarnings {
		d.warnings = append(d.warnings, remark(d.origin(n), format, args...))
	} else {
		d.skip(n, format, args...)
	}
}

// skip is for what is not in force, where nothing is at risk.
func (d *decoder) skip(n *tree.Node, format string, args ...any) {
	if len(d.skipped) < maxEntries {
		d.skipped = append(d.skipped, remark(d.origin(n), format, args...))
	}
}

func (d *decoder) skipKeys(fields []*tree.Node) {
	var names []string
	for _, field := range fields {
		if field.Key != "$schema" && field.Key != "description" {
			names = append(names, nameOf(field))
		}
	}
	if names != nil {
		d.skip(fields[0], "sluice has no use for %s", strings.Join(names, ", "))
	}
}

// refuse is for a fault that stops sluice only in a file of its own.
func (d *decoder) refuse(n *tree.Node, format string, args ...any) {
	if d.strict() {
		d.fail(n, format, args...)
	} else {
		d.warn(n, format, args...)
	}
}

// recently decodes what version 0.1.0 passed over. Another tool's file opened then whatever
// it had there, so a fault only leaves that part out.
func (d *decoder) recently(n *tree.Node, decode func(*tree.Node)) {
	if n.Kind == tree.Null {
		return
	}
	earlier, start := d.err, len(d.entries)
	d.err = nil
	decode(n)
	if fault, ok := errors.AsType[*tree.Error](d.err); ok {
		d.entries, d.err = d.entries[:start], nil
		d.refuse(&tree.Node{Line: fault.Line}, "%s", fault.Cause)
	}
	d.err = cmp.Or(earlier, d.err)
	for i := start; i < len(d.entries); i++ {
		d.entries[i].recent, d.entries[i].oldValue = true, nil
	}
}

func remark(origin, format string, args ...any) string {
	return origin + ": " + strings.Map(printable, snippet.Ends(fmt.Sprintf(format, args...), maxWarning))
}

// printable keeps a file's text from acting on a terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// check notes err as a fault in the value of n.
func (d *decoder) check(n *tree.Node, err error) {
	if err != nil {
		d.fail(n, "%s %v", nameOf(n), err)
	}
}

func nameOf(n *tree.Node) string {
	if n.Key == "" {
		return "this"
	}
	return tree.Quote(n.Key)
}

func (d *decoder) origin(n *tree.Node) string {
	return fmt.Sprintf("%s:%d", d.file.path, max(n.Line, 1))
}

func (d *decoder) add(e entry) {
	if len(d.entries) == maxEntries {
		d.fail(e.value, "the file has more than %d entries", maxEntries)
		return
	}
	e.origin = d.origin(e.value)
	d.entries = append(d.entries, e)
}

// strict reports whether the file is sluice's own. Other tools' files hold much that is not ours to judge.
func (d *decoder) strict() bool { return d.file.format != claudeFormat && d.file.format != mcpFormat }

// fields returns the members of a map. If any names are given it returns only those, and a strict file may use no other.
func (d *decoder) fields(n *tree.Node, names ...string) (known []*tree.Node) {
	if n.Kind != tree.Map && n.Kind != tree.Null {
		d.fail(n, `%s must hold "name: value" pairs`, nameOf(n))
		return nil
	}
	var unused []*tree.Node
	for _, field := range n.Children {
		d.requireUTF8(field, field.Key)
		if len(names) == 0 || slices.Contains(names, field.Key) {
			known = append(known, field)
		} else if d.strict() {
			d.unknown(field, names)
		} else {
			unused = append(unused, field)
		}
	}
	d.skipKeys(unused)
	return known
}

func (d *decoder) unknown(n *tree.Node, names []string) {
	switch strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(n.Key)) {
	case "key", "apikey", "token":
		d.fail(n, "settings never hold a key: store it with `sluice login`, or name its variable in a provider's key_env")
	default:
		d.fail(n, "unknown setting %s; expected one of %s", tree.Quote(n.Key), strings.Join(names, ", "))
	}
}

func (d *decoder) items(n *tree.Node) []*tree.Node {
	if n.Kind != tree.List && n.Kind != tree.Null {
		d.fail(n, "%s must be a list, such as [a, b]", nameOf(n))
		return nil
	}
	return n.Children
}

// raw returns a single value as written.
func (d *decoder) raw(n *tree.Node) string {
	if n.Kind == tree.Map || n.Kind == tree.List {
		d.fail(n, `%s must be a single value; put quotes round text that has ": " in it or starts with a bracket`, nameOf(n))
	}
	d.requireUTF8(n, n.Text)
	return n.Text
}

// requireUTF8 refuses a name or value whose meaning is unknown: a deny rule with a stray byte would match nothing.
func (d *decoder) requireUTF8(n *tree.Node, text string) {
	if tree.HasStray(text) {
		d.fail(n, "this line has a byte that is not UTF-8; save the file as UTF-8")
	}
}

// word returns a keyword, however it was capitalised.
func (d *decoder) word(n *tree.Node) string { return strings.ToLower(strings.TrimSpace(d.raw(n))) }

func (d *decoder) flag(n *tree.Node) (on bool) {
	d.check(n, boolean(&on, d.word(n)))
	return on
}

// text returns a single value with its variables expanded.
func (d *decoder) text(n *tree.Node) string {
	text, err := d.expand(n)
	if err != nil {
		d.fail(n, "%v", err)
	}
	return strings.TrimSpace(text)
}

func (d *decoder) expand(n *tree.Node) (string, error) {
	text, err := d.plugin.fill(d.raw(n))
	if err != nil {
		return "", err
	}
	text, err = d.env.expand(text, maxExpanded-d.expanded)
	d.expanded += len(text)
	switch {
	case errors.Is(err, errTooLong):
		d.expanded = maxExpanded
		d.fail(n, "%v", err)
	case err != nil && d.file.inProject:
		err = fmt.Errorf("%w (a project cannot see a provider's key)", err)
	}
	return text, err
}

// parse hands the value of n, unless it is empty, to a parser.
func (d *decoder) parse(n *tree.Node, parser func(string) error) {
	if text := d.text(n); text != "" {
		d.check(n, parser(text))
	}
}
