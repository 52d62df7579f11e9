package shell

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a word's text for a value that exists only at run time.
// No real argument can hold it.
const Unknown = "\x00"

const (
	// pipeName stands for the name that a process substitution is given.
	pipeName = "/dev/fd/63"
	// maxBraces is the most words that one word's braces are expanded to.
	maxBraces = 64
)

// A Word is one argument.
type Word struct {
	// Source is the word as written. Text is what the program gets: quotes are
	// removed and the home folder filled in, but wildcards are left.
	Source, Text string
	// glob is Text as a pattern, if it has wildcards.
	glob string
}

// Known reports whether the whole of the word is known before it runs.
func (w Word) Known() bool { return !strings.Contains(w.Text, Unknown) }

func literal(text string) Word { return Word{Source: text, Text: text} }

func (r *reader) source(node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(r.text)))
	return r.text[min(node.Pos().Offset(), end):end]
}

func (r *reader) assigns(assigns []*syntax.Assign) []Word {
	var words []Word
	for _, assign := range assigns {
		var word Word
		if assign.Value != nil {
			word = r.word(assign.Value.Parts)
		}
		if assign.Name != nil {
			name := assign.Name.Value
			if assign.Append {
				name += "+"
			}
			if !assign.Naked {
				name += "="
			}
			word = Word{Text: name + word.Text}
		}
		word.Source = r.source(assign)
		words = append(words, word)
	}
	return words
}

// words expands braces, so it may return more words than it is given.
func (r *reader) words(nodes []*syntax.Word) []Word {
	var words []Word
	for _, node := range nodes {
		split := *node
		syntax.SplitBraces(&split)
		choices := expandBraces(split.Parts)
		if choices == nil {
			words = append(words, Word{Source: r.source(node), Text: Unknown})
		}
		for _, parts := range choices {
			word := r.word(parts)
			if word.Source = word.Text; len(choices) == 1 {
				word.Source = r.source(node)
			} else if r.Opaque = true; word.Text == "" {
				continue // the shell drops it: {,rm} runs rm
			}
			words = append(words, word)
		}
	}
	return words
}

// expandBraces returns each way to choose from the {a,b} in parts, or nil if there are too many.
func expandBraces(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok || brace.Sequence {
			for i := range words {
				words[i] = append(words[i], part)
			}
			continue
		}
		var longer [][]syntax.WordPart
		for _, word := range words {
			for _, elem := range brace.Elems {
				tails := expandBraces(elem.Parts)
				if tails == nil || len(longer)+len(tails) > maxBraces {
					return nil
				}
				for _, tail := range tails {
					longer = append(longer, slices.Concat(word, tail))
				}
			}
		}
		words = longer
	}
	return words
}

// word evaluates parts as far as they are known. It leaves Source empty.
func (r *reader) word(parts []syntax.WordPart) Word {
	var text, glob strings.Builder
	quoted := func(s string) {
		text.WriteString(s)
		glob.WriteString(pattern.QuoteMeta(s, 0))
	}
	for i, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			quoted(r.value(part))
			continue
		}
		bare := lit.Value
		if i == 0 && strings.HasPrefix(bare, "~") {
			user, _, _ := strings.Cut(bare, "/")
			if bare = bare[len(user):]; user == "~" && r.home != "" && (bare != "" || len(parts) == 1) {
				quoted(r.home)
			} else {
				quoted(Unknown)
			}
		}
		text.WriteString(unescape(bare, ""))
		glob.WriteString(bare)
	}
	if !pattern.HasMeta(glob.String(), 0) {
		return Word{Text: text.String()}
	}
	return Word{Text: text.String(), glob: glob.String()}
}

// value returns what a quoted or expanded part stands for.
func (r *reader) value(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		if part.Dollar {
			return decodeEscapes(part.Value)
		}
		return part.Value
	case *syntax.DblQuoted:
		return r.interpolate(part.Parts, "$`\\\"")
	case *syntax.ParamExp:
		if isVariable(part) && part.Param.Value == "HOME" && r.home != "" {
			return r.home
		}
	case *syntax.ProcSubst:
		return pipeName
	}
	return Unknown
}

// interpolate evaluates the inside of double quotes or of a here-document.
func (r *reader) interpolate(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, escapable))
		case *syntax.CmdSubst:
			text.WriteString(r.output(part))
		default:
			text.WriteString(r.value(part))
		}
	}
	return text.String()
}

// output knows the one substitution that models use to quote long text: $(cat <<'EOF' ...).
func (r *reader) output(subst *syntax.CmdSubst) string {
	if len(subst.Stmts) != 1 || len(subst.Stmts[0].Redirs) != 1 {
		return Unknown
	}
	call, _ := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	redirect := subst.Stmts[0].Redirs[0]
	if call == nil || r.source(call) != "cat" || redirect.Op != syntax.Hdoc || redirect.N != nil || !r.verbatim(redirect) {
		return Unknown
	}
	return strings.TrimRight(r.heredoc(redirect), "\n")
}

// endsPlainly reports whether every shell agrees on where a substitution ends.
// Some let a ")" in a here-document end it.
func (r *reader) endsPlainly(subst *syntax.CmdSubst) bool {
	_, document, _ := strings.Cut(r.source(subst), "<<")
	if strings.Count(document, ")") <= 1 {
		return true
	}
	text := r.output(subst)
	if text == Unknown {
		return false
	}
	// Bash ends the document at a line that starts with the delimiter and has a ")".
	delimiter := r.word(subst.Stmts[0].Redirs[0].Word.Parts).Text
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, delimiter) && strings.Contains(line, ")") {
			return false
		}
	}
	// The old bash of macOS counts parentheses, but for those that look quoted.
	return runtime.GOOS != "darwin" || !strings.Contains(plainPair().ReplaceAllString(text, ""), ")")
}

var plainPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\\])\([^()'"\x60\\\n]*\)`) })

// verbatim reports whether a here-document's text is taken as it stands.
func (r *reader) verbatim(redirect *syntax.Redirect) bool {
	return strings.ContainsAny(r.source(redirect.Word), `'"\`)
}

func (r *reader) heredoc(redirect *syntax.Redirect) string {
	switch {
	case redirect.Hdoc == nil:
		return ""
	case r.verbatim(redirect):
		return redirect.Hdoc.Lit()
	}
	return r.interpolate(redirect.Hdoc.Parts, "$`\\")
}

// isVariable reports whether p is just $name or ${name}. The other forms can
// assign, and can evaluate a value as code.
func isVariable(p *syntax.ParamExp) bool {
	return p.Param != nil && !p.Excl && p.Index == nil && p.Slice == nil && p.Repl == nil &&
		p.Exp == nil && p.Names == 0 && !p.Length
}

// unescape drops the backslash before each of the characters in only, or before any if only is empty.
func unescape(s, only string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (only == "" || strings.IndexByte(only, s[i+1]) >= 0) {
			i++
		}
		out = append(out, s[i])
	}
	return string(out)
}

// decodeEscapes evaluates the inside of $'...', as far as its escapes are also Go's.
func decodeEscapes(s string) string {
	var out []byte
	for s != "" {
		r, multibyte, rest, err := strconv.UnquoteChar(s, '\'')
		switch {
		case err != nil:
			return string(out) + Unknown
		case multibyte:
			out = append(out, string(r)...)
		default:
			out = append(out, byte(r))
		}
		s = rest
	}
	return string(out)
}
