package why

import (
	"cmp"
	"slices"
	"strings"
)

// A text is what a formatter leaves alone: it has no white space, one kind of
// quote, no comma before a closing bracket and no semicolon at a line's end.
type text struct {
	chars string
	// breaks says of each offset, the last included, whether a line begins or ends there.
	breaks []bool
}

func newText(source string) text {
	chars, breaks := make([]byte, 0, len(source)), make([]bool, 1, len(source)+1)
	drop := func(c byte) {
		if n := len(chars); n > 0 && chars[n-1] == c {
			breaks[n-1] = breaks[n-1] || breaks[n]
			chars, breaks = chars[:n-1], breaks[:n]
		}
	}
	breaks[0] = true
	for line := range strings.Lines(strings.TrimPrefix(source, "\uFEFF")) {
		for _, c := range []byte(line) {
			switch c {
			case ' ', '\t', '\r', '\n', 0: // UTF-16 has the zeros
				continue
			case '\'':
				c = '"'
			case ')', ']', '}':
				drop(',')
			}
			chars, breaks = append(chars, c), append(breaks, false)
		}
		drop(';')
		breaks[len(chars)] = true
	}
	return text{string(chars), breaks}
}

// indexOnly returns where the text has the lines of part, if it has them just once. Otherwise it is -1.
func (t text) indexOnly(part text) int {
	at := strings.Index(t.chars, part.chars)
	if at < 0 || letters(part.chars) == 0 || !t.breaks[at] || !t.breaks[at+len(part.chars)] || strings.Contains(t.chars[at+1:], part.chars) {
		return -1
	}
	return at
}

// replace returns the text with another in the place of length characters.
func (t text) replace(at, length int, with text) text {
	return text{t.chars[:at] + with.chars + t.chars[at+length:], slices.Concat(t.breaks[:at], with.breaks, t.breaks[at+length+1:])}
}

// A place is a stretch of a text: the line that is asked about, or what it once was.
type place struct {
	text
	start, end int
}

// lineOf is the place of one of a file's lines. A last comma is left out, as it comes and goes with the next line.
func lineOf(lines []string, index int) place {
	own := strings.TrimSuffix(newText(lines[index]).chars, ",")
	const more = "x" // keeps the line's end from being dropped a second time
	start := len(newText(strings.Join(lines[:index], "")+own+more).chars) - len(own+more)
	whole := newText(strings.Join(lines, ""))
	if start < 0 || !strings.HasPrefix(whole.chars[min(start, len(whole.chars)):], own) { // a line of stray commas and semicolons
		return place{}
	}
	return place{whole, start, start + len(own)}
}

func (p place) own() string { return p.chars[p.start:p.end] }

// closes reports whether the line only ends what is above it, as "}" and "});" do.
func (p place) closes() bool { return strings.Trim(p.own(), ")]},;") == "" }

// openingLine returns the line that opens the bracket with which the place begins, if that is near.
func (p place) openingLine() string {
	depth := 0
	for i := p.start; i >= max(p.start-4*maxContext, 0); i-- {
		switch p.chars[i] {
		case ')', ']', '}':
			depth++
		case '(', '[', '{':
			depth--
		}
		if depth == 0 {
			start := i
			for !p.breaks[start] {
				start--
			}
			return p.chars[start : i+1]
		}
	}
	return ""
}

// A match is a place that has the characters of another.
type match struct {
	place
	// above and below measure the whole lines around it that the two also share.
	above, below int
	// opener counts the letters of the line that opens both, if they are closing brackets.
	opener int
	// only says that each text has those characters in no other place.
	only bool
}

// maxContext bounds how far two places are compared, each way.
const maxContext = 1 << 10

// matches finds the place's characters in a text, wherever the lines that hold them there are also here.
// So a line that was wrapped or joined is found, and one that was only the start of a longer line is not.
func (p place) matches(in text) (found []match) {
	for from := 0; ; {
		at := strings.Index(in.chars[from:], p.own())
		if at < 0 {
			return found
		}
		m := match{place: place{in, from + at, from + at + len(p.own())}, above: -1, below: -1}
		from += at + 1
		for n := 0; n <= maxContext; n++ {
			if in.breaks[m.start-n] {
				m.above = n
			}
			if n == p.start || n == m.start || p.chars[p.start-n-1] != in.chars[m.start-n-1] {
				break
			}
		}
		for n := 0; n <= maxContext && m.above >= 0; n++ {
			if end := m.end + n; in.breaks[end] || in.chars[end] == ',' && in.breaks[end+1] {
				m.below = n
			}
			if p.end+n == len(p.chars) || m.end+n == len(in.chars) || p.chars[p.end+n] != in.chars[m.end+n] {
				break
			}
		}
		if m.below >= 0 {
			found = append(found, m)
		}
	}
}

// best returns the match with the most in common or, of equals, the nearest.
func (p place) best(in text) (match, bool) {
	found := p.matches(in)
	if len(found) == 0 {
		return match{}, false
	}
	bracket := p.closes() // it belongs to what is above it
	if bracket {
		opener := p.openingLine()
		for i, m := range found {
			if m.openingLine() == opener {
				found[i].opener = letters(opener)
			}
		}
	}
	m := slices.MaxFunc(found, func(a, b match) int {
		if bracket && (a.opener != b.opener || a.above != b.above) {
			return cmp.Or(cmp.Compare(a.opener, b.opener), cmp.Compare(a.above, b.above))
		}
		return cmp.Or(cmp.Compare(a.above+a.below, b.above+b.below), cmp.Compare(distance(b.start, p.start), distance(a.start, p.start)))
	})
	m.only = len(found) == 1
	return m, true
}

func distance(a, b int) int { return max(a-b, b-a) }

// counterpart finds the same line in another text. Each must be the other's
// best match, which keeps a common line from being taken for any other like it.
func (p place) counterpart(in text) (match, bool) {
	there, found := p.best(in)
	if !found {
		return there, false
	}
	back, _ := there.best(p.text)
	there.only = there.only && back.only
	return there, back.start == p.start && back.end == p.end
}

// shared is all that the two places have in common.
func (m match) shared() string { return m.chars[m.start-m.above : m.end+m.below] }

// convincing reports whether a match in the same file is more than chance.
func (m match) convincing() bool {
	const word = 3
	if m.closes() {
		return m.opener+letters(m.chars[m.start-m.above:m.start]) >= word
	}
	return letters(m.shared())-letters(m.own()) >= word || m.only && letters(m.own()) > 0
}

// distinctive reports whether a match is more than chance even in another file.
func (m match) distinctive() bool {
	const phrase, words = 32, 6
	shared := letters(m.shared())
	return shared >= phrase || shared >= words && 2*shared > letters(m.chars)
}

func letters(chars string) (n int) {
	for _, c := range []byte(chars) {
		if isASCIILetter(rune(c)) || c >= 0x80 {
			n++
		}
	}
	return n
}

// isASCIILetter counts digits too.
func isASCIILetter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
