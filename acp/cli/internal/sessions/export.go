package sessions

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

func (c *command) export(args []string) error {
	format := c.flags.String("format", "markdown", "")
	args, err := c.flags.Mixed(args)
	if err != nil {
		return err
	}
	if *format != "markdown" && *format != "md" && *format != "jsonl" {
		return c.flags.Misuse("the format is markdown or jsonl, not %q", *format)
	}
	id, contents, err := c.read(args)
	if err != nil {
		return err
	}
	if *format == "jsonl" {
		return c.exportJSONL(contents.Events)
	}
	c.exportMarkdown(transcribe(id, contents.Events))
	return nil
}

func (c *command) exportJSONL(events []event.Event) error {
	for _, e := range events {
		line, err := e.MarshalJSON()
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, printableJSON(line))
	}
	return nil
}

func (c *command) exportMarkdown(t *transcript) {
	fmt.Fprintf(c.out, "# %s\n\nSession `%s` in %s\n", literal(t.title), t.id, literal(t.cwd))
	for _, e := range t.entries {
		label := literal(e.label)
		switch e.kind {
		case speech:
			fmt.Fprintf(c.out, "\n## %s%s\n%s", label, t.mark(e), quoted(e.text))
		case thought, aside:
			fmt.Fprintf(c.out, "\n*%s*%s\n%s", label, t.mark(e), quoted(e.text))
		case call:
			fmt.Fprintf(c.out, "\n### %s (%s)%s\n%s%s", label, literal(e.status), t.mark(e), fenced("js", e.script), fenced("text", e.text))
			for _, change := range e.changes {
				fmt.Fprint(c.out, fenced("diff", diffOf(change)))
			}
		}
	}
}

// diffOf leaves out line numbers, which a change does not know.
func diffOf(change event.Change) string {
	if summary := change.Summary(); summary != "" {
		return change.Path + ": " + summary + "\n"
	}
	var diff strings.Builder
	before, after := change.Text()
	for line := range strings.Lines(udiff.Unified(change.Path, change.Path, before, after)) {
		if strings.HasPrefix(line, "@@") {
			line = "@@\n"
		}
		diff.WriteString(line)
	}
	return diff.String()
}

// literal is one line of Markdown that shows text as it is.
func literal(text string) string {
	var out strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\\`*_[]<>&#~|$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// quoted keeps a message's Markdown, in a quotation that a stray fence or
// heading cannot leave. Telling HTML and images from code that only looks like
// them takes a parser, so a message that may have either is shown as source.
func quoted(text string) string {
	if text = printable(text); text == "" {
		return ""
	}
	for i, after := range strings.Split(text, "<") {
		if i > 0 && after != "" && !strings.ContainsRune(" \n=-0123456789", rune(after[0])) {
			return fenced("markdown", text)
		}
	}
	if strings.Contains(text, "![") {
		return fenced("markdown", text)
	}
	return "\n" + prefixLines("> ", text)
}

// fenced is a paragraph of printable text as a code block, or nothing if there is no text.
func fenced(language, text string) string {
	if text = printable(text); text == "" {
		return ""
	}
	return "\n" + snippet.Block(language, text) + "\n"
}
