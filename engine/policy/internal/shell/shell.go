// Package shell finds out what a shell script would do, without running it:
// which commands it starts, from which folders, and which files it names.
//
// What it cannot know it marks and does not guess: a value that exists only at
// run time is [Unknown], and a script that may do more than it shows is opaque.
package shell

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sluice/engine/internal/wordlist"
)

// Past these limits a script counts as unreadable.
const (
	maxSize  = 1 << 20 // bytes parsed, with the scripts given to sh -c and eval
	maxDepth = 500     // statements and wrappers within each other
	maxDirs  = 32      // folders that one command might run in
)

// A Script is what a text would do.
type Script struct {
	// Commands are the simple commands, from lists, pipes, substitutions and function bodies alike.
	Commands []Command
	// Redirects are the files that the shell itself opens.
	Redirects []File
	// Opaque says that allowing each command is not enough: loops, functions and
	// arithmetic can change what a command means, or run text as code.
	Opaque bool
	// Variables says that it expands a variable that might hold a secret.
	Variables bool
	// Unreadable says that some of the text could not be parsed. It implies Opaque.
	Unreadable bool
}

// A Command is a program with its arguments, or assignments alone.
type Command struct {
	// Assigns are whole: NAME=value.
	Assigns, Words []Word
	// Dirs are the folders that it might run in.
	Dirs []string
	// Runs are the commands that it starts in turn, as sudo and sh -c do.
	Runs []Command
	// piped says that its input is another command's output.
	piped bool
}

// Parse reads a script that starts in the folder cwd.
func Parse(text, cwd, home string) Script {
	r := reader{home: home}
	r.script(text, []string{cwd})
	r.Opaque = r.Opaque || r.Unreadable
	return r.Script
}

// All yields every command, those that others start included.
func (s Script) All() iter.Seq[Command] {
	return func(yield func(Command) bool) { each(s.Commands, yield) }
}

func each(commands []Command, yield func(Command) bool) bool {
	for _, c := range commands {
		if !yield(c) || !each(c.Runs, yield) {
			return false
		}
	}
	return true
}

// A reader builds a Script. Its methods take the folders that the shell might
// be in, and return those that it might be in afterwards.
type reader struct {
	Script
	home        string
	text        string // being read: the whole script, or one given to sh -c
	size, depth int
}

func (r *reader) script(text string, dirs []string) []string {
	if r.size += len(text); r.size > maxSize {
		r.Unreadable = true
		return dirs
	}
	r.distrust(text)
	defer func(outer string) { r.text = outer }(r.text)
	r.text = text
	// A shell runs the lines before a syntax error, so those count. They are
	// collected first, as a here-document arrives after its statement.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			r.Unreadable = true
			break
		}
		stmts = append(stmts, stmt)
	}
	for _, stmt := range stmts {
		_, dirs = r.stmt(stmt, dirs)
	}
	return dirs
}

// distrust notes text that the parser is known to read otherwise than bash.
func (r *reader) distrust(text string) {
	// Bash joins continued lines before anything else, even to form "$(" or the
	// end of a here-document. The parser agrees only between words.
	continued := strings.Count(text+"\n", "\\\n")
	inWord := continued > strings.Count(text, " \\\n")
	document := strings.Contains(text, "<<")
	r.Opaque = r.Opaque || inWord || document && continued > 0
	// It also takes a carriage return for a space, and skips NUL.
	if inWord && document || strings.Contains(text, "$\\\n") || strings.ContainsAny(text, "\r\x00") {
		r.Unreadable = true
	}
}

// stmt also returns the folders that the shell might be in if s succeeds, so
// that what follows "cd x &&" is looked for in x alone.
func (r *reader) stmt(s *syntax.Stmt, dirs []string) (passed, after []string) {
	defer func() { r.depth-- }()
	if r.depth++; r.depth > maxDepth {
		r.Unreadable = true
		return dirs, dirs
	}
	input := r.redirects(s, dirs)
	passed, after = r.command(s.Cmd, input, dirs)
	if s.Negated || s.Background {
		passed = after
	}
	return passed, after
}

func (r *reader) command(cmd syntax.Command, input string, dirs []string) (passed, after []string) {
	switch cmd := cmd.(type) {
	case nil:
		return dirs, dirs
	case *syntax.CallExpr:
		r.within(cmd, dirs)
		c := Command{Assigns: r.assigns(cmd.Assigns), Words: r.words(cmd.Args), Dirs: dirs}
		c.knowMergeBases()
		passed = r.follow(&c, input)
		r.Commands = append(r.Commands, c)
		return passed, r.union(passed, dirs)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			passed, first := r.stmt(cmd.X, dirs)
			passed, second := r.stmt(cmd.Y, passed)
			return passed, r.union(second, first)
		}
		after = r.within(cmd, dirs)
		if _, simple := cmd.Y.Cmd.(*syntax.CallExpr); simple && cmd.Op != syntax.OrStmt && !r.Unreadable {
			r.Commands[len(r.Commands)-1].piped = true
		}
		return after, after
	case *syntax.Subshell:
		r.within(cmd, dirs)
		return dirs, dirs
	case *syntax.DeclClause:
		words := append([]Word{literal(cmd.Variant.Value)}, r.assigns(cmd.Args)...)
		r.Commands = append(r.Commands, Command{Assigns: r.assigns(cmd.Assigns), Words: words, Dirs: dirs})
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok && len(loop.Items) > 0 {
			// To whoever looks for files, a loop's items are values of a variable.
			r.Commands = append(r.Commands, Command{Assigns: r.words(loop.Items), Dirs: dirs})
		}
	}
	after = r.within(cmd, dirs)
	return after, after
}

// within reads the statements inside a node, and notes what makes it opaque.
func (r *reader) within(node syntax.Node, dirs []string) []string {
	syntax.Walk(node, func(node syntax.Node) bool {
		if s, ok := node.(*syntax.Stmt); ok {
			_, dirs = r.stmt(s, dirs)
			return false
		}
		r.Opaque = r.Opaque || !r.transparent(node)
		return true
	})
	return dirs
}

// transparent reports whether a node does nothing beyond what its children
// show. It lists the harmless, so that syntax it has not heard of is opaque.
func (r *reader) transparent(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.CallExpr, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause,
		*syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.ProcSubst, *syntax.Word, *syntax.Lit:
		return true
	case *syntax.SglQuoted:
		return !node.Dollar // shells disagree on where $'...' ends
	case *syntax.DblQuoted:
		return !node.Dollar
	case *syntax.CmdSubst:
		return !node.Backquotes && !node.TempFile && !node.ReplyVar && r.endsPlainly(node)
	case *syntax.ParamExp:
		r.Variables = r.Variables || node.Param == nil || !wordlist.Has("? HOME PATH PWD", node.Param.Value)
		return isVariable(node)
	case *syntax.Assign:
		return node.Index == nil
	case *syntax.DeclClause:
		return node.Variant.Value == "export"
	}
	return false
}

// redirects notes the files that s opens. It returns the text that s is given
// as its input, or Unknown.
func (r *reader) redirects(s *syntax.Stmt, dirs []string) (input string) {
	input = Unknown
	for _, redirect := range s.Redirs {
		r.within(redirect.Word, dirs)
		if redirect.Hdoc != nil {
			r.within(redirect.Hdoc, dirs)
		}
		// {name}>file assigns to name. A shell without &> runs the words after it.
		all := redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll
		if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") || all && s.Cmd != nil && s.Cmd.End().After(redirect.Pos()) {
			r.Opaque = true
		}
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = r.heredoc(redirect)
		case syntax.WordHdoc:
			input = r.word(redirect.Word.Parts).Text
		default:
			for _, name := range r.words([]*syntax.Word{redirect.Word}) {
				r.open(redirect.Op, name, dirs)
			}
		}
	}
	return input
}

func (r *reader) open(op syntax.RedirOperator, name Word, dirs []string) {
	descriptor := (op == syntax.DplIn || op == syntax.DplOut) && strings.Trim(name.Text, "0123456789-") == ""
	if descriptor || slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", pipeName}, name.Text) {
		return
	}
	reads := op == syntax.RdrIn || op == syntax.DplIn
	if reads || op == syntax.RdrInOut {
		r.Redirects = append(r.Redirects, File{Name: name, Dirs: dirs, Use: Reads})
	}
	if !reads {
		r.Redirects = append(r.Redirects, File{Name: name, Dirs: dirs, Use: Writes})
	}
}

// enter returns where a change of folder leads.
func (r *reader) enter(name Word, dirs []string) []string {
	if !name.Known() || name.glob != "" || name.Text == "-" {
		r.Opaque = true
		return dirs
	}
	var entered []string
	for _, dir := range dirs {
		entered = r.union(entered, []string{filepath.Clean(join(dir, name.Text))})
	}
	return entered
}

func (r *reader) union(a, b []string) []string {
	for _, dir := range b {
		switch {
		case slices.Contains(a, dir):
		case len(a) == maxDirs:
			r.Opaque = true
		default:
			a = append(slices.Clip(a), dir)
		}
	}
	return a
}
