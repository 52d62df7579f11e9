package sessions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"sluice/engine/journal"
)

const minutes = "2006-01-02 15:04"

// listed is a line of "list --json".
type listed struct {
	SessionID   string    `json:"sessionId"`
	Cwd         string    `json:"cwd"`
	Directories []string  `json:"directories,omitempty"`
	Title       string    `json:"title"`
	UpdatedAt   time.Time `json:"updatedAt"`
	Damage      string    `json:"damage,omitempty"`
	// Cost is in US dollars, and left out if unknown. Unpriced counts the requests that it lacks.
	Cost     *float64 `json:"cost,omitempty"`
	Unpriced int      `json:"unpriced,omitempty"`
}

func (c *command) list(args []string) error {
	cwd, limit, asJSON := c.flags.String("cwd", "", ""), c.flags.Int("limit", 0, ""), c.flags.Bool("json", false, "")
	args, err := c.flags.Mixed(args)
	switch {
	case err != nil:
		return err
	case len(args) > 0:
		return c.flags.Misuse("list does not take %q", args[0])
	case *limit < 0:
		return c.flags.Misuse("the limit cannot be negative")
	case *cwd != "":
		if *cwd, err = filepath.Abs(*cwd); err != nil {
			return err
		}
	}
	sessions, _, err := c.store.List(*cwd, "", *limit)
	switch {
	case err != nil:
		return err
	case len(sessions) == 0:
		c.note("No sessions.")
		return nil
	case *asJSON:
		return c.listJSON(sessions)
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUPDATED\tFOLDER\tCOST\tTITLE")
	for _, info := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", info.ID, info.Updated.Format(minutes), cmp.Or(oneLine(info.Cwd), "?"), info.Spent, titleOf(info))
	}
	return table.Flush()
}

func (c *command) listJSON(sessions []journal.Info) error {
	for _, info := range sessions {
		var cost *float64
		if info.Spent.Priced > 0 {
			cost = &info.Spent.Cost
		}
		line, err := json.Marshal(listed{info.ID, info.Cwd, info.Directories, info.Title, info.Updated.UTC(), info.Damage, cost, info.Spent.Unpriced})
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, printableJSON(line))
	}
	return nil
}

func titleOf(info journal.Info) string {
	if info.Damage != "" {
		return oneLine(info.Title + " (cannot be read: " + info.Damage + ")")
	}
	return cmp.Or(oneLine(info.Title), untitled)
}

func (c *command) search(args []string) error {
	words, err := c.flags.Mixed(args)
	if err != nil {
		return err
	}
	// Quoted or not, the words are looked for one by one.
	if words = strings.Fields(strings.Join(words, " ")); len(words) == 0 {
		return c.flags.Misuse("search takes the words to look for")
	}
	last := ""
	for match := range c.store.Search(words) {
		if match.Err != nil {
			c.note("Not searched: " + match.Err.Error())
			continue
		}
		if info := match.Session; info.ID != last {
			fmt.Fprintf(c.out, "%s  %s  %s\n", info.ID, info.Updated.Format(minutes), titleOf(info))
			last = info.ID
		}
		speaker := agent
		if match.Prompt {
			speaker = user
		}
		fmt.Fprintf(c.out, "  %s: %s\n", speaker, oneLine(match.Line))
		if err := c.out.Flush(); err != nil { // a long search shows matches as they come
			return err
		}
	}
	if last == "" {
		c.note("No prompt or answer has all of those words.")
	}
	return nil
}
