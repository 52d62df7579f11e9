package shell

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// maxPath is longer than any path that a system opens.
const maxPath = 4096

// A File is a name that a script may use as a path.
type File struct {
	Name Word
	// Dirs are the folders that a relative name might start from.
	Dirs []string
	Use  Use
}

// A Use is what is done with a [File].
type Use uint8

// The uses.
const (
	Reads    Use = iota
	Searches     // reads, and reads all beneath it
	Writes
)

// Files guesses which files a command's arguments name. It errs towards too
// many: unless the program is known to do otherwise, any argument may be read.
func (c Command) Files() []File {
	read, use := c.Args(), Reads
	var written []Word
	switch operands := operandsOf(read); c.Program() {
	case "echo", "printf", "cd", "pushd", "ls", "stat", "test", "[", "du", "basename", "dirname", "realpath", "which":
		read = nil
	case "tee", "touch", "rm", "rmdir", "unlink", "mkdir", "truncate", "chmod", "chown":
		read, written = nil, operands
	case "cp", "mv", "ln", "install", "rsync":
		read, written = c.copies(operands)
		use = Searches
	case "sed", "perl":
		if hasOption(read, "i", "--in-place") {
			written = operands
		}
	case "dd":
		written = withPrefix(operands, "of=")
	case "tar", "zip", "diff":
		use = Searches
	case "find":
		read, use = c.findRoots(), Searches
	case "git":
		if len(operands) > 2 && operands[0].Text == "config" && !hasOption(read, "", "--get", "--get-all", "--get-regexp") && operands[1].Text != "get" {
			written = []Word{literal(".git/config")}
		}
	}
	if c.searches() {
		use = Searches
		filters := c.piped && slices.Contains([]string{"rg", "ag", "ack"}, c.Program())
		if !filters && !c.namesPath(operandsOf(read)) {
			read = append(slices.Clip(read), literal("."))
		}
	}
	if _, _, wraps := wrapper(c.Program()); wraps && len(c.Runs) > 0 {
		read = nil // they are the arguments of the command that it runs
	}
	return slices.Concat(c.files(names(c.Assigns), Reads), c.files(names(read), use), c.files(written, Writes))
}

func (c Command) files(names []Word, use Use) []File {
	files := make([]File, len(names))
	for i, name := range names {
		files[i] = File{Name: name, Dirs: c.Dirs, Use: use}
	}
	return files
}

// searches reports whether the command looks through a folder, by default the current one.
func (c Command) searches() bool {
	switch args := c.Args(); c.Program() {
	case "rg", "ag", "ack", "rgrep":
		return !hasOption(args, "", "--files", "--version", "--help")
	case "grep", "egrep", "fgrep":
		return hasOption(args, "rRd", "--recursive", "--dereference-recursive", "--directories")
	case "git":
		return len(args) > 0 && args[0].Text == "grep"
	}
	return false
}

// namesPath reports whether a search is told where to look. Its first operand is what to look for.
func (c Command) namesPath(operands []Word) bool {
	if c.Program() == "git" {
		operands = operands[1:]
	}
	if len(operands) < 2 {
		return false
	}
	last := operands[len(operands)-1]
	before := c.Words[slices.Index(c.Words[1:], last)].Text
	if slices.Contains([]string{"-e", "-g", "-t", "--glob", "--include", "--exclude", "--exclude-dir"}, before) {
		return false // it is an option's value
	}
	return last.glob != "" || !slices.ContainsFunc(c.Dirs, func(dir string) bool {
		_, err := os.Lstat(join(dir, last.Text))
		return err != nil
	})
}

// copies splits the operands of cp and its like. The last may be a folder to put the others in.
func (c Command) copies(operands []Word) (read, written []Word) {
	if len(operands) < 2 {
		return operands, nil
	}
	read, target := operands[:len(operands)-1], operands[len(operands)-1]
	written = []Word{target}
	for _, source := range read {
		written = append(written, literal(target.Text+"/"+path.Base(source.Text)))
	}
	if c.Program() == "mv" {
		written = append(written, read...)
	}
	return read, written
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

// Paths returns the absolute paths that f may stand for, with wildcards
// expanded. They are not cleaned, as ".." after a link does not undo it. Each
// path and each folder entry looked at is taken from budget; once that is
// negative, the list is not whole.
func (f File) Paths(budget *int) []string {
	name := f.Name
	if i := strings.LastIndex(name.Text, Unknown); i >= 0 {
		// "$dir/name" is most often a way to say "./name".
		name = literal(strings.TrimLeft(name.Text[i+1:], "/"))
	}
	if name.Text == "" || len(name.Text) > maxPath {
		return nil
	}
	dirs := f.Dirs
	if filepath.IsAbs(name.Text) {
		dirs = []string{filepath.VolumeName(name.Text)}
	}
	var paths []string
	for _, dir := range dirs {
		if *budget--; *budget < 0 {
			break
		}
		paths = append(paths, join(dir, name.Text))
		if name.glob != "" {
			paths = append(paths, expand(dir, strings.TrimPrefix(name.glob, filepath.VolumeName(name.Text)), budget)...)
		}
	}
	return paths
}

// expand finds what a pattern matches from dir on.
func expand(dir, glob string, budget *int) []string {
	paths := []string{dir}
	for segment := range strings.SplitSeq(strings.TrimPrefix(glob, "/"), "/") {
		match := matcher(segment)
		var next []string
		for _, parent := range paths {
			if *budget--; *budget < 0 {
				return nil
			}
			if match == nil {
				next = append(next, parent+"/"+unescape(segment, ""))
				continue
			}
			entries, _ := os.ReadDir(parent + "/") // what cannot be listed, the shell cannot list either
			*budget -= len(entries)
			for _, entry := range entries {
				hidden := entry.Name()[0] == '.' && !strings.HasPrefix(unescape(segment, ""), ".")
				if !hidden && match.MatchString(entry.Name()) {
					next = append(next, parent+"/"+entry.Name())
				}
			}
		}
		paths = next
	}
	return paths
}

// matcher returns nil for a name that the shell takes literally.
func matcher(segment string) *regexp.Regexp {
	if !pattern.HasMeta(segment, 0) {
		return nil
	}
	expr, err := pattern.Regexp(segment, pattern.EntireString)
	if err != nil {
		return nil
	}
	match, _ := regexp.Compile(expr)
	return match
}

func join(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}
