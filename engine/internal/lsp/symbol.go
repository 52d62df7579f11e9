package lsp

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// locate finds a symbol, so that the model need count no columns: on the line given, counted from 1, or else on the nearest line of code.
// "x#2" is the line's second x. The place of "a.b" is that of b, which also stands for it where the file has no a.b.
func locate(text lines, line int, symbol string) (position, error) {
	nth := 1
	if i := strings.LastIndexByte(symbol, '#'); i > 0 {
		if n, err := strconv.Atoi(symbol[i+1:]); err == nil && n > 0 {
			symbol, nth = symbol[:i], n
		}
	}
	whole := strings.TrimRightFunc(symbol, func(r rune) bool { return !inName(r) })
	qualifier := strings.TrimRightFunc(whole, inName)
	nearest := nearestWith(text, line, symbol)
	if nearest == 0 {
		if nearest = nearestWith(text, line, whole[len(qualifier):]); nearest == 0 {
			return position{}, fmt.Errorf("%q is nowhere in the file's code", symbol)
		}
		symbol, qualifier = whole[len(qualifier):], ""
	}
	source := text.at(nearest - 1)
	found := occurrences(source, symbol)
	if len(found) < nth {
		return position{}, fmt.Errorf("line %d has only %d of %q", nearest, len(found), symbol)
	}
	return position{Line: nearest - 1, Character: len(utf16.Encode([]rune(source[:found[nth-1]+len(qualifier)])))}, nil
}

// comment matches a line that is one, in the usual languages.
var comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(//|/\*|(#|\*|--) )`) })

// nearestWith returns 0 if no line has the symbol. A comment counts only if it is the line given.
func nearestWith(text lines, line int, symbol string) (nearest int) {
	for i, source := range text {
		if (nearest == 0 || i+1-line < line-nearest) && len(occurrences(source, symbol)) > 0 && (i+1 == line || !comment().MatchString(source)) {
			nearest = i + 1
		}
	}
	return nearest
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
