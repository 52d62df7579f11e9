package project

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommand keeps a command's nesting within what a recursive parser can take.
const maxCommand = 8 << 10

// shell fills in a command so that the shell takes each value as text. Where
// quoting cannot promise that, as in arithmetic, the placeholder stays.
func (f *filler) shell(command string) string {
	quotes := quoting(command)
	var out strings.Builder
	done := 0
	for _, match := range placeholderPattern().FindAllStringIndex(command, -1) {
		placeholder := command[match[0]:match[1]]
		open, safe := quotes[match[0]]
		if !safe || open == "'" && numbered(placeholder) { // awk '{print $1}'
			continue
		}
		value, _ := f.value(placeholder)
		words := []string{value}
		if open == "" && placeholder == "$ARGUMENTS" {
			words = f.words
		}
		out.WriteString(command[done:match[0]] + open + quote(words) + open)
		done = match[1]
	}
	return out.String() + command[done:]
}

// quote writes words for a shell. As with a variable, an empty one is no word at all.
func quote(words []string) string {
	var quoted []string
	for _, word := range words {
		if word != "" {
			quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'"'"'`)+"'")
		}
	}
	return strings.Join(quoted, " ")
}

// quoting maps the offset of each $ in an ordinary word of a command to the
// quotation mark that is open there, if any.
func quoting(command string) map[int]string {
	if len(command) > maxCommand {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	quotes := map[int]string{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.ParamExp:
			return false
		case *syntax.CallExpr:
			for _, word := range node.Args {
				markQuoting(quotes, word.Parts, "")
			}
		case *syntax.WordIter:
			for _, word := range node.Items {
				markQuoting(quotes, word.Parts, "")
			}
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn || node.Op == syntax.RdrOut || node.Op == syntax.AppOut || node.Op == syntax.WordHdoc {
				markQuoting(quotes, node.Word.Parts, "")
			}
			return node.Hdoc == nil // a value could hold the line that ends the document
		}
		return true
	})
	return quotes
}

func markQuoting(quotes map[int]string, parts []syntax.WordPart, open string) {
	for _, part := range parts {
		start := int(part.Pos().Offset())
		switch part := part.(type) {
		case *syntax.ParamExp:
			quotes[start] = open
		case *syntax.DblQuoted:
			markQuoting(quotes, part.Parts, `"`)
		case *syntax.SglQuoted:
			for i, r := range part.Value {
				if r == '$' && !part.Dollar {
					quotes[start+1+i] = "'"
				}
			}
		}
	}
}

// piecePattern matches the next piece of a word: quoted, escaped or plain.
// An apostrophe that follows a letter or is never closed is plain.
var piecePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'[^']*'|\\[ "']|[\pL\pN]'|.`)
})

// splitWords splits arguments much as a shell would, but expands nothing and
// never fails. A backslash escapes only a space or a quotation mark, so
// Windows paths survive.
func splitWords(text string) (words []string) {
	var word strings.Builder
	started := false
	for _, piece := range append(piecePattern().FindAllString(text, -1), " ") {
		switch {
		case strings.TrimSpace(piece) == "":
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		case len(piece) == 1:
		case piece[0] == '"':
			piece = strings.ReplaceAll(piece[1:len(piece)-1], `\"`, `"`)
		case piece[0] == '\'':
			piece = piece[1 : len(piece)-1]
		case piece[0] == '\\':
			piece = piece[1:]
		}
		word.WriteString(piece)
		started = true
	}
	return words
}
