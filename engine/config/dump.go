package config

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/engine/config/internal/tree"
)

// hidden stands for a secret.
const hidden = "***"

// Dump prints each setting in force in cwd, with where it came from. Values
// appear as they were written, with no variable expanded and no secret.
func (s Source) Dump(w io.Writer, cwd string) error {
	m := s.Open(cwd).refresh()
	if m.err != nil {
		return m.err
	}
	var out strings.Builder
	for _, e := range inForce(m.entries) {
		fmt.Fprintf(&out, "%s: %s  # %s\n", e.name, masked(e.value, func(string) bool { return true }), e.origin)
	}
	if endpoint, err := m.Endpoint(""); err != nil {
		fmt.Fprintf(&out, "\n# %v\n", err)
	} else {
		key := "no key"
		if origin := m.KeyOrigin(""); origin != "" {
			key = "the key in " + origin
		}
		fmt.Fprintf(&out, "\n# Requests go to %s (%s, %s dialect) with %s.\n", endpoint.Provider, m.Model, endpoint.Dialect, key)
	}
	if m.Untrusted != nil {
		fmt.Fprintf(&out, "\n# Not in force until you trust the project:\n#   %s\n", strings.Join(m.Untrusted.Items, "\n#   "))
	}
	for _, warning := range m.Warnings {
		fmt.Fprintf(&out, "\n# Warning: %s\n", warning)
	}
	_, err := io.WriteString(w, m.secrets.redact(out.String()))
	return err
}

// inForce drops the entries that stronger ones replaced, and sorts the rest by name.
func inForce(entries []entry) (kept []entry) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if e.adds || !seen[e.name] {
			kept, seen[e.name] = append(kept, e), true
		}
	}
	slices.Reverse(kept)
	slices.SortStableFunc(kept, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return kept
}

// masked returns a copy of a value that is fit to show. It hides what may be
// secret in an MCP server: headers, the variables that are picked, and the
// password and query of an address. References to variables stay.
func masked(n *tree.Node, pick func(variable string) bool) *tree.Node {
	copied := *n
	copied.Children = nil
	for _, child := range n.Children {
		child = masked(child, pick)
		switch {
		case child.Kind != tree.Text:
		case n.Key == "headers", n.Key == "env" && pick(child.Key):
			child.Text = references(child.Text)
		case child.Key == "key_command", child.Key == "client_secret", child.Key == "clientSecret":
			child.Text = references(child.Text)
		case child.Key == "url", child.Key == "base_url":
			if address, query, ok := strings.Cut(child.Text, "?"); ok {
				child.Text = address + "?" + references(query)
			}
			fallthrough
		case n.Key == "args":
			child.Text = password().ReplaceAllString(child.Text, "$1:"+hidden+"@")
		}
		copied.Children = append(copied.Children, child)
	}
	return &copied
}

// references reduces text to the variables that it names.
func references(text string) string {
	var names []string
	for _, match := range reference().FindAllStringSubmatch(text, -1) {
		names = append(names, "${"+match[1]+"}")
	}
	if kept := strings.Join(names, " "); kept != text {
		return strings.TrimSpace(hidden + " " + kept)
	}
	return text
}

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(\w+)`) })
	// password matches no white space or shell syntax, so that it cannot be used to hide a command.
	password = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[\w.%-]*):[\w.%!+=~-]+@`) })
)

// looksSecret picks the variables whose values are kept out of an ask for trust.
// The others must show: a value such as NODE_OPTIONS decides what runs.
func looksSecret(variable string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "PASSWORD", "AUTH"}, func(word string) bool {
		name := strings.ToUpper(variable)
		return name == word || strings.HasSuffix(name, "_"+word)
	})
}
