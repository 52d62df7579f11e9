package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sluice/engine/event/rawjson"
)

// JSON parses a document; a blank one is Null. With an [*Error] it returns
// whatever came before the fault.
func JSON(text string) (*Node, error) {
	root, text := &Node{Line: 1}, escapeStrays(text)
	if strings.TrimSpace(text) == "" {
		return root, nil
	}
	if err := rawjson.CheckDepth(text); err != nil {
		return root, &Error{1, err.Error()}
	}
	reader := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	reader.UseNumber()
	reader.read(root)

	// A decoder's tokens neither place a fault exactly nor mind what follows the value.
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		return root, nil
	}
	at := max(int(syntax.Offset)-1, 0)
	before, cause := strings.TrimRight(text[:at], " \t\n"), syntax.Error()
	if strings.HasSuffix(before, ",") && (text[at] == '}' || text[at] == ']') {
		at, cause = len(before), fmt.Sprintf("JSON allows no comma before %q", text[at])
	}
	return root, &Error{1 + strings.Count(text[:at], "\n"), cause}
}

type jsonReader struct {
	*json.Decoder
	text string
	// line is the line at offset.
	offset, line int
}

// read fills n with the next value, and reports whether it got to the end of it.
func (r *jsonReader) read(n *Node) bool {
	token, err := r.Token()
	if err != nil {
		return false
	}
	offset := int(r.InputOffset())
	r.line += strings.Count(r.text[r.offset:offset], "\n")
	r.offset, n.Line = offset, r.line
	switch token {
	case nil:
		return true
	case json.Delim('['):
		n.Kind = List
	case json.Delim('{'):
		n.Kind = Map
	default:
		n.Kind, n.Text = Text, fmt.Sprint(token)
		return true
	}
	for r.More() {
		var key Node
		if n.Kind == Map && !r.read(&key) {
			return false
		}
		child := &Node{Key: key.Text}
		n.Children = append(n.Children, child)
		if !r.read(child) {
			return false
		}
	}
	_, err = r.Token()
	return err == nil
}
