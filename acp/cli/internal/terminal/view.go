package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/mapping"
)

// A view prints events for a person: the agent's words on stdout, and its work on stderr.
type view struct {
	stdout, stderr printer
	onScreen       bool // stdout is a terminal, which it shares with stderr
	cwd            string
	askDepth       int // how far down among subagents the latest ask came from
	tools          event.Toolset
	calls          map[string]*shownCall
}

type shownCall struct {
	title, script string
	depth         int // how many subagents and scripts lie above it
	// denier says who, other than the user, denied the call.
	denier            event.Decider
	announced, diffed bool
}

func newView(stdout, stderr io.Writer) *view {
	return &view{
		stdout: printer{to: stdout}, stderr: printer{to: stderr, colour: Is(stderr) && os.Getenv("NO_COLOR") == ""},
		onScreen: Is(stdout), calls: map[string]*shownCall{},
	}
}

// note keeps what later events will refer to.
func (v *view) note(e event.Event) {
	switch p := e.Payload.(type) {
	case event.State:
		v.cwd = p.Cwd
	case event.Briefing:
		v.tools.Add(p)
	case event.ToolCall:
		call := &shownCall{script: v.tools.Traits(p.Name).Script(p.Arguments), depth: len(e.Origin)}
		if p.ParentID != "" {
			call.depth++
		}
		call.title, v.calls[callKey(e, p.ToolCallID)] = v.title(call.depth, p.Name, p.Arguments), call
	case event.Approval:
		if call := v.calls[callKey(e, p.ToolCallID)]; call != nil && !p.Allowed && p.By != event.ByUser && p.By != event.ByNobody {
			call.denier = p.By
		}
	case event.AskOpened:
		v.askDepth = len(e.Origin)
		if call := v.calls[callKey(e, p.ToolCallID)]; call != nil {
			call.announced, call.diffed, v.askDepth = true, len(p.Changes) > 0, call.depth
		}
	}
}

// title names a call, with an arrow for each subagent or script above it. A command is given whole.
func (v *view) title(depth int, name, arguments string) string {
	indent := strings.Repeat("↳ ", depth)
	if command := v.command(name, arguments); command != "" {
		return indent + "$ " + command
	}
	return indent + mapping.TitleWith(v.tools.Traits(name), name, arguments, v.cwd)
}

// command returns the shell command that a call runs, if any.
func (v *view) command(name, arguments string) string {
	if traits := v.tools.Traits(name); traits.Kind == event.ToolExecute {
		return traits.Subject(arguments)
	}
	return ""
}

func callKey(e event.Event, id string) string { return strings.Join(e.Origin, "/") + "/" + id }

func (v *view) show(e event.Event) {
	v.note(e)
	switch p := e.Payload.(type) {
	case event.Streaming:
		if len(e.Origin) == 0 {
			v.showStreaming(p)
		}
	case event.Remark:
		if len(e.Origin) == 0 {
			v.say(p.Text)
			v.stdout.endLine()
		}
	case event.ToolUpdated:
		v.announce(v.calls[callKey(e, p.ToolCallID)])
		v.work(dim, p.Output)
	case event.ToolResult:
		key := callKey(e, p.ToolCallID)
		v.showResult(v.calls[key], p)
		delete(v.calls, key)
	case event.Receipt:
		title, lines := mapping.ReceiptText(p, v.cwd)
		v.line(bold, "■ "+title)
		v.line(plain, "  "+strings.Join(lines, "\n  "))
	case event.Todos:
		marks := map[string]string{"completed": "x", "in_progress": ">"}
		for _, todo := range p.Items {
			v.line(plain, fmt.Sprintf("  [%s] %s", cmp.Or(marks[todo.Status], " "), todo.Content))
		}
	case event.AttemptFailed:
		if wait := (time.Duration(p.RetryInMs) * time.Millisecond).Round(100 * time.Millisecond); p.Retry && p.RetryInMs > 0 {
			v.line(yellow, fmt.Sprintf("%s\nTrying again in %v.", p.Message, wait))
		} else if p.Retry {
			v.line(yellow, p.Message)
		}
	case event.CompactionBegin:
		v.line(dim, "Compacting the conversation…")
	case event.Notice:
		v.line(yellow, strings.TrimSuffix(p.Title+": "+p.Detail, ": "))
	}
}

func (v *view) showStreaming(p event.Streaming) {
	switch p.Kind {
	case event.TextDelta:
		v.say(p.Delta)
	case event.ReasoningDelta:
		v.work(dim, p.Delta)
	case event.TextEnd:
		v.stdout.endLine()
	case event.ReasoningEnd:
		v.stderr.endLine()
	}
}

func (v *view) announce(call *shownCall) {
	if call != nil && !call.announced {
		call.announced = true
		v.line(bold, "▸ "+call.title)
		v.line(dim, call.script)
	}
}

func (v *view) showResult(call *shownCall, result event.ToolResult) {
	v.announce(call)
	if call != nil && !call.diffed {
		v.showChanges(result.Changes)
	}
	text := result.Shown()
	switch exit := result.Exit; {
	case result.Outcome == event.OutcomeOK:
		v.stderr.endLine()
	case exit != nil && exit.Signal == "" && exit.Code != 0:
		v.line(red, fmt.Sprintf("  ✗ exit status %d", exit.Code))
	case result.Outcome == event.OutcomeError:
		_, message, _ := strings.Cut(text, "Error: ")
		if message == "" && exit != nil { // a remark or a hook's objection follows the command's output
			text = strings.TrimSpace(text)
			message = text[strings.LastIndexByte(text, '\n')+1:]
		}
		first, _, _ := strings.Cut(cmp.Or(message, text), "\n")
		v.line(red, fmt.Sprintf("  ✗ %.300s", first))
	case result.Outcome == event.OutcomeDenied && call != nil && call.denier == event.BySkip:
		v.line(red, "  ✗ skipped")
	case result.Outcome == event.OutcomeDenied && call != nil && call.denier != "":
		_, why, _ := strings.Cut(text, ". ") // past the sentence that says it was denied
		v.line(red, fmt.Sprintf("  ✗ denied (%s): %.300s", call.denier, why))
	default:
		v.line(red, "  ✗ "+string(result.Outcome))
	}
}

// showAsk prints all that the user is asked to allow: the diff, or the whole command.
func (v *view) showAsk(question event.AskOpened) {
	title := cmp.Or(question.Title, v.title(v.askDepth, question.Name, question.Arguments))
	v.line(bold, "▸ "+title)
	traits := v.tools.Traits(question.Name)
	switch subject := traits.Subject(question.Arguments); {
	case traits.Args.Text != "":
		v.line(plain, gjson.Get(question.Arguments, gjson.Escape(traits.Args.Text)).Str)
	case question.Arguments == "" || len(question.Changes) > 0 || v.command(question.Name, question.Arguments) != "":
	case subject == "" || traits.Effect != event.EffectNone:
		v.line(plain, "  "+question.Arguments)
	case strings.Contains(title, "…"): // it was clipped
		v.line(plain, "  "+subject)
	}
	v.showChanges(question.Changes)
	if question.Reason != "" {
		v.line(yellow, question.Reason)
	}
}

func (v *view) showChanges(changes []event.Change) {
	for _, change := range changes {
		switch name := v.relative(change.Path); {
		case change.Before != "" && change.After == "":
			v.line(plain, "  Delete "+name)
		case len(changes) > 1:
			v.line(plain, "  "+name)
		}
		if summary := change.Summary(); summary != "" {
			v.line(dim, "  ("+summary+")")
			continue
		}
		before, after := change.Text()
		lines := strings.Split(udiff.Unified("", "", before, after), "\n")
		for _, line := range lines[min(3, len(lines)):] { // past the names and the first hunk's range
			switch {
			case strings.HasPrefix(line, "+"):
				v.line(green, "  "+line)
			case strings.HasPrefix(line, "-"):
				v.line(red, "  "+line)
			case strings.HasPrefix(line, "@@"):
				v.line(dim, "  …")
			case line != "":
				v.line(dim, "  "+line)
			}
		}
	}
}

func (v *view) relative(path string) string {
	return strings.TrimPrefix(path, v.cwd+string(os.PathSeparator))
}

func (v *view) status(text string) { v.line(plain, text) }

func (v *view) line(style style, text string) {
	v.stderr.endLine()
	v.work(style, text)
	v.stderr.endLine()
}

// say prints the agent's words. Only a terminal needs them made harmless; a pipe gets them as they are.
func (v *view) say(text string) {
	if v.onScreen {
		text = harmless(text)
		v.stderr.endLine()
	}
	v.stdout.print(plain, text)
}

func (v *view) work(style style, text string) {
	if v.onScreen && text != "" {
		v.stdout.endLine()
	}
	v.stderr.print(style, harmless(text))
}
