package tree

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Edit returns a YAML document, whose top is a map, with a change made to it.
// Comments, order and the blank lines between top-level entries are kept.
func Edit(text string, change func(root Editable)) (string, error) {
	text = escapeStrays(text)
	document, err := document(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if document == nil {
		out.WriteString(commentsOf(text))
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	root := document.Content[0]
	keepGaps(root, strings.Split(text, "\n"))
	change(Editable{root})
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return "", err
	}
	err = encoder.Close()
	return restoreStrays(out.String()), err
}

// commentsOf returns the comments of a document with no value, which the parser drops.
func commentsOf(text string) string {
	var comments strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			comments.WriteString(line + "\n")
		}
	}
	return comments.String()
}

// keepGaps records each blank line above an entry as the start of its comment.
func keepGaps(root *yaml.Node, lines []string) {
	for i := 2; i < len(root.Content); i += 2 {
		key := root.Content[i]
		above := min(key.Line, len(lines)) - 2
		for above > 0 && strings.HasPrefix(lines[above], "#") {
			above--
		}
		if above > 0 && strings.TrimSpace(lines[above]) == "" && root.Content[i-2].FootComment == "" {
			key.HeadComment = "\n" + key.HeadComment
		}
	}
}

// An Editable is a map or list in a document that is being edited.
type Editable struct{ node *yaml.Node }

// Set gives a map's field a single value.
func (e Editable) Set(key, value string) {
	field, n := e.field(key), scalar(value)
	field.Kind, field.Style, field.Tag, field.Value, field.Content = n.Kind, n.Style, n.Tag, n.Value, nil
}

// Delete removes a map's field.
func (e Editable) Delete(key string) {
	if i := e.index(key); i >= 0 {
		e.node.Content = slices.Delete(e.node.Content, i, i+2)
	}
}

// Map returns the map in a field, which it creates if need be.
func (e Editable) Map(key string) Editable { return e.collection(key, yaml.MappingNode) }

// List is like Map, for a list.
func (e Editable) List(key string) Editable { return e.collection(key, yaml.SequenceNode) }

// Add puts a value in a list, or a name in a map, unless it is there.
func (e Editable) Add(value string) {
	if e.node.Kind == yaml.MappingNode {
		e.field(value)
	} else if !slices.ContainsFunc(e.node.Content, func(n *yaml.Node) bool { return n.Value == value }) {
		e.node.Content = append(e.node.Content, scalar(value))
	}
}

// Remove takes a value out of a list.
func (e Editable) Remove(value string) {
	e.node.Content = slices.DeleteFunc(e.node.Content, func(n *yaml.Node) bool { return n.Value == value })
}

func (e Editable) collection(key string, kind yaml.Kind) Editable {
	field := e.field(key)
	if field.Kind == yaml.ScalarNode {
		field.Kind, field.Tag, field.Value = kind, "", ""
	}
	return Editable{field}
}

func (e Editable) index(key string) int {
	for i := 0; i < len(e.node.Content); i += 2 {
		if e.node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// field returns a field's value for changing. An alias gives way to a copy, so that the change is made here alone.
func (e Editable) field(key string) *yaml.Node {
	i := e.index(key)
	if i < 0 {
		i = len(e.node.Content)
		e.node.Content = append(e.node.Content, scalar(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	}
	if alias := e.node.Content[i+1].Alias; alias != nil {
		e.node.Content[i+1] = clone(alias)
	}
	return e.node.Content[i+1]
}

func clone(n *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias}
	for _, child := range n.Content {
		copied.Content = append(copied.Content, clone(child))
	}
	return copied
}

func scalar(value string) *yaml.Node {
	n := new(yaml.Node)
	if n.SetString(value); n.Style == yaml.LiteralStyle {
		n.Style = yaml.DoubleQuotedStyle // a block does not always keep leading white space
	}
	return n
}
