package sessions

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"sluice/acp/cli/internal/flags"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/journal"
	"sluice/engine/why"
)

const whyUsage = `Usage: sluice why FILE:LINE

Finds the turn that wrote a line, though it may since have been moved or
formatted, and prints its session, its prompt, the model's reasoning and who
approved the change. If no session wrote the line, it says so.
`

// How much "why" prints.
const (
	maxQuoted    = 4000 // bytes of one message
	maxReasoning = 4    // messages, the latest
	maxDoubts    = 5
)

// Why is the "sluice why" command. Its errors are as a [flags.Set]'s.
func Why(store journal.Store, args []string, stdout, stderr io.Writer) error {
	c := &command{store, flags.New("sluice why", whyUsage, stdout), bufio.NewWriter(stdout), stderr}
	args, err := c.flags.Mixed(args)
	if err != nil {
		return err
	}
	// Compilers and grep add a column, or a last colon.
	place := regexp.MustCompile(`^(.+?):(\d{1,9})(?::\d+)?:?$`).FindStringSubmatch(strings.Join(args, ":"))
	if place == nil {
		return c.flags.Misuse("give one file and line, as in main.go:42")
	}
	path, err := filepath.Abs(place[1])
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(place[2]) // the pattern admits only digits
	answer, err := why.Find(store, path, number)
	if err != nil {
		return errors.New(oneLine(err.Error()))
	}
	for _, doubt := range answer.Doubts[:min(len(answer.Doubts), maxDoubts)] {
		c.note("Not searched: " + doubt)
	}
	if more := len(answer.Doubts) - maxDoubts; more > 0 {
		c.note(fmt.Sprintf("Not searched: %d more", more))
	}
	fmt.Fprintf(c.out, "%s:%d: %s\n\n", oneLine(place[1]), number, oneLine(snippet.Shorten(answer.Line, resultWidth)))
	switch {
	case answer.Origin != nil:
		c.printOrigin(answer.Origin)
	case len(answer.Doubts) > 0:
		fmt.Fprintln(c.out, "No session wrote this line, of those that could be searched.")
	default:
		fmt.Fprintln(c.out, "No session wrote this line.")
	}
	return c.out.Flush()
}

func (c *command) printOrigin(o *why.Origin) {
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(c.out, "%-10s%s\n", label+":", oneLine(snippet.Shorten(value, 2*resultWidth)))
		}
	}
	// Stored text is always indented, so that it cannot pass for a label.
	quote := func(label string, texts ...string) {
		fmt.Fprintf(c.out, "\n%s:\n", label)
		for _, text := range texts {
			fmt.Fprint(c.out, prefixLines("  ", printable(snippet.Ends(text, maxQuoted))))
		}
	}
	field("Session", fmt.Sprintf("%s, turn %s, %s", o.SessionID, o.TurnID, o.Time.Format(minutes)))
	field("Subagent", o.Subagent)
	field("Model", o.Model)
	field("File", o.Path)
	field("Call", o.Call)
	field("Approved", approver(o))
	if quote("Prompt", o.Prompts...); o.Subagent != "" {
		quote("The subagent's task", o.Task)
	}
	switch earlier := len(o.Reasoning) - maxReasoning; {
	case len(o.Reasoning) == 0:
		quote("Reasoning", "(the model gave none)")
	case earlier > 0:
		quote(fmt.Sprintf("Reasoning (`sluice sessions export %s` has the earlier part)", oneLine(cmp.Or(o.Subagent, o.SessionID))), o.Reasoning[earlier:]...)
	default:
		quote("Reasoning", o.Reasoning...)
	}
}

func approver(o *why.Origin) string {
	switch by := o.Approval.By; {
	case o.Hook != "":
		return "by your settings: a " + o.Hook + " hook wrote it"
	case by == event.ByUser:
		return "by the user, when asked"
	case by == event.ByHook:
		return strings.TrimSuffix("by a hook: "+o.Approval.Detail, ": ")
	case by != "":
		return fmt.Sprintf("by the %s %s", by, o.Approval.Detail)
	}
	return ""
}
