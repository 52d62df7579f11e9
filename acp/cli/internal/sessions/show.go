package sessions

import (
	"fmt"
	"strings"
)

// How much of a call's result "show" prints.
const (
	resultLines = 5
	resultWidth = 160
)

func (c *command) show(args []string) error {
	args, err := c.flags.Mixed(args)
	if err != nil {
		return err
	}
	id, contents, err := c.read(args)
	if err != nil {
		return err
	}
	t := transcribe(id, contents.Events)
	fmt.Fprintf(c.out, "%s\n%s in %s\n", oneLine(t.title), t.id, oneLine(t.cwd))
	for _, e := range t.entries {
		// Stored text is always indented, so that it cannot pass for a label.
		label, text := oneLine(e.label), printable(e.text)
		switch e.kind {
		case speech:
			fmt.Fprintf(c.out, "\n%s%s:\n%s", label, t.mark(e), prefixLines("  ", text))
		case call:
			fmt.Fprintf(c.out, "\n> %s [%s]%s\n%s%s", label, oneLine(e.status), t.mark(e), prefixLines("  ", printable(e.script)), prefixLines("  | ", opening(text)))
		case aside:
			fmt.Fprintf(c.out, "\n-- %s%s\n%s", label, t.mark(e), prefixLines("  ", text))
		case thought:
		}
	}
	return nil
}

// opening returns the first lines of text, and says how many more there are.
func opening(text string) string {
	lines := strings.SplitN(text, "\n", resultLines+1)
	for i, line := range lines {
		if i == resultLines {
			lines[i] = fmt.Sprintf("… and %d more", strings.Count(line, "\n")+1)
		} else if cut := fmt.Sprintf("%.*s", resultWidth, line); cut != line {
			lines[i] = cut + "…"
		}
	}
	return strings.Join(lines, "\n")
}
