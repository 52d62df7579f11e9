// Package tree reads YAML and JSON into one shape that remembers its lines, so
// that one decoder serves both and every complaint can say where.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Node is a value. Numbers and booleans are Text, as they were written.
type Node struct {
	Kind Kind
	// Key is the value's name, if it is in a Map.
	Key      string
	Text     string
	Line     int
	Children []*Node
	// IsString tells YAML's "20" from its 20.
	IsString bool
}

// A Kind says what a [Node] holds.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Text
	List
	Map
)

// An Error is a fault at a line of a document.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Cause) }

// Get returns the last child named key, or a Null node.
func (n *Node) Get(key string) *Node {
	for _, child := range slices.Backward(n.Children) {
		if child.Key == key {
			return child
		}
	}
	return &Node{Key: key, Line: n.Line}
}

// String writes the value on one line, in YAML's flow style. Different values
// give different lines, and nothing in the text can act on a terminal.
func (n *Node) String() string {
	switch n.Kind {
	case Null:
		return "null"
	case Text:
		return Quote(n.Text)
	}
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		if parts[i] = child.String(); n.Kind == Map {
			parts[i] = Quote(child.Key) + ": " + parts[i]
		}
	}
	if n.Kind == List {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Quote returns text as it is if that is unmistakable, and quoted if not.
func Quote(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=+~$()", r)
	}
	if text == "" || text == "null" || strings.ContainsFunc(text, special) {
		return strconv.Quote(text)
	}
	return text
}
