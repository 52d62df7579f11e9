// Package sessions is the "sluice sessions" command, which lists, shows,
// searches, exports and deletes stored sessions.
package sessions

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"sluice/engine/journal"
)

const usage = `Usage: sluice sessions COMMAND

  list [--cwd DIR] [--limit N] [--json]   List sessions, the newest first (the default)
  show ID                                 Print a conversation
  search WORDS                            Find prompts and answers that have every word
  export ID [--format markdown|jsonl]     Print a whole session, with its tools' output
  delete ID...                            Remove sessions and their subagents for good

The start of an ID will do, if only one session has it.
`

// A command has what every subcommand needs.
type command struct {
	store journal.Store
	flags *flag.FlagSet
	// out keeps its first error, so prints need no checking.
	out    *bufio.Writer
	stderr io.Writer
}

// Run runs the subcommand that args name. Asked for help, it prints that and
// returns [flag.ErrHelp]. Any other error is left for the caller to print.
func Run(store journal.Store, args []string, stdout, stderr io.Writer) error {
	name := "list"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	c := &command{store, flag.NewFlagSet(name, flag.ContinueOnError), bufio.NewWriter(stdout), stderr}
	c.flags.SetOutput(io.Discard)
	err := c.run(name, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(c.out, usage)
	}
	if flushErr := c.out.Flush(); err == nil {
		return flushErr
	}
	return err
}

func (c *command) run(name string, args []string) error {
	switch name {
	case "list":
		return c.list(args)
	case "show":
		return c.show(args)
	case "search":
		return c.search(args)
	case "export":
		return c.export(args)
	case "delete":
		return c.delete(args)
	case "help":
		return flag.ErrHelp
	}
	return misuse("there is no command %q", name)
}

func misuse(format string, args ...any) error {
	return fmt.Errorf("%s; see sluice sessions --help", fmt.Sprintf(format, args...))
}

// parse sets the flags, wherever they stand before a "--", and returns the other arguments.
func (c *command) parse(args []string) (operands []string, err error) {
	for {
		if err := c.flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, misuse("%v", err)
		}
		rest := c.flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
}

// note tells the user something that is not the command's output.
func (c *command) note(text string) { fmt.Fprintln(c.stderr, oneLine(text)) }

// resolve returns the one of sessions whose id is prefix or starts with it.
func resolve(sessions []journal.Info, prefix string) (journal.Info, error) {
	var found journal.Info
	var ids []string
	for _, info := range sessions {
		if info.ID == prefix {
			return info, nil
		}
		if prefix != "" && strings.HasPrefix(info.ID, prefix) {
			found, ids = info, append(ids, info.ID)
		}
	}
	switch len(ids) {
	case 0:
		return found, fmt.Errorf("%q: %w; see sluice sessions list", prefix, journal.ErrNotFound)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("%d ids start with %q, such as %s and %s; give more of it", len(ids), prefix, ids[0], ids[1])
}

// read reads the one session that args name. A subagent's needs its whole id.
func (c *command) read(args []string) (id string, contents journal.Contents, err error) {
	if len(args) != 1 {
		return "", contents, misuse("%s takes one session id", c.flags.Name())
	}
	id = args[0]
	if contents, err = c.store.Read(id); errors.Is(err, journal.ErrNotFound) {
		sessions, _, listErr := c.store.List("", "", 0)
		if listErr != nil {
			return "", contents, listErr
		}
		var info journal.Info
		if info, err = resolve(sessions, id); err == nil {
			id = info.ID
			contents, err = c.store.Read(id)
		}
	}
	for _, notice := range contents.Notices {
		c.note(notice)
	}
	return id, contents, err
}

func (c *command) delete(args []string) error {
	args, err := c.parse(args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return misuse("delete takes a session id")
	}
	sessions, _, err := c.store.List("", "", 0)
	if err != nil {
		return err
	}
	// One mistyped id stops the lot, since none can be brought back.
	doomed := make([]journal.Info, len(args))
	for i, prefix := range args {
		if doomed[i], err = resolve(sessions, prefix); err != nil {
			return err
		}
	}
	var failures []error
	for _, info := range doomed {
		if err := c.store.Delete(info.ID); err != nil {
			failures = append(failures, err)
		} else {
			fmt.Fprintf(c.out, "Deleted %s  %s\n", info.ID, titleOf(info))
		}
	}
	return errors.Join(failures...)
}
