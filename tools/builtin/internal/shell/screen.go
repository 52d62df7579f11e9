package shell

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"sluice/tools/internal/runes"
)

const (
	// screenSize is how much of the latest text, in bytes, can still be drawn over.
	screenSize = 8 << 10
	// maxMove bounds the number in a control sequence.
	maxMove = 200
	escape  = 0x1b
)

// A screen turns output into the text that a terminal would be left showing, so
// that a progress bar is one line and colours are gone. It follows the codes that
// redraw recent lines, and drops the rest: clearing the screen loses nothing.
type screen struct {
	text   []byte
	cursor int // an index into text

	state  sequenceState
	number int // of the control sequence being read
}

// A sequenceState says how far into an escape sequence the output is.
type sequenceState int

const (
	inText    sequenceState = iota
	inEscape                // after ESC
	inCharset               // after ESC ( and its like
	inControl               // after ESC [
	inString                // after ESC ] and its like: a title or a link's address
)

// draw takes whole characters, and writes to out what has scrolled out of reach.
func (s *screen) draw(out io.Writer, p []byte) {
	for len(p) > 0 {
		p = p[s.step(p):]
		if len(s.text) > 2*screenSize {
			s.scroll(out, len(s.text)-len(runes.Tail(s.text, screenSize)))
		}
	}
}

// flush writes all that is on the screen to out, which must not fail.
func (s *screen) flush(out io.Writer) { s.scroll(out, len(s.text)) }

func (s *screen) scroll(out io.Writer, n int) {
	_, _ = out.Write(s.text[:n])
	s.text = slices.Delete(s.text, 0, n)
	if s.cursor -= n; s.cursor < 0 {
		s.cursor = len(s.text)
	}
}

// step acts on the start of p, and returns how many bytes that took.
func (s *screen) step(p []byte) int {
	switch b := p[0]; {
	case b == escape:
		s.state, s.number = inEscape, 0
	case s.state != inText && s.sequence(b):
	case b == '\r':
		s.cursor = s.lineStart()
	case b == '\b':
		s.left(1)
	case s.cursor == len(s.text):
		n := plainLength(p)
		s.text = append(s.text, p[:n]...)
		s.cursor += n
		return n
	case b == '\n':
		s.newLine()
	default:
		_, n := utf8.DecodeRune(p)
		s.replace(s.cursor, s.cursor+s.under(), p[:n])
		return n
	}
	return 1
}

// plainLength returns how many bytes, up to a limit that keeps the search short, come before a code.
func plainLength(p []byte) int {
	if len(p) > 1024 {
		p = runes.Whole(p[:1024])
	}
	for _, code := range []byte{escape, '\r', '\b'} {
		if i := bytes.IndexByte(p, code); i >= 0 {
			p = p[:i]
		}
	}
	return len(p)
}

// sequence reports whether b is part of the escape sequence. One that is broken
// off ends there, at the latest with its line, so that it hides nothing more.
func (s *screen) sequence(b byte) bool {
	state := s.state
	s.state = inText
	switch {
	case state == inString && b != '\n':
		if b != '\a' {
			s.state = inString
		}
	case b < ' ' || b > '~':
		return false
	case state == inControl && b >= '@':
		s.control(b)
	case state == inControl:
		if s.state = inControl; '0' <= b && b <= '9' {
			s.number = min(10*s.number+int(b-'0'), maxMove)
		}
	case b < '0':
		s.state = inCharset
	case state == inEscape && b == '[':
		s.state = inControl
	case state == inEscape && (b == ']' || b == 'P' || b == '_'):
		s.state = inString
	}
	return true
}

// control carries out a control sequence, given its last byte.
func (s *screen) control(final byte) {
	n := max(s.number, 1)
	switch final {
	case 'A', 'F': // up; what redraws lines does so from their start
		for s.cursor = s.lineStart(); n > 0 && s.cursor > 0; n-- {
			s.cursor--
			s.cursor = s.lineStart()
		}
	case 'B', 'E': // down
		for ; n > 0 && s.lineEnd() < len(s.text); n-- {
			s.newLine()
		}
	case 'C':
		s.right(n)
	case 'D':
		s.left(n)
	case 'G': // to a column
		s.cursor = s.lineStart()
		s.right(n - 1)
	case 'J': // erase below
		if s.number == 0 {
			s.text = s.text[:s.cursor]
		}
	case 'K': // erase the line's end, its start, or both
		from, to := s.cursor, s.cursor
		if s.number != 0 {
			from = s.lineStart()
		}
		if s.number != 1 {
			to = s.lineEnd()
		}
		s.replace(from, to, nil)
	}
}

func (s *screen) replace(from, to int, with []byte) {
	if to-from == len(with) {
		copy(s.text[from:], with)
	} else {
		s.text = slices.Replace(s.text, from, to, with...)
	}
	s.cursor = from + len(with)
}

func (s *screen) newLine() {
	if s.cursor = s.lineEnd(); s.cursor == len(s.text) {
		s.text = append(s.text, '\n')
	}
	s.cursor++
}

func (s *screen) left(n int) {
	for ; n > 0 && s.cursor > 0 && s.text[s.cursor-1] != '\n'; n-- {
		_, size := utf8.DecodeLastRune(s.text[:s.cursor])
		s.cursor -= size
	}
}

func (s *screen) right(n int) {
	for ; n > 0 && s.under() > 0; n-- {
		s.cursor += s.under()
	}
	s.replace(s.cursor, s.cursor, bytes.Repeat([]byte{' '}, n))
}

// under returns the size of the character under the cursor: 0 at the end of a line.
func (s *screen) under() int {
	if r, size := utf8.DecodeRune(s.text[s.cursor:]); r != '\n' {
		return size
	}
	return 0
}

func (s *screen) lineStart() int { return bytes.LastIndexByte(s.text[:s.cursor], '\n') + 1 }

func (s *screen) lineEnd() int {
	line, _, _ := bytes.Cut(s.text[s.cursor:], []byte{'\n'})
	return s.cursor + len(line)
}
