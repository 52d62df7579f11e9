package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton matches ASCII lines with one table look-up a byte, where package
// regexp would follow every thread of the program. The table is filled in as it is used.
type automaton struct {
	prog *syntax.Prog
	// table has a row for each state and a column for each byte. An entry is the
	// start of the next state's row, or a verdict, or unknown.
	table  []int32
	states []state
	rows   map[string]int32 // by a state's key
}

// A state is the threads that wait after some input, and the kind of its last character.
type state struct {
	threads []uint32
	last    rune
}

const (
	rowSize = 256
	// endOfLine is the column for the end of the input, which no byte of a line uses.
	endOfLine = '\n'
	// maxStates bounds the table at 1 MiB.
	maxStates = 1024
)

// Entries that are not rows. Nothing leads back to row 0, the start, so 0 is free.
const (
	unknown int32 = -iota
	matches
	fails
	undecided
)

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog, rows: map[string]int32{}}
	a.row(state{last: -1})
	return a
}

// match is not sure of a line that it cannot settle before a byte that is not
// ASCII, or that needs more states than it may have.
func (a *automaton) match(line []byte) (matched, sure bool) {
	row, table := int32(0), a.table
	for _, b := range line {
		next := table[row+int32(b)]
		if next <= unknown {
			if next = a.step(row, b); next < unknown {
				return next == matches, next != undecided
			}
			table = a.table
		}
		row = next
	}
	return a.step(row, endOfLine) == matches, true
}

func (a *automaton) step(row int32, b byte) int32 {
	if a.table[row+int32(b)] == unknown {
		next := a.advance(a.states[row/rowSize], b)
		a.table[row+int32(b)] = next
	}
	return a.table[row+int32(b)]
}

// advance runs the program over one character, with a new thread starting there.
func (a *automaton) advance(from state, b byte) int32 {
	r := rune(b)
	if r >= utf8.RuneSelf {
		return undecided
	} else if b == endOfLine {
		r = -1
	}
	around := syntax.EmptyOpContext(from.last, r)
	to := state{last: ' '}
	if syntax.IsWordChar(r) {
		to.last = 'a'
	}
	visited := map[uint32]bool{}
	for todo := append([]uint32{uint32(a.prog.Start)}, from.threads...); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matches
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^around == 0 {
				todo = append(todo, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		}
	}
	if b == endOfLine || len(to.threads) == 0 && a.prog.StartCond()&syntax.EmptyBeginText != 0 {
		return fails
	}
	return a.row(to)
}

// row finds or makes the row of a state.
func (a *automaton) row(s state) int32 {
	slices.Sort(s.threads)
	s.threads = slices.Compact(s.threads)
	key := []byte{byte(s.last)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if row, ok := a.rows[string(key)]; ok {
		return row
	}
	if len(a.states) == maxStates {
		return undecided
	}
	row := int32(len(a.table))
	a.table = append(a.table, make([]int32, rowSize)...)
	a.states = append(a.states, s)
	a.rows[string(key)] = row
	return row
}
