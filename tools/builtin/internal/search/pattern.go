package search

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Pattern is a regular expression, to be matched against one line at a time.
type Pattern struct {
	regexp *regexp.Regexp
	prog   *syntax.Prog
	// Every matching line holds one of the literals, if there are any. Looking for
	// plain text is many times faster than running the expression.
	literals literals
}

// Compile reads an expression in Go's syntax.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	found := literalsOf(tree)
	if found.shortest() < 2 {
		found = literals{}
	}
	for i, literal := range found.texts {
		if found.fold {
			found.texts[i] = lowerASCII(nil, literal)
		}
	}
	return &Pattern{re, prog, found}, nil
}

type literals struct {
	texts [][]byte
	// fold says that they are to be looked for with ASCII letters in lower case.
	fold bool
}

// maxLiterals is about where looking for each in turn stops being faster than the automaton.
const maxLiterals = 8

// shortest is the length of the shortest, or 0 if they are of no use.
func (c literals) shortest() int {
	if len(c.texts) == 0 || len(c.texts) > maxLiterals {
		return 0
	}
	return len(slices.MinFunc(c.texts, func(a, b []byte) int { return len(a) - len(b) }))
}

func literalsOf(re *syntax.Regexp) (found literals) {
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		// Some characters match more than their own bytes. So do k and s when folded,
		// but the Kelvin sign and the long s are not worth the literals that they would cost.
		uncertain := func(r rune) bool { return r == utf8.RuneError || fold && r >= utf8.RuneSelf }
		for run := range strings.FieldsFuncSeq(string(re.Rune), uncertain) {
			if len(run) > found.shortest() {
				found = literals{[][]byte{[]byte(run)}, fold}
			}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return literalsOf(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return literalsOf(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if c := literalsOf(sub); c.shortest() > found.shortest() {
				found = c
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			c := literalsOf(sub)
			if c.shortest() == 0 {
				return literals{}
			}
			found = literals{append(found.texts, c.texts...), found.fold || c.fold}
		}
	}
	return found
}

// lowerASCII copies src over dst with A to Z in lower case, eight bytes at a time.
func lowerASCII(dst, src []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	dst = append(append(dst[:0], src...), make([]byte, 7)...)
	for rest := dst; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		low := word &^ highs
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ word & highs
		binary.LittleEndian.PutUint64(rest, word|upper>>2)
	}
	return dst[:len(src)]
}

// A matcher is a pattern with the working memory of one goroutine.
type matcher struct {
	*Pattern
	automaton *automaton
	lowered   []byte
}

func newMatcher(p *Pattern) *matcher { return &matcher{Pattern: p, automaton: newAutomaton(p.prog)} }

// lines yields where each matching line of a block starts.
func (m *matcher) lines(block []byte, yield func(start int) bool) {
	haystack := block
	if m.literals.fold {
		m.lowered = lowerASCII(m.lowered, block)
		haystack = m.lowered
	}
	next := slices.Repeat([]int{-1}, len(m.literals.texts)) // where each literal next occurs
	for at := 0; at < len(block); {
		if len(next) > 0 {
			for i, literal := range m.literals.texts {
				if next[i] < at {
					next[i] = indexFrom(haystack, literal, at)
				}
			}
			first := slices.Min(next)
			if first == len(block) {
				return
			}
			at += bytes.LastIndexByte(block[at:first], '\n') + 1
		}
		line, end := lineAt(block, at)
		matched, sure := m.automaton.match(line)
		if (matched || !sure && m.regexp.Match(line)) && !yield(at) {
			return
		}
		at = end
	}
}

// indexFrom returns len(s) where there is no match.
func indexFrom(s, part []byte, from int) int {
	if i := bytes.Index(s[from:], part); i >= 0 {
		return from + i
	}
	return len(s)
}

// lineAt returns the line that begins at start, without its end, and where the next begins.
func lineAt(block []byte, start int) (line []byte, next int) {
	line, next = block[start:], len(block)
	if i := bytes.IndexByte(line, '\n'); i >= 0 {
		line, next = line[:i], start+i+1
	}
	if last := len(line) - 1; last >= 0 && line[last] == '\r' {
		line = line[:last]
	}
	return line, next
}
