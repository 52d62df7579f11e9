package editor

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Card is a tool call as an editor shows it.
type Card struct {
	ID, Name, Title, Kind, Status string
	Locations                     []Location
	// Input is rawInput, as JSON text.
	Input string

	// Text, Diffs, Images and Child are the content: Child is a subagent's session.
	Text   string
	Diffs  []Diff
	Images int
	Child  string

	// Terminal is all that the card's terminal has printed, and Exit its code or signal.
	Terminal, Exit string
}

// A Location is a file that a call concerns.
type Location struct {
	Path string
	Line int
}

// A Diff is a change to a file.
type Diff struct {
	Path, Old, New string
	Created        bool
}

// Ended reports whether the card is completed or failed.
func (c Card) Ended() bool { return c.Status == "completed" || c.Status == "failed" }

// Shows reports whether text is in the card's content or terminal.
func (c Card) Shows(text string) bool {
	return strings.Contains(c.Text, text) || strings.Contains(c.Terminal, text) ||
		slices.ContainsFunc(c.Diffs, func(d Diff) bool { return strings.Contains(d.New, text) })
}

func (c *Card) apply(u gjson.Result) {
	c.ID = u.Get("toolCallId").Str
	replace(&c.Name, u.Get("name"))
	replace(&c.Title, u.Get("title"))
	replace(&c.Kind, u.Get("kind"))
	replace(&c.Status, u.Get("status"))
	replace(&c.Input, u.Get("rawInput"))
	if locations := u.Get("locations"); locations.IsArray() {
		c.Locations = each(locations, func(l gjson.Result) Location { return Location{l.Get("path").Str, int(l.Get("line").Int())} })
	}
	if content := u.Get("content"); content.IsArray() {
		c.setContent(content)
	}
	meta := u.Get("_meta")
	c.Terminal += meta.Get("terminal_output.data").Str
	replace(&c.Exit, meta.Get("terminal_exit.exit_code"))
	replace(&c.Exit, meta.Get("terminal_exit.signal"))
}

func (c *Card) setContent(content gjson.Result) {
	var texts []string
	c.Diffs, c.Images, c.Child = nil, 0, ""
	for _, item := range content.Array() {
		switch kind := item.Get("type").Str; {
		case kind == "diff":
			old := item.Get("oldText")
			c.Diffs = append(c.Diffs, Diff{item.Get("path").Str, old.Str, item.Get("newText").Str, old.Type == gjson.Null})
		case kind == "session":
			c.Child = item.Get("sessionId").Str
		case item.Get("content.type").Str == "image":
			c.Images++
		case kind == "content":
			texts = append(texts, item.Get("content.text").Str)
		}
	}
	c.Text = strings.Join(texts, "\n")
}
