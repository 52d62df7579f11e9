package shell

import (
	"slices"
	"strings"
)

// Program is the name of what the command runs, less its folder. It is in lower
// case and without ".exe", since some systems find it under any such spelling.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	word := c.Words[0]
	name := word.Text[strings.LastIndexAny(word.Text, `/\`)+1:]
	if word.glob != "" && name != "[" && strings.ContainsAny(name, "*?[") {
		return Unknown
	}
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// Args returns the arguments. For git they start at the subcommand.
func (c Command) Args() []Word {
	if len(c.Words) == 0 {
		return nil
	}
	if c.Program() == "git" {
		return skipOptions(c.Words[1:], "-C -c --git-dir --work-tree --namespace --config-env")
	}
	return c.Words[1:]
}

// wrapper describes a program that runs its arguments as a command: which of
// its options take a value, and how many operands come before the command.
func wrapper(program string) (valued string, operands int, ok bool) {
	switch program {
	case "builtin", "busybox", "command", "nohup", "setsid":
		return "", 0, true
	case "doas", "sudo":
		return "-C -D -g -h -p -R -r -T -t -U -u --chdir --group --host --prompt --user", 0, true
	case "env":
		return "-C -u --chdir --unset", 0, true
	case "exec":
		return "-a", 0, true
	case "ionice", "nice":
		return "-c -n --adjustment --class --classdata", 0, true
	case "stdbuf":
		return "-e -i -o --error --input --output", 0, true
	case "time":
		return "-f -o --format --output", 0, true
	case "watch":
		return "-n --interval", 0, true
	case "xargs":
		return "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs", 0, true
	case "timeout":
		return "-k -s --kill-after --signal", 1, true
	case "chroot", "flock", "taskset":
		return "-E -w --timeout", 1, true
	}
	return "", 0, false
}

// follow fills in c.Runs, and returns the folders that the shell might be in
// once c has succeeded. Input is what c is given to read.
func (r *reader) follow(c *Command, input string) []string {
	defer func() { r.depth-- }()
	if r.depth++; r.depth > maxDepth {
		r.Unreadable = true
		return c.Dirs
	}
	switch args := c.Args(); c.Program() {
	case "cd", "pushd":
		if c.Words[0].Text != c.Program() {
			break // a program, which cannot move the shell
		}
		if args = skipOptions(args, ""); len(args) == 0 {
			return r.enter(literal(r.home), c.Dirs)
		}
		return r.enter(args[0], c.Dirs)
	case "popd", "alias", "hash", "shopt":
		r.Opaque = true
	case "printf", "test", "[":
		// -v names a variable, and a subscript in that name is evaluated.
		r.Opaque = r.Opaque || hasOption(args, "v")
	case "eval":
		return r.nested(c, joinText(skipOptions(args, "")))
	case "trap":
		if args = skipOptions(args, ""); len(args) > 1 {
			r.nested(c, args[0].Text)
		}
	case "sh", "bash", "dash", "ash", "ksh", "zsh":
		r.followShell(c, input)
	case "find":
		r.followFind(c)
	default:
		return r.followWrapper(c, input)
	}
	return c.Dirs
}

func (r *reader) followShell(c *Command, input string) {
	args := c.Args()
	operands := skipOptions(args, "-o +o -O +O --rcfile --init-file")
	switch options := args[:len(args)-len(operands)]; {
	case hasOption(options, "c") && len(operands) > 0:
		r.nested(c, operands[0].Text)
	case hasOption(options, "", "--version", "--help"):
	case hasOption(options, "s") || len(operands) == 0 || operands[0].Text == "-":
		r.nested(c, input)
	}
}

func (r *reader) followFind(c *Command) {
	for args := c.Args(); len(args) > 0; {
		action := args[0].Text
		if args = args[1:]; !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, action) {
			continue
		}
		var words []Word
		for ; len(args) > 0 && args[0].Text != ";" && args[0].Text != "+"; args = args[1:] {
			words = append(words, Word{Source: args[0].Source, Text: strings.ReplaceAll(args[0].Text, "{}", Unknown)})
		}
		r.start(c, Command{Words: words, Dirs: c.Dirs}, Unknown)
	}
}

func (r *reader) followWrapper(c *Command, input string) []string {
	program, args := c.Program(), c.Args()
	valued, operands, ok := wrapper(program)
	if !ok {
		return c.Dirs
	}
	rest := skipOptions(args, valued)
	options := args[:len(args)-len(rest)]
	inner := Command{Words: rest[min(operands, len(rest)):], Dirs: c.Dirs}
	for len(inner.Words) > 0 && (strings.Contains(inner.Words[0].Text, "=") || inner.Words[0].Text == "-") {
		inner.Assigns, inner.Words = append(inner.Assigns, inner.Words[0]), inner.Words[1:]
	}
	if program == "env" || program == "sudo" {
		for _, dir := range (usage{valued: valued}).parse(options).valuesOf(map[string]string{"env": "-C", "sudo": "-D"}[program] + " --chdir") {
			inner.Dirs = r.enter(dir, c.Dirs)
		}
	}
	switch {
	case program == "command" && hasOption(options, "vV"): // only looks the name up
	case program == "env" && hasOption(options, "S", "--split-string"):
		r.nested(c, Unknown)
		r.nested(c, joinText(inner.Words))
	case program == "watch":
		r.nested(c, joinText(inner.Words))
	case program == "xargs" && len(inner.Words) > 0:
		inner.Words = append(slices.Clip(inner.Words), Word{Text: Unknown})
		r.start(c, inner, Unknown)
	case program == "command" || program == "builtin":
		return r.start(c, inner, input)
	default:
		r.start(c, inner, input)
	}
	return c.Dirs
}

// start adds inner to what c runs.
func (r *reader) start(c *Command, inner Command, input string) []string {
	if len(inner.Words) == 0 {
		return c.Dirs
	}
	// Each wrapper's words are looked at again, so they count again.
	if r.size += len(inner.Words); r.size > maxSize {
		r.Unreadable = true
		return c.Dirs
	}
	dirs := r.follow(&inner, input)
	c.Runs = append(c.Runs, inner)
	return dirs
}

// nested adds the commands of a script to what c runs.
func (r *reader) nested(c *Command, text string) []string {
	if strings.Contains(text, Unknown) {
		// What is filled in becomes code, so it could be any command.
		c.Runs = append(c.Runs, Command{Words: []Word{{Text: Unknown}}, Dirs: c.Dirs})
		text = strings.ReplaceAll(text, Unknown, "${_}")
	}
	outer := r.Commands
	r.Commands = c.Runs
	dirs := r.script(text, c.Dirs)
	c.Runs, r.Commands = r.Commands, outer
	return dirs
}

func joinText(words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return strings.Join(texts, " ")
}

// skipOptions returns args from the first operand on. Valued lists the options that take a value.
func skipOptions(args []Word, valued string) []Word {
	options := strings.Fields(valued)
	for len(args) > 0 {
		arg := args[0].Text
		if arg == "--" {
			return args[1:]
		}
		if len(arg) < 2 || arg[0] != '-' && arg[0] != '+' {
			break
		}
		skip := 1
		if slices.Contains(options, arg) || endsInValued(arg, options) {
			skip = 2
		}
		args = args[min(skip, len(args)):]
	}
	return args
}

// endsInValued reports whether a cluster such as -euo awaits a value. In -uroot it has one already.
func endsInValued(cluster string, valued []string) bool {
	for i := 1; i < len(cluster) && cluster[1] != '-'; i++ {
		if slices.Contains(valued, cluster[:1]+cluster[i:i+1]) {
			return i == len(cluster)-1
		}
	}
	return false
}

// hasOption reports whether args hold one of the short options, alone or in a cluster, or one of the long.
func hasOption(args []Word, short string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg Word) bool {
		if name, _, _ := strings.Cut(arg.Text, "="); strings.HasPrefix(name, "--") {
			return slices.Contains(long, name)
		}
		return strings.HasPrefix(arg.Text, "-") && strings.ContainsAny(arg.Text, short)
	})
}
