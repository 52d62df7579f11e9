package lsp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/tools"
)

// locate finds a symbol on a line, counted from 1, so that the model need count no columns.
// "x#2" is the line's second x, and the place of "a.b" is that of b.
func locate(text lines, line int, symbol string) (position, error) {
	nth := 1
	if i := strings.LastIndexByte(symbol, '#'); i > 0 {
		if n, err := strconv.Atoi(symbol[i+1:]); err == nil && n > 0 {
			symbol, nth = symbol[:i], n
		}
	}
	source := text.at(line - 1)
	found := occurrences(source, symbol)
	switch {
	case len(found) >= nth:
		name := strings.TrimRightFunc(symbol, func(r rune) bool { return !inName(r) })
		start := found[nth-1] + len(strings.TrimRightFunc(name, inName))
		return position{Line: line - 1, Character: len(utf16.Encode([]rune(source[:start])))}, nil
	case len(found) > 0:
		return position{}, fmt.Errorf("line %d has only %d of %q", line, len(found), symbol)
	}
	missing, nearest := fmt.Errorf("%q is not on line %d", symbol, line), 0
	for i, other := range text {
		if len(occurrences(other, symbol)) > 0 && (nearest == 0 || i+1-line < line-nearest) {
			nearest = i + 1
		}
	}
	if nearest == 0 {
		return position{}, fmt.Errorf("%w, or anywhere in the file", missing)
	}
	return position{}, tools.Advise(missing, fmt.Sprintf("the nearest that has it is line %d", nearest))
}

func inName(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// occurrences lists where a line has the symbol other than as part of a longer name.
func occurrences(line, symbol string) (starts []int) {
	first, _ := utf8.DecodeRuneInString(symbol)
	last, _ := utf8.DecodeLastRuneInString(symbol)
	for from := 0; symbol != ""; {
		i := strings.Index(line[from:], symbol)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(symbol)
		before, _ := utf8.DecodeLastRuneInString(line[:start])
		after, _ := utf8.DecodeRuneInString(line[end:])
		if joined := inName(before) && inName(first) || inName(last) && inName(after); !joined {
			starts = append(starts, start)
		}
		from = end
	}
	return starts
}
