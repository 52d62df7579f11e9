package reply

// A nesting follows the brackets of JSON text as it streams, reading each byte
// once, to tell when it has closed. It does not check that the text is JSON.
type nesting struct {
	depth           int
	begun           bool
	quoted, escaped bool
}

func (n *nesting) scan(text []byte) {
	for _, c := range text {
		switch {
		case n.escaped:
			n.escaped = false
		case n.quoted:
			n.quoted, n.escaped = c != '"', c == '\\'
		case c == '"':
			n.quoted = true
		case c == '{' || c == '[':
			n.depth++
			n.begun = true
		case c == '}' || c == ']':
			n.depth = max(n.depth-1, 0)
		}
	}
}

func (n *nesting) open() bool   { return n.depth > 0 || n.quoted }
func (n *nesting) closed() bool { return n.begun && !n.open() }
