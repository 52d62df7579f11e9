package shell

import (
	"os"
	"slices"
	"strings"
)

// A File is a name that a script may use as a path.
type File struct {
	Name Word
	// Dirs are the folders that a relative name might start from.
	Dirs []string
	Use  Use
	// Doubtful marks a guess, made because the command's form was not understood.
	Doubtful bool
	// Sources are what is copied to a file that is written; see [File.Copies].
	Sources []File
	layout  layout
}

// A Use is what is done with a [File].
type Use uint8

// The uses.
const (
	Reads    Use = iota
	Searches     // reads, and reads all beneath it
	Writes
	Follows // reads where the links beneath it lead
	Tracked // reads what git tracks beneath it
	History // reads what git has stored of its whole repository
)

// Files guesses which files a command's arguments name. It errs towards too
// many: unless the program is known to do otherwise, any argument may be read.
func (c Command) Files() []File {
	if c.Program() == "git" {
		c, _ = c.git()
	}
	read, use := c.Args(), Reads
	var written []Word
	var more []File
	switch operands := operandsOf(read); c.Program() {
	case "echo", "printf", "cd", "pushd", "ls", "stat", "test", "[", "du", "basename", "dirname", "realpath", "which":
		read = nil
	case "tee", "touch", "rm", "rmdir", "unlink", "mkdir", "truncate", "chmod", "chown":
		read, written = nil, operands
	case "cp", "mv", "ln", "install", "rsync":
		read, more = nil, c.copies()
	case "sed", "perl":
		if (arguments{all: read}).has("-i --in-place") {
			written = operands
		}
	case "dd":
		written = withPrefix(operands, "of=")
	case "sort", "curl":
		written = usage{valued: "-o --output"}.parse(read).valuesOf("-o --output")
	case "wget":
		written = usage{valued: "-O --output-document"}.parse(read).valuesOf("-O --output-document")
	case "uniq":
		if files := (usage{valued: "-f -s -w"}).parse(read).operands; len(files) > 1 {
			written = files[len(files)-1:]
		}
	case "tar", "zip", "diff":
		use = Searches
	case "find":
		read, use = c.findRoots(), Searches
	case "git":
		written = usage{valued: "--output"}.parse(read).valuesOf("--output")
		if len(operands) > 2 && operands[0].Text == "config" && !hasOption(read, "", "--get", "--get-all", "--get-regexp") && operands[1].Text != "get" {
			written = []Word{literal(".git/config")}
		}
	}
	if valued, _, wraps := wrapper(c.Program()); wraps && len(c.Runs) > 0 {
		// The rest are the arguments of the command that it runs.
		options := usage{valued: valued}.parse(read[:len(read)-len(skipOptions(read, valued))])
		read, written = options.valuesOf("-a --arg-file"), nil
		if c.Program() == "time" {
			written = options.valuesOf("-o --output")
		}
	}
	return slices.Concat(c.files(names(c.Assigns), Reads), c.files(names(read), use), c.files(written, Writes), more, c.searched())
}

func (c Command) files(names []Word, use Use) []File {
	files := make([]File, len(names))
	for i, name := range names {
		files[i] = File{Name: name, Dirs: c.Dirs, Use: use}
	}
	return files
}

// searched returns the folders that a command such as grep -r looks through.
func (c Command) searched() []File {
	var a arguments
	args, use, filters := c.Args(), Searches, false
	switch c.Program() {
	case "rg", "ag", "ack":
		if hasOption(args, "", "--files", "--version", "--help") {
			return nil
		}
		if a, filters = ackUsage.parse(args), c.piped; c.Program() == "rg" {
			a = rgUsage.parse(args)
		}
	case "grep", "egrep", "fgrep", "rgrep":
		if a = grepUsage.parse(args); !a.has("-r -R -d --recursive --dereference-recursive --directories") && c.Program() != "rgrep" {
			return nil
		}
	case "git":
		if len(args) == 0 || args[0].Text != "grep" {
			return nil
		}
		if a = grepUsage.parse(args[1:]); !a.has("--no-index --untracked") {
			use = Tracked
		}
	default:
		return nil
	}
	files := c.files(a.operands, use)
	// Told of no folder, it looks through the current one. What git does not find is a pattern or a revision.
	lost := slices.ContainsFunc(a.operands, func(w Word) bool { return !c.finds(w) && (w.glob == "" || use == Tracked) })
	if !filters && (lost || len(a.operands) <= a.doubts) {
		files = append(files, File{Name: literal("."), Dirs: c.Dirs, Use: use, Doubtful: len(a.operands) > 0})
	}
	return files
}

// finds reports whether a word names a file, whichever folder the command runs in.
func (c Command) finds(name Word) bool {
	return !slices.ContainsFunc(c.Dirs, func(dir string) bool {
		_, err := os.Lstat(join(dir, name.Text))
		return err != nil
	})
}

// findRoots returns the folders whose files find hands to another command.
func (c Command) findRoots() []Word {
	if len(c.Runs) == 0 {
		return nil
	}
	args := c.Args()
	end := slices.IndexFunc(args, func(arg Word) bool { return strings.IndexAny(arg.Text, "-(!") == 0 })
	if end <= 0 {
		return []Word{literal(".")}
	}
	return args[:end]
}

func operandsOf(args []Word) []Word {
	return slices.DeleteFunc(slices.Clone(args), func(arg Word) bool { return strings.HasPrefix(arg.Text, "-") })
}

func withPrefix(args []Word, prefix string) (values []Word) {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg.Text, prefix); ok {
			values = append(values, literal(value))
		}
	}
	return values
}

// names returns args with the paths that may lie inside them: --file=x, -fx, @x, HEAD:x.
func names(args []Word) []Word {
	var names []Word
	for _, arg := range args {
		if strings.HasPrefix(arg.Text, "--exclude") {
			continue
		}
		names = append(names, arg)
		if i := strings.LastIndexAny(arg.Text, "=@:"); i >= 0 {
			names = append(names, literal(arg.Text[i+1:]))
		} else if len(arg.Text) > 2 && arg.Text[0] == '-' && arg.Text[1] != '-' {
			names = append(names, literal(arg.Text[2:]))
		}
	}
	return names
}
