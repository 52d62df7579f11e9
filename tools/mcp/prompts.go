package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/tools"
)

// maxSummary bounds a description that is one line of a list.
const maxSummary = 250

// A prompt is a server's template for a message, which the user picks as a slash command.
type prompt struct {
	event.Command
	own        string // the server's name for it
	parameters []parameter
}

type parameter struct {
	name     string
	required bool
}

// Commands lists the servers' prompts that are known by now, as slash commands.
func (p *Pool) Commands() (commands []event.Command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		for _, prompt := range m.prompts {
			commands = append(commands, prompt.Command)
		}
	}
	return commands
}

// Expand returns the message that one of [Pool.Commands] stands for, or nil for a name that is no server's.
// It waits for a server that is still starting.
func (p *Pool) Expand(ctx context.Context, command, typed string) ([]event.Part, error) {
	m := p.member(func(m *member) bool { return strings.HasPrefix(command, m.prefix) })
	if m == nil {
		return nil, nil
	}
	out, err := m.request(ctx, nil, func(ctx context.Context, session *sdk.ClientSession) (tools.Output, error) {
		prompts, err := m.listPrompts(ctx, session)
		if err != nil {
			return tools.Output{}, err
		}
		i := slices.IndexFunc(prompts, func(p prompt) bool { return p.Name == command })
		if i < 0 {
			return tools.Output{}, fmt.Errorf("it has no prompt /%s; /help lists those that there are", command)
		}
		arguments, err := prompts[i].bind(typed)
		if err != nil {
			return tools.Output{}, err
		}
		result, err := session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompts[i].own, Arguments: arguments})
		if err != nil {
			return tools.Output{}, err
		}
		out := m.renderMessages(verbatim(result.Meta).Get("messages").Array())
		if len(prompts[i].parameters) == 0 && typed != "" { // the user's words are not lost
			out.Text += "\n\n" + typed
		}
		return out, nil
	})
	if err != nil {
		return nil, err
	}
	return append([]event.Part{{Kind: event.PartText, Text: out.Text}}, out.Images...), nil
}

// renderMessages makes one message of a prompt's. If it is a dialogue, each says whose it is.
func (m *member) renderMessages(messages []gjson.Result) tools.Output {
	r := m.newRendering()
	dialogue := slices.ContainsFunc(messages, func(message gjson.Result) bool { return message.Get("role").Str == "assistant" })
	for _, message := range messages {
		if dialogue {
			r.lines = append(r.lines, "["+message.Get("role").Str+"]")
		}
		for _, block := range message.Get("content").Array() {
			r.block(block)
		}
	}
	return r.output()
}

func (m *member) listPrompts(ctx context.Context, session *sdk.ClientSession) (prompts []prompt, _ error) {
	if capabilities(session).Prompts == nil {
		return nil, nil
	}
	listed, err := pages("prompts", func(cursor string) (sdk.Result, error) {
		return session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
	})
	listed, names := byName(listed)
	for i, name := range fit(names, maxName, plain) {
		about := cmp.Or(strings.TrimSpace(listed[i].Get("description").Str), listed[i].Get("title").Str, "A prompt of "+m.server.Name)
		p := prompt{own: names[i], Command: event.Command{Name: m.prefix + name, Description: m.shorten(strings.Join(strings.Fields(about), " "), maxSummary)}}
		var hints []string
		for _, argument := range listed[i].Get("arguments").Array() {
			next := parameter{strings.Clone(argument.Get("name").Str), argument.Get("required").Bool()}
			if p.parameters = append(p.parameters, next); next.required {
				hints = append(hints, "<"+next.name+">")
			} else {
				hints = append(hints, "["+next.name+"]")
			}
		}
		p.Hint = m.shorten(strings.Join(hints, " "), maxSummary)
		prompts = append(prompts, p)
	}
	return prompts, err
}

// bind gives what the user typed to the parameters: by name=value, or else in order, with the last taking the rest.
func (p prompt) bind(typed string) (map[string]string, error) {
	bound, open := map[string]string{}, slices.Clone(p.parameters)
	for rest := strings.TrimSpace(typed); rest != "" && len(open) > 0; {
		name, value, _ := strings.Cut(rest, "=")
		i := slices.IndexFunc(open, func(p parameter) bool { return p.name == name && name != rest })
		if i < 0 {
			i, value = 0, rest
		}
		word, after := cutWord(value)
		if len(open) == 1 && after != "" {
			word, after = value, ""
		}
		bound[open[i].name], rest = word, after
		open = slices.Delete(open, i, i+1)
	}
	if i := slices.IndexFunc(open, func(p parameter) bool { return p.required }); i >= 0 {
		return nil, fmt.Errorf("its prompt needs %s: send /%s %s", open[i].name, p.Name, p.Hint)
	}
	return bound, nil
}

// cutWord splits off a word, or a phrase in quotes.
func cutWord(text string) (word, rest string) {
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inner, opened := strings.CutPrefix(text, quotes[0]); opened {
			if word, rest, closed := strings.Cut(inner, quotes[1]); closed {
				return word, strings.TrimSpace(rest)
			}
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
