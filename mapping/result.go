package mapping

import (
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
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
	status := wire.ToolCompleted
	if result.Outcome != event.OutcomeOK {
		status = wire.ToolFailed
	}
	if c.terminal {
		c.setContent()
		c.close(status, wire.TerminalMeta{Output: c.print(c.output.unseen(result)), Exit: c.exit(result)})
		return
	}
	c.setContent(resultContent(c.traits.Result, cwd, result)...)
	c.close(status, wire.TerminalMeta{})
}

// abandon fails a card that will get no result.
func (c *card) abandon(why string) {
	if !c.committed {
		c.describe() // a preview may have been held back
	}
	if c.terminal {
		c.finish(event.ToolResult{Outcome: event.OutcomeCancelled, Text: why})
		return
	}
	c.setContent(plainText(why)...)
	c.close(wire.ToolFailed, wire.TerminalMeta{})
}

func resultContent(format event.ResultFormat, cwd string, result event.ToolResult) []wire.ToolContent {
	content := diffs(cwd, result.Changes)
	switch {
	case result.Outcome != event.OutcomeOK:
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
	return content
}

func diffs(cwd string, changes []event.Change) (content []wire.ToolContent) {
	for _, change := range changes {
		before, after := change.Text()
		diff := wire.Diff{
			Path: absolute(cwd, change.Path), OldText: before, NewText: after,
			Created: change.Before == "" && change.Old == "",
		}
		if diff.Path == "" || strings.Contains(diff.OldText, "\x00") || strings.Contains(diff.NewText, "\x00") {
			name := snippet.Code(oneLine(relative(cwd, change.Path)))
			content = append(content, wire.TextBlock("The change to "+name+" cannot be shown as text."))
			continue
		}
		content = append(content, diff)
	}
	return content
}

// unseen returns what a terminal still lacks of a result. That is all of it if
// nothing was streamed: the call was replayed, denied, or could not start.
// Otherwise it is the closing line that says why a command was cut short.
func (o *output) unseen(result event.ToolResult) string {
	if o.tail == "" {
		return result.Text
	}
	if result.Outcome == event.OutcomeOK || result.Exit != nil && result.Exit.Signal == "" {
		return ""
	}
	text := strings.TrimSpace(result.Text)
	last := text[strings.LastIndexByte(text, '\n')+1:]
	if seen := strings.TrimSpace(o.tail); strings.HasSuffix(seen, last) || len(last) > shortPiece {
		return ""
	}
	return "\n" + last + "\n"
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
