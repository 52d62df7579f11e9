package mapping

import (
	"fmt"
	"slices"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
)

// finish closes a card with its call's result. It sets all of the content,
// so the card's final state does not depend on which previews were sent.
func (c *card) finish(result event.ToolResult) {
	cwd := c.thread.m.cwd
	var locations []wire.Location
	for _, file := range result.Files {
		locations = appendLocation(locations, cwd, file.Path, file.Line)
	}
	if locations != nil {
		c.look.locations = locations
	}
	result.Text = result.Shown()
	status := wire.ToolCompleted
	if result.Outcome != event.OutcomeOK {
		status = wire.ToolFailed
	}
	if c.terminal {
		c.setContent(c.thread.m.commandChanges(result.Changes)...)
		c.close(status, wire.TerminalMeta{Output: c.print(c.output.unseen(result)), Exit: c.exit(result)})
		return
	}
	c.setContent(c.resultContent(result)...)
	c.close(status, wire.TerminalMeta{})
}

// abandon fails a card that will get no result.
func (c *card) abandon(why string) {
	if !c.committed {
		c.arguments = c.draft.text.String() // they will not grow, and a preview may have been held back
		c.describe()
	}
	if c.terminal {
		c.finish(event.ToolResult{Outcome: event.OutcomeCancelled, Text: why})
		return
	}
	c.setContent(plainText(why)...)
	c.close(wire.ToolFailed, wire.TerminalMeta{})
}

func (c *card) resultContent(result event.ToolResult) []wire.ToolContent {
	var content []wire.ToolContent
	if c.traits.Kind == event.ToolExecute {
		content = c.thread.m.commandChanges(result.Changes)
	} else {
		files := c.fileChanges(result.Changes)
		content = c.thread.m.diffs(files, c.needsNames(files))
	}
	switch format := c.traits.Result; {
	case c.traits.Args.Text != "": // it stays to be read, whatever came of it
		content = slices.Concat(markdown(c.args().soFar(c.traits.Args.Text)), plainText(result.Text), content)
	case result.Outcome != event.OutcomeOK || c.traits.Kind == event.ToolExecute:
		content = append(codeBlock("", result.Text), content...)
	case content != nil: // the text only tells the model what the diffs show
	case format == event.ResultMarkdown:
		content = markdown(result.Text)
	case format != event.ResultHidden:
		content = codeBlock("", result.Text)
	}
	for _, image := range result.Images {
		content = append(content, wire.ContentBlock{Type: "image", MimeType: image.MIME, Data: image.Data})
	}
	return slices.Concat(codeBlock(scriptLanguage, c.args().soFar(c.traits.Args.Script)), c.tally.content(), content)
}

func (c *card) fileChanges(changes []event.Change) []fileChange {
	return fileChanges(c.thread.m.cwd, changes, c.args().patchFiles())
}

// needsNames reports whether the card's title leaves it open which file a diff is of.
func (c *card) needsNames(files []fileChange) bool {
	a := c.args()
	several := slices.ContainsFunc(files, func(f fileChange) bool { return f.path != files[0].path })
	return several || !a.aboutFile() && len(a.patchFiles()) != 1
}

// unseen returns what a terminal still lacks of a result. That is all of it if
// nothing was streamed: the call was replayed, denied, or could not start.
// Otherwise it is the line that says why the command failed.
func (o *output) unseen(result event.ToolResult) string {
	if o.tail == "" {
		return result.Text
	}
	text := strings.TrimSpace(result.Text)
	last := text[strings.LastIndexByte(text, '\n')+1:]
	switch exit := result.Exit; {
	case exit != nil && exit.Signal == "" && exit.Code != 0:
		last = fmt.Sprintf("[exit status %d]", exit.Code)
	case result.Outcome == event.OutcomeOK, strings.HasSuffix(strings.TrimSpace(o.tail), last), len(last) > shortPiece:
		return ""
	}
	if !strings.HasSuffix(o.tail, "\n") {
		last = "\n" + last
	}
	return last + "\n"
}

func (c *card) exit(result event.ToolResult) wire.TerminalExit {
	exit := wire.TerminalExit{ID: c.id}
	switch {
	case result.Exit != nil && result.Exit.Signal != "":
		exit.Signal = new(result.Exit.Signal)
	case result.Exit != nil:
		exit.Code = new(uint32(result.Exit.Code))
	case result.Outcome == event.OutcomeOK: // it went on in the background
		exit.Code = new(uint32(0))
	}
	return exit
}
