// Package sessions is the "sluice sessions" command, which lists, shows,
// searches, exports, deletes and prunes stored sessions, and "sluice why".
package sessions

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/engine/journal"
)

const usage = `Usage: sluice sessions COMMAND

  list [--cwd DIR] [--limit N] [--json]   List sessions, the newest first (the default)
  show ID                                 Print a conversation
  search WORDS                            Find prompts and answers that have every word
  export ID [--format markdown|jsonl]     Print a whole session, with its tools' output
  delete ID...                            Remove sessions and their subagents for good
  prune [--older-than AGE] [--max-size SIZE] [--dry-run]
                                          Remove sessions unused for an AGE such as 30d, or the
                                          oldest until the rest fit in a SIZE such as 500MB

The start of an ID will do, if only one session has it.
`

// A command has what every subcommand needs.
type command struct {
	store journal.Store
	flags flags.Set
	// out keeps its first error, so prints need no checking.
	out    *bufio.Writer
	stderr io.Writer
}

// Run runs the subcommand that args name. Its errors are as a [flags.Set]'s.
func Run(store journal.Store, args []string, stdout, stderr io.Writer) error {
	name := "list"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	c := &command{store, flags.New("sluice sessions", usage, stdout), bufio.NewWriter(stdout), stderr}
	err := c.run(name, args)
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
	case "prune":
		return c.prune(args)
	case "help":
		return c.flags.Only([]string{"--help"})
	}
	return c.flags.Misuse("there is no command %q", name)
}

// note tells the user something that is not the command's output.
func (c *command) note(text string) { fmt.Fprintln(c.stderr, oneLine(text)) }

// Latest returns the id of the newest session in a folder.
func Latest(store journal.Store, cwd string) (string, error) {
	page, _, err := store.List(cwd, "", 1)
	if err != nil || len(page) == 0 {
		return "", errors.Join(fmt.Errorf("there is no session to continue in %s", cwd), err)
	}
	return page[0].ID, nil
}

// Find returns the id of the one session that starts with prefix.
func Find(store journal.Store, prefix string) (string, error) {
	sessions, _, err := store.List("", "", 0)
	if err != nil {
		return "", err
	}
	info, err := resolve(sessions, prefix)
	return info.ID, err
}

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
		return found, fmt.Errorf("%q: %w; see `sluice sessions list`", prefix, journal.ErrNotFound)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("%d ids start with %q, such as %s and %s; give more of it", len(ids), prefix, ids[0], ids[1])
}

// read reads the one session that args name. A subagent's needs its whole id.
func (c *command) read(args []string) (id string, contents journal.Contents, err error) {
	if len(args) != 1 {
		return "", contents, c.flags.Misuse("give one session id")
	}
	id = args[0]
	if contents, err = c.store.Read(id); errors.Is(err, journal.ErrNotFound) {
		if id, err = Find(c.store, id); err == nil {
			contents, err = c.store.Read(id)
		}
	}
	for _, notice := range contents.Notices {
		c.note(notice)
	}
	return id, contents, err
}

func (c *command) delete(args []string) error {
	args, err := c.flags.Mixed(args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return c.flags.Misuse("delete takes a session id")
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
