package proof

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"sluice/engine/internal/wordlist"
)

// Past these limits a command is not taken for a check.
const (
	maxScript = 32 << 10
	maxShells = 4 // sh -c within sh -c
)

// A script is what a shell command's text says of the checks in it.
type script struct {
	checks []usual
	// masked says that it could succeed although one of them failed, or never ran.
	masked bool
	// doesMore says that something else in it may change files, and checksLast that nothing does after its checks begin.
	doesMore, checksLast bool
}

// read finds the usual test, build and lint commands in a shell command.
func read(text string) script {
	r := reader{script: script{checksLast: true}}
	r.text(text, true)
	return r.script
}

// A reader builds a script. The argument `decides` says whether a failure of that part is a failure of the whole.
type reader struct {
	script
	errexit, pipefail bool
	folder            string // as the latest cd has it
	shells            int
}

func (r *reader) text(text string, decides bool) {
	if len(text) > maxScript || r.shells > maxShells {
		r.other()
	} else if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		r.other()
	} else {
		r.list(file.Stmts, decides)
	}
}

func (r *reader) other() { r.doesMore, r.checksLast = true, r.checksLast && len(r.checks) == 0 }

func (r *reader) list(stmts []*syntax.Stmt, decides bool) {
	for i, stmt := range stmts {
		binary, _ := stmt.Cmd.(*syntax.BinaryCmd)
		exits := r.errexit && (binary == nil || binary.Op != syntax.AndStmt) // set -e lets `a && b` go by
		r.stmt(stmt, decides && (i == len(stmts)-1 || exits))
	}
}

func (r *reader) stmt(stmt *syntax.Stmt, decides bool) {
	decides = decides && !stmt.Negated && !stmt.Background
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		r.within(cmd)
		r.call(wordsOf(cmd.Args), decides, slices.ContainsFunc(stmt.Redirs, writesFile))
	case *syntax.BinaryCmd:
		piped := cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
		r.stmt(cmd.X, decides && (cmd.Op == syntax.AndStmt || piped && r.pipefail))
		r.stmt(cmd.Y, decides && cmd.Op != syntax.OrStmt)
	case *syntax.Subshell:
		r.list(cmd.Stmts, decides)
	case *syntax.Block:
		r.list(cmd.Stmts, decides)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			r.stmt(cmd.Stmt, decides)
		}
	case nil, *syntax.FuncDecl:
	default:
		r.within(cmd)
	}
}

// within reads the statements inside a loop, a condition or a substitution.
func (r *reader) within(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		stmt, found := node.(*syntax.Stmt)
		if found {
			r.stmt(stmt, false)
		}
		return !found
	})
}

func (r *reader) call(words []string, decides, redirected bool) {
	if words = unwrapped(words); len(words) == 0 {
		return
	}
	program, args := path.Base(words[0]), words[1:]
	switch kind := kindOf(words); {
	case kind != "":
		if rewrites(words) {
			r.other()
		}
		r.checks, r.masked = append(r.checks, usual{kind, r.folder, strings.Join(words, " ")}), r.masked || !decides
	case wordlist.Has("sh bash zsh", program) && len(args) == 2 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c"):
		inner := reader{script: r.script, folder: r.folder, shells: r.shells + 1}
		inner.text(args[1], decides)
		r.script = inner.script
	case program == "set":
		r.set(args)
	case program == "cd":
		r.folder = path.Join(append([]string{r.folder}, args...)...)
	case redirected, !wordlist.Has(inert, program), program == "tee" && len(r.checks) == 0:
		r.other()
	}
}

// inert are the programs that are put round a check, and change nothing that it should have seen.
const inert = "echo printf true false : exit test [ sleep pwd ls cat head tail grep egrep rg wc cut sort uniq tr tee source . pushd popd"

func (r *reader) set(args []string) {
	on := false
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") {
			if on = arg[0] == '-'; strings.Contains(arg, "e") {
				r.errexit = on
			}
		} else if arg == "pipefail" {
			r.pipefail = on
		}
	}
}

func writesFile(redirect *syntax.Redirect) bool {
	return slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, redirect.Op) && redirect.Word.Lit() != "/dev/null"
}

// wordsOf drops quotes. What is known only when the command runs becomes a $.
func wordsOf(args []*syntax.Word) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = unquoted(arg.Parts)
	}
	return words
}

func unquoted(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(part.Parts))
		default:
			text.WriteByte('$')
		}
	}
	return text.String()
}
