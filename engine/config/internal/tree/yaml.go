package tree

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"sluice/engine/event/rawjson"
)

// YAML parses a document; a blank one is Null. Aliases are followed. With an
// [*Error] it returns whatever could be read.
func YAML(text string) (*Node, error) {
	document, err := document(escapeStrays(text))
	if err != nil || document == nil {
		return &Node{Line: 1}, err
	}
	reader := yamlReader{budget: 1<<20 + 4*len(text)}
	return reader.read(document.Content[0], 0), reader.err
}

// document parses text with its comments. It is nil if text holds no value.
func document(text string) (*yaml.Node, error) {
	documents, err := parse(text)
	switch {
	case err != nil:
		return nil, locate(text, err)
	case len(documents) > 1:
		return nil, &Error{documents[1].Line, `"---" starts a second document; a file holds one`}
	case len(documents) == 0:
		return nil, nil
	}
	return documents[0], nil
}

// parse returns the documents that hold a value.
func parse(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document)
		}
	}
}

// locate finds the line of a syntax error. The library names the line where the
// enclosing block began, or none, so look for the fewest lines that fail alike.
func locate(text string, err error) *Error {
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	last := sort.Search(len(lines)-1, func(i int) bool {
		_, failure := parse(strings.Join(lines[:i+1], ""))
		return failure != nil && failure.Error() == err.Error()
	})
	cause := regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(err.Error(), "")
	switch line := strings.TrimLeft(lines[last], " "); {
	case strings.HasPrefix(line, "\t"):
		cause = "YAML is indented with spaces, and this line has a tab"
	case strings.Contains(line, "\x00"):
		cause = "this line has a NUL, as UTF-16 without a byte-order mark does; save the file as UTF-8"
	case strings.HasPrefix(strings.TrimPrefix(line, "- "), "*"):
		cause += "; put quotes round a glob that starts with *"
	case strings.HasPrefix(line, "```"):
		cause = "a Markdown fence is not YAML; delete this line"
	case strings.Contains(strings.Join(lines[max(last-1, 0):last+1], ""), "\u00a0"):
		cause += "; there is a no-break space on this line or the one above"
	}
	return &Error{last + 1, cause}
}

type yamlReader struct {
	// budget bounds what aliases can make of a small file.
	budget int
	err    error
}

func (r *yamlReader) fail(line int, cause string) {
	if r.err == nil {
		r.err = &Error{line, cause}
	}
}

func (r *yamlReader) read(from *yaml.Node, depth int) *Node {
	n := &Node{Line: from.Line}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	r.budget -= 1 + len(from.Value) + len(from.Content)
	switch {
	case depth > rawjson.MaxDepth:
		r.budget = 0
		r.fail(n.Line, fmt.Sprintf("nested more than %d levels deep", rawjson.MaxDepth))
	case r.budget < 0:
		r.fail(n.Line, "aliases make the file too large")
	case from.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			n.Children = append(n.Children, r.read(item, depth+1))
		}
	case from.Kind == yaml.MappingNode:
		n.Kind, n.Children = Map, r.fields(from.Content, depth+1)
	case from.ShortTag() == "!!binary": // how text that is not UTF-8 is saved
		if n.Kind = Text; from.Decode(&n.Text) != nil {
			r.fail(n.Line, "a !!binary value must be base64")
		}
	case from.ShortTag() != "!!null":
		n.Kind, n.Text, n.IsString = Text, from.Value, from.ShortTag() == "!!str"
	}
	return n
}

func (r *yamlReader) fields(pairs []*yaml.Node, depth int) (fields []*Node) {
	seen := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		key, field := r.read(pairs[i], depth), r.read(pairs[i+1], depth)
		if line, ok := seen[key.Text]; ok {
			r.fail(key.Line, fmt.Sprintf("%s is already set at line %d", Quote(key.Text), line))
		}
		seen[key.Text] = key.Line
		field.Key, field.Line = key.Text, key.Line
		fields = append(fields, field)
	}
	return fields
}
