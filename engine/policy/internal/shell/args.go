package shell

import (
	"slices"
	"strings"

	"sluice/engine/internal/wordlist"
)

// A usage says how a program takes its arguments. Each list of options is written as "-a -b --long".
type usage struct {
	// valued are the options that take a value, and texts those of them whose value is not a file.
	// Where texts or pattern is set, valued must have all the short ones.
	valued, texts string
	// pattern says that the first operand is not a file, unless one of noPattern is given.
	pattern   bool
	noPattern string
}

var (
	grepUsage = usage{
		valued: "-A -B -C -D -d -e -f -m -X --regexp --include --exclude --exclude-dir", texts: "-e --regexp --include --exclude --exclude-dir",
		pattern: true, noPattern: "-e -f --regexp --file",
	}
	rgUsage = usage{
		valued: "-A -B -C -d -E -e -f -g -j -M -m -r -T -t --regexp --glob --type", texts: "-e -g -r --regexp --glob",
		pattern: true, noPattern: "-e -f --regexp --files",
	}
	// ackUsage is for ag too. It errs towards too many values, and so towards a search of the whole folder.
	ackUsage  = usage{valued: "-A -B -C -G -g -m -p -T -t -W", pattern: true}
	copyUsage = usage{valued: "-S -t --suffix --target-directory"}
)

// arguments are a command's arguments, sorted by its usage.
type arguments struct {
	usage
	all []Word
	// operands lack the pattern.
	operands []Word
	pattern  Word
	// values are those of the valued options, by the option as it was given.
	values map[string][]Word
	// paths are all the words, and parts of words, that may name a file.
	paths []Word
	// doubts is how many operands may in truth be the value of an option that the usage lacks.
	doubts int
}

func (u usage) parse(args []Word) arguments {
	a := arguments{usage: u, all: args, values: map[string][]Word{}}
	wantsPattern, optionsEnded := u.pattern && !a.has(u.noPattern), false
	// Some systems take all that follows an operand for files, and a wildcard may become several words.
	sure := true
	note := func(word Word, isText bool) {
		if !isText || !sure || word.glob != "" {
			a.paths = append(a.paths, word)
		}
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.Text == "--" && !optionsEnded:
			optionsEnded = true
		case optionsEnded || !isOption(arg):
			if note(arg, wantsPattern); wantsPattern {
				a.pattern, wantsPattern = arg, false
			} else {
				a.operands = append(a.operands, arg)
			}
			sure = false
		default:
			options, value, attached := u.split(arg.Text)
			last := options[len(options)-1]
			switch valued := wordlist.Has(u.valued, last); {
			case valued && (attached || i+1 < len(args)):
				word := literal(value)
				if !attached {
					i++
					word = args[i]
				}
				a.values[last] = append(a.values[last], word)
				note(word, wordlist.Has(u.texts, last))
			case attached:
				note(literal(value), false)
			case strings.HasPrefix(last, "--"):
				a.doubts, sure = a.doubts+1, false
			}
			if !strings.HasPrefix(last, "--") && !wordlist.Has(u.valued, last) {
				for j := range options { // any letter may be an option with the rest for its value
					note(literal(arg.Text[j+2:]), false)
				}
			}
		}
	}
	return a
}

func isOption(arg Word) bool { return len(arg.Text) > 1 && arg.Text[0] == '-' }

// maxCluster is the number of short options in one word past which repeats are dropped.
const maxCluster = 64

// split returns the options in one word, such as -rnA3 or --color=never, and the value that it ends in.
func (u usage) split(word string) (options []string, value string, attached bool) {
	if strings.HasPrefix(word, "--") {
		name, value, attached := strings.Cut(word, "=")
		return []string{name}, value, attached
	}
	for i := 1; i < len(word); i++ {
		option := "-" + word[i:i+1]
		if len(options) < maxCluster || !slices.Contains(options, option) {
			options = append(options, option)
		}
		if wordlist.Has(u.valued, option) {
			return options, word[i+1:], i+1 < len(word)
		}
	}
	return options, "", false
}

// has reports whether one of the options may have been given. It looks at each word
// by itself, so that no misread neighbour can hide one, and knows that a long option may be cut short.
func (a arguments) has(list string) bool {
	return slices.ContainsFunc(a.all, func(arg Word) bool {
		if !isOption(arg) || arg.Text == "--" {
			return false
		}
		given, _, _ := a.split(arg.Text)
		return slices.ContainsFunc(given, func(option string) bool {
			return wordlist.Has(list, option) || strings.HasPrefix(option, "--") && strings.Contains(" "+list, " "+option)
		})
	})
}

// valuesOf returns the values given to any of the options.
func (a arguments) valuesOf(list string) (values []Word) {
	for option := range strings.FieldsSeq(list) {
		values = append(values, a.values[option]...)
	}
	return values
}
