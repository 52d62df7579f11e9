// Package flags parses a command's arguments, so that every command prints its
// help and words a misuse in the same way.
package flags

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
)

// A Misuse is an error in how a command was called.
type Misuse string

func (m Misuse) Error() string { return string(m) }

// A Set is one command's flags. Asked for help, its parsers print that and
// return [flag.ErrHelp]; their other errors are of type [Misuse].
type Set struct {
	*flag.FlagSet
	help   string
	stdout io.Writer
}

// New takes the command as it is typed, such as "sluice run".
func New(command, help string, stdout io.Writer) Set {
	set := Set{flag.NewFlagSet(command, flag.ContinueOnError), help, stdout}
	set.SetOutput(io.Discard)
	return set
}

// Settings adds the flags that choose settings. They may stand before a command
// or after it, so what source already has is kept.
func (s Set) Settings(source *config.Source) Set {
	s.StringVar(&source.Model, "model", source.Model, "")
	s.Func("mode", "", oneOf(&source.Mode, event.Modes()))
	s.Func("effort", "", oneOf(&source.Effort, config.Efforts()))
	s.Func("max-cost", "", func(amount string) error {
		if dollars, err := strconv.ParseFloat(strings.TrimPrefix(amount, "$"), 64); err != nil || dollars < 0 {
			return errors.New("it must be an amount in US dollars, such as 5 or 0.25")
		}
		source.MaxCost = amount
		return nil
	})
	s.StringVar(&source.Profile, "profile", source.Profile, "")
	s.Func("patch", "", func(file string) error {
		source.Patches = append(source.Patches, file)
		return nil
	})
	return s
}

func oneOf[T ~string](target *string, choices []T) func(string) error {
	return func(value string) error {
		if *target = value; value == "" || slices.Contains(choices, T(value)) {
			return nil
		}
		names := make([]string, len(choices))
		for i, choice := range choices {
			names[i] = string(choice)
		}
		return fmt.Errorf("it must be one of %s", strings.Join(names, ", "))
	}
}

// Misuse returns an error that points to the command's help.
func (s Set) Misuse(format string, args ...any) error {
	return Misuse(fmt.Sprintf("%s; see `%s --help`", fmt.Sprintf(format, args...), s.Name()))
}

// Leading parses flags up to the first word that is not one, and returns the rest.
func (s Set) Leading(args []string) (rest []string, err error) {
	switch err := s.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(s.stdout, s.help)
		return nil, err
	case err != nil: // package flag names a flag with one dash, and our help with two
		return nil, s.Misuse("%s", regexp.MustCompile(`(:|for|flag) -(\w[\w-])`).ReplaceAllString(err.Error(), "$1 --$2"))
	}
	return s.Args(), nil
}

// Mixed parses flags wherever they stand before a "--", and returns the other words.
func (s Set) Mixed(args []string) (words []string, err error) {
	for {
		rest, err := s.Leading(args)
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(words, rest...), err
		}
		words, args = append(words, rest[0]), rest[1:]
	}
}

// Only is for a command that takes flags alone.
func (s Set) Only(args []string) error {
	words, err := s.Mixed(args)
	if err == nil && len(words) > 0 { // not quoted: it may be a key
		return s.Misuse("this command takes only flags")
	}
	return err
}
