package mapping

import (
	"strings"
	"unicode/utf8"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

const (
	// window is how much of a growing text a preview shows at least: about a screenful.
	window = 2 << 10
	// A small card shows this much of it at most.
	smallLines, smallBytes = 3, 240
	// omission stands for the lines that a preview leaves out.
	omission = "…\n"
	// scriptLanguage marks a script's code block.
	scriptLanguage = "js"
)

// describe makes the card look as the arguments so far suggest.
func (c *card) describe() {
	a := c.args()
	c.look.kind, c.look.title, c.look.locations = a.kind(), c.title(), a.locations()
	if c.small && c.settled() {
		c.setContent()
		return
	}
	c.setContent(c.preview()...)
}

// title is the card's. A command is its own preview, so there the title is what grows.
func (c *card) title() string {
	a := c.args()
	l := a.label()
	switch {
	case a.Kind != event.ToolExecute:
	case c.small:
		l.subject = oneLine(l.subject)
	case l.subject != "":
		l.subject = a.cd() + c.ending(a.Args.Subject)
	}
	return c.thread.m.title(a.kind(), l)
}

// preview shows a whole file as new, since its old text is not known before the
// ask or the result. A diff must have a path, so until then it is a code block.
func (c *card) preview() []wire.ToolContent {
	a := c.args()
	if a.Args.Text != "" {
		return markdown(c.ending(a.Args.Text))
	}
	if a.Args.Script != "" {
		return codeBlock(scriptLanguage, c.ending(a.Args.Script))
	}
	if a.Args.Patch != "" {
		patch := a.soFar(a.Args.Patch)
		list := sections(patch)
		return c.thread.m.diffs(patchPreview(patch, list, c.start(a.Args.Patch)), len(list) > 1)
	}
	diff := wire.Diff{Path: absolute(a.cwd, a.whole(a.Args.Path)), NewText: c.ending(a.Args.New), Created: a.Args.Old == ""}
	switch old := a.soFar(a.Args.Old); {
	case c.small && diff.NewText != "":
	case c.settled() || diff.NewText == "" || c.draft.shown[a.Args.Old] < len(old):
		diff.OldText = c.ending(a.Args.Old)
	default: // the two texts are mostly alike, so the same stretch of each makes the best diff
		diff.OldText = stretch(old, c.start(a.Args.New), max(len(diff.NewText), window))
	}
	if diff.Path == "" || diff.OldText == "" && diff.NewText == "" {
		return codeBlock("", diff.NewText)
	}
	return []wire.ToolContent{diff}
}

// start is where the preview of an argument begins. Until the call is whole that is
// a window before the end, or where the last preview ended if that is earlier, so that every line is shown.
func (c *card) start(key string) int {
	text := c.args().soFar(key)
	switch {
	case c.settled():
		return 0
	case !c.small:
		return lineStart(text, min(c.draft.shown[key], len(text)-window))
	}
	at := len(text)
	for range smallLines {
		at = strings.LastIndexByte(text[:max(at-1, 0)], '\n') + 1
	}
	return runeStart(text, max(at, len(text)-smallBytes))
}

func (c *card) ending(key string) string {
	text := c.args().soFar(key)
	if start := c.start(key); start > 0 {
		return omission + text[start:]
	}
	return text
}

// stretch returns about size bytes of text, from near start.
func stretch(text string, start, size int) string {
	start = lineStart(text, min(start, len(text)-size))
	part := snippet.Clip(text[start:], size)
	if start+len(part) < len(text) {
		part = endLine(part) + omission
	}
	if start > 0 {
		part = omission + part
	}
	return part
}

// lineStart moves an offset back to the start of its line, unless that is far.
func lineStart(text string, at int) int {
	const far = 256
	at = max(at, 0)
	near := max(at-far, 0)
	if i := strings.LastIndexByte(text[near:at], '\n'); i >= 0 || near == 0 {
		return near + i + 1
	}
	return runeStart(text, at)
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
