// Package partialjson reads the fields of a JSON object while it is still being
// written, as a model writes a tool call's arguments.
//
// The parser keeps its state between deltas and never goes back over its input,
// so the cost is linear however the text is cut. A cut may fall anywhere. If it
// falls inside an escape, a surrogate pair or a UTF-8 character, those few bytes
// wait for the next delta, and no field ever shows half a character.
//
// A field's text only grows, and ends as what encoding/json would decode. The one
// exception is a key that comes again: there too the later value replaces the earlier.
//
// The parser is for display and is not a validator. It decodes the object's own
// strings, and passes over any other value, only looking for its end. So it has
// no stack, and nesting costs nothing.
package partialjson

import (
	"slices"
	"unsafe"
)

// A Field is one member of the object, as far as it has arrived.
// The zero Field is a member whose value has not begun.
type Field struct {
	// Text is a string's decoded content, or any other value's JSON.
	Text     string
	IsString bool
	// Whole tells a finished value from a growing one.
	// A number is whole only once something follows it.
	Whole bool
}

// A Parser reads one object. The zero Parser is ready for use.
type Parser struct {
	state state
	// held is the start of a character that the last delta cut.
	held   []byte
	key    []byte
	values map[string]*value
	value  *value // the latest
	raw    rawScanner
}

type value struct {
	text            []byte // only ever appended to
	isString, whole bool
}

// A state says where in the object the next byte falls.
type state uint8

const (
	beforeObject state = iota
	beforeKey
	inKey
	beforeColon
	beforeValue
	inString
	inRaw
	afterValue
	// stopped is past the closing brace, or at a byte that cannot be there.
	stopped
)

// Feed reads the next piece of the text. If the text is not a JSON object,
// the parser stops where it notices, and keeps the fields that it has.
func (p *Parser) Feed(delta string) {
	rest := []byte(delta) // only read, so the compiler makes no copy
	if len(p.held) > 0 {
		p.held = append(p.held, delta...)
		rest, p.held = p.held, p.held[:0]
	}
	for len(rest) > 0 && p.state != stopped {
		switch p.state {
		case inKey:
			rest, _ = p.readString(&p.key, rest, beforeColon)
		case inString:
			rest, p.value.whole = p.readString(&p.value.text, rest, afterValue)
		case inRaw:
			rest = p.readRaw(rest)
		default:
			rest = p.readPunctuation(rest)
		}
	}
}

// Field returns the member with the given key, in constant time.
func (p *Parser) Field(key string) Field {
	v := p.values[key]
	if v == nil {
		return Field{}
	}
	// As in a strings.Builder, bytes that never change need no copy.
	text := unsafe.String(unsafe.SliceData(v.text), len(v.text))
	return Field{Text: text, IsString: v.isString, Whole: v.whole}
}

func (p *Parser) readPunctuation(in []byte) (rest []byte) {
	switch c := in[0]; {
	case isSpace(c):
	case p.state == beforeObject && c == '{', p.state == afterValue && c == ',':
		p.state = beforeKey
	case p.state == beforeKey && c == '"':
		p.state = inKey
	case p.state == beforeColon && c == ':':
		p.state = beforeValue
	case p.state == beforeValue && c == '"':
		p.beginValue(inString)
	case p.state == beforeValue:
		p.beginValue(inRaw)
		return in // c is part of the value
	default:
		p.state = stopped
	}
	return in[1:]
}

func (p *Parser) beginValue(next state) {
	if p.values == nil {
		p.values = map[string]*value{}
	}
	p.state, p.value = next, &value{isString: next == inString}
	p.values[string(p.key)] = p.value
	p.key = p.key[:0]
}

// readString decodes into out, and enters the state next if the string closes.
func (p *Parser) readString(out *[]byte, in []byte, next state) (rest []byte, closed bool) {
	var why stop
	*out, rest, why = unquote(roomy(*out), in)
	switch why {
	case atQuote:
		p.state = next
		return rest, true
	case atCut:
		if len(rest) > 0 {
			p.held = append(p.held, rest...)
		}
	case atFault:
		p.state = stopped
	}
	return nil, false
}

func (p *Parser) readRaw(in []byte) (rest []byte) {
	n, whole := p.raw.scan(in)
	p.value.text = append(roomy(p.value.text), in[:n]...)
	if whole {
		p.state, p.value.whole = afterValue, true
	}
	return in[n:]
}

// roomy doubles a buffer that is nearly full. Left to append, a large one grows
// by a quarter, and each byte of a long field would be copied five times.
func roomy(text []byte) []byte {
	if cap(text)-len(text) > len(text)/16 {
		return text
	}
	return slices.Grow(text, len(text))
}

// A rawScanner finds the end of a value that is not a string.
type rawScanner struct {
	depth           int
	quoted, escaped bool
}

// scan returns how many bytes of in belong to the value, and whether it ends there.
func (r *rawScanner) scan(in []byte) (n int, whole bool) {
	for i, c := range in {
		switch {
		case r.escaped:
			r.escaped = false
		case r.quoted:
			r.escaped, r.quoted = c == '\\', c != '"'
		case c == '"':
			r.quoted = true
		case c == '{' || c == '[':
			r.depth++
		case r.depth == 0:
			if c == ',' || c == '}' || isSpace(c) {
				return i, true
			}
		case c == '}' || c == ']':
			if r.depth--; r.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(in), false
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
