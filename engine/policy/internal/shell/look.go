package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/engine/internal/wordlist"
)

// A Look is a command that only reads, and reads only what it names.
type Look struct {
	// Files are all that it may read or list, its own folder included.
	Files []File
	// Risk is how it might yet write, or start another program.
	Risk Risk
}

// A Risk is a way in which a [Look] can be a wrong guess.
type Risk uint8

// The risks, least first.
const (
	NoRisk     Risk = iota
	GitConfig       // git runs the programs that its configuration names
	Unforeseen      // the program is not known well enough, or a wildcard might turn into an option
)

// A viewer is a program that only reads, in most of its forms.
type viewer struct {
	usage
	// acts are the options that write or start a program. indirect are those that read
	// files that the command does not name, and follows those that follow links beneath a folder.
	acts, indirect, follows string
	// accepts, if set, must also pass the arguments.
	accepts func(arguments) bool
	// noFiles marks a program whose arguments are not files.
	noFiles bool
}

func viewerOf(program string) (viewer, bool) {
	switch program {
	case "cat", "head", "tail", "nl", "tac", "rev", "paste", "comm", "cmp", "column", "fold", "od", "stat", "readlink", "realpath":
		return viewer{}, true
	case "echo", "pwd", "true", "false", "basename", "dirname", "seq", "sleep", "tr", "uname", "whoami", "id", "nproc", "which", "type":
		return viewer{noFiles: true}, true
	case "test", "[":
		return viewer{acts: "-v"}, true
	case "printf":
		return viewer{noFiles: true, accepts: func(a arguments) bool { return !printfAssigns().MatchString(joinText(a.all)) }}, true
	case "cd":
		return viewer{accepts: func(a arguments) bool { return len(a.all) == 1 && len(a.operands) == 1 }}, true
	case "command":
		return viewer{noFiles: true, accepts: func(a arguments) bool { return len(a.all) > 0 && a.all[0].Text == "-v" }}, true
	case "date":
		return viewer{noFiles: true, accepts: func(a arguments) bool {
			return !slices.ContainsFunc(a.all, func(w Word) bool { return w.Text != "-u" && !strings.HasPrefix(w.Text, "+") })
		}}, true
	case "ls":
		return viewer{follows: "-L --dereference"}, true
	case "wc", "du":
		return viewer{indirect: "--files0-from", follows: "-L --dereference"}, true
	case "md5sum", "sha1sum", "sha256sum", "sha512sum":
		return viewer{indirect: "-c --check"}, true
	case "cut":
		return viewer{usage: usage{valued: "-b -c -d -f", texts: "-d"}}, true
	case "diff":
		return viewer{acts: "-l --paginate"}, true
	case "file":
		return viewer{acts: "-C -z -Z -p --compile --uncompress-noreport --preserve-date", indirect: "-f -m --files-from --magic-file"}, true
	case "tree":
		return viewer{acts: "-o -R", follows: "-l"}, true
	case "sort":
		return viewer{usage: usage{valued: "-k -o -S -T -t -y", texts: "-t"},
			acts: "-o -T --output --temporary-directory --compress-program", indirect: "--files0-from"}, true
	case "uniq": // its second operand is written, and some systems take an option after the first for that
		return viewer{accepts: func(a arguments) bool {
			return len(a.operands) == 0 || len(a.operands) == 1 && a.operands[0].glob == "" && a.operands[0] == a.all[len(a.all)-1]
		}}, true
	case "grep", "egrep", "fgrep":
		return viewer{usage: grepUsage, follows: "-R -S --dereference-recursive"}, true
	case "rg":
		return viewer{usage: rgUsage, acts: "-z --pre --hostname-bin --search-zip", follows: "-L --follow"}, true
	case "find":
		return viewer{accepts: findOnlyLists}, true
	case "sed":
		return viewer{usage: usage{pattern: true}, accepts: sedOnlyPrints}, true
	case "jq":
		return viewer{usage: usage{pattern: true}, indirect: "-f -L --from-file --library-path --run-tests", accepts: func(a arguments) bool {
			return !slices.ContainsFunc(a.all, func(w Word) bool { return jqReachesOut().MatchString(w.Text) })
		}}, true
	}
	return viewer{}, false
}

// Look reports whether the command only reads.
func (c Command) Look() (look Look, ok bool) {
	// The word must be the bare name: ./cat is another program.
	if len(c.Words) == 0 || c.Words[0].Text != c.Program() || len(c.Runs) > 0 || slices.ContainsFunc(c.Assigns, changesBehaviour) {
		return Look{}, false
	}
	if c.Program() != "echo" && slices.ContainsFunc(c.Words, func(w Word) bool { return !w.Known() }) {
		return Look{}, false
	}
	if c.Program() == "git" {
		return c.gitLook()
	}
	if v, ok := viewerOf(c.Program()); ok {
		return v.look(c, c.Args())
	}
	version := joinText(c.Words) == "go version" || joinText(c.Args()) == "--version" && wordlist.Has(toolchains, c.Program())
	return Look{Risk: Unforeseen}, version
}

const toolchains = "bun cargo clang cmake deno dotnet gcc java make node npm php pip pip3 pnpm pytest python python3 ruby rustc tsc uv yarn"

// changesBehaviour reports whether an assignment does more than pick a language or turn off a pager.
func changesBehaviour(assign Word) bool {
	return !wordlist.Has("LC_ALL=C LANG=C NO_COLOR=1 PAGER=cat GIT_PAGER=cat", assign.Text)
}

func (v viewer) look(c Command, args []Word) (look Look, ok bool) {
	a := v.parse(args)
	if a.has(v.acts) || a.has(v.indirect) || slices.ContainsFunc(args, overlong) || v.accepts != nil && !v.accepts(a) {
		return Look{}, false
	}
	paths, use := a.paths, Reads
	if v.noFiles { // but the shell lists the folders that a wildcard names
		paths = slices.DeleteFunc(slices.Clone(args), func(w Word) bool { return w.glob == "" })
	}
	if a.has(v.follows) || c.Program() == "diff" {
		use = Follows
	}
	if (v.acts != "" || v.accepts != nil) && slices.ContainsFunc(args, mayBecomeOption) {
		look.Risk = Unforeseen
	}
	here := File{Name: literal("."), Dirs: c.Dirs}
	if len(a.operands) <= a.doubts {
		here.Use = use
	}
	look.Files = append(c.files(paths, use), here)
	return look, true
}

// overlong reports whether a word has more short options than are made out.
func overlong(w Word) bool {
	return len(w.Text) > maxCluster && isOption(w) && w.Text[1] != '-'
}

// mayBecomeOption reports whether a wildcard could match a file with a name such as -delete.
func mayBecomeOption(w Word) bool { return w.glob != "" && strings.IndexAny(w.Text, "*?[-") == 0 }

func findOnlyLists(a arguments) bool {
	return !slices.ContainsFunc(a.all, func(w Word) bool {
		return wordlist.Has("-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf -files0-from -follow", w.Text) ||
			isOption(w) && strings.Trim(w.Text, "-EHLPXdsx") == "" && strings.Contains(w.Text, "L")
	})
}

// sedOnlyPrints accepts scripts that pick lines and substitute, such as 1,5p and s/a/b/g.
func sedOnlyPrints(a arguments) bool {
	unknown := func(w Word) bool { return isOption(w) && !wordlist.Has("-n -E -r -nE -En", w.Text) }
	return a.pattern.glob == "" && sedScript().MatchString(a.pattern.Text) && !slices.ContainsFunc(a.all, unknown)
}

var sedScript = sync.OnceValue(func() *regexp.Regexp {
	// Versions of sed disagree on a slash in brackets, so there may be none.
	const (
		member      = `(?:[^/\\\[\]^\n]|\[:\w+:\])`
		expression  = `(?:[^/\\\[\n]|\\[^\n]|\[\^?` + member + `+\])*`
		replacement = `(?:[^/\\\n]|\\[^\n])*`
		address     = `(?:\+?\d+|\$|/` + expression + `/)`
		command     = ` *(?:` + address + `(?:,` + address + `)?)? *!?(?:[pdq=]|s/` + expression + `/` + replacement + `/[gpI\d]*) *`
	)
	return regexp.MustCompile(`^` + command + `(?:;` + command + `)*;?$`)
})

// printfAssigns matches %n, which sets a variable.
var printfAssigns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^a-zA-Z]*[hjlLtz]*n`) })

// jqReachesOut matches what reads the environment or other files.
var jqReachesOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^.\w]|\.\.)(?:env|ENV|import|include|modulemeta)\b`)
})
