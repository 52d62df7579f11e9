package editor

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A View is what an editor shows of a session.
type View struct {
	// Messages and Cards are each in the order of their first appearance.
	Messages []Message
	Cards    []Card
	// Ended has the ids of the cards that have ended, in that order.
	Ended []string

	Plan        []PlanEntry
	Usage       Usage
	Title, Mode string
	// Options has each config option's value, by id.
	Options map[string]string
	// Choices has the values that each option offers, by id.
	Choices     map[string][]string
	Commands    []string
	Notices     []Notice
	Compactions []Compaction
	Subagents   []Subagent

	growing *strings.Builder // the last message's text; nil once a card has come after it
}

// A Message is a run of chunks.
type Message struct {
	Role     Role
	ID, Text string
}

// A Role is the kind of update that a message came in.
type Role string

// The roles.
const (
	User    Role = "user_message_chunk"
	Agent   Role = "agent_message_chunk"
	Thought Role = "agent_thought_chunk"
)

// A PlanEntry is a task.
type PlanEntry struct{ Content, Status string }

// Usage is the context meter. Cost is an amount and its currency, or empty.
type Usage struct {
	Used, Size int
	Cost       string
}

// A Notice is shown outside the conversation.
type Notice struct{ Severity, Title, Description string }

// A Compaction is as its latest update left it.
type Compaction struct{ ID, Status, Summary, Error string }

// A Subagent is a child session; [Editor.Session] has its view.
type Subagent struct{ ID, Title, State, StopReason string }

// Texts returns the text of each message of one role.
func (v View) Texts(role Role) (texts []string) {
	for _, message := range v.Messages {
		if message.Role == role {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// Answer returns the agent's last message.
func (v View) Answer() string {
	for _, message := range slices.Backward(v.Messages) {
		if message.Role == Agent {
			return message.Text
		}
	}
	return ""
}

// Says reports whether text is in one of the agent's messages.
func (v View) Says(text string) bool {
	return slices.ContainsFunc(v.Messages, func(m Message) bool { return m.Role == Agent && strings.Contains(m.Text, text) })
}

// Card returns the last card whose title contains text, or else the zero Card.
func (v View) Card(text string) Card {
	for _, card := range slices.Backward(v.Cards) {
		if strings.Contains(card.Title, text) {
			return card
		}
	}
	return Card{}
}

// Apply folds in the update of a session/update.
func (v *View) Apply(u gjson.Result) error {
	str := func(path string) string { return u.Get(path).Str }
	switch kind := str("sessionUpdate"); kind {
	case string(User), string(Agent), string(Thought):
		return v.chunk(Role(kind), str("messageId"), u.Get("content"))
	case "tool_call", "tool_call_update":
		return v.card(u, kind == "tool_call")
	case "plan":
		v.Plan = each(u.Get("entries"), func(e gjson.Result) PlanEntry { return PlanEntry{e.Get("content").Str, e.Get("status").Str} })
	case "usage_update":
		v.Usage = Usage{int(u.Get("used").Int()), int(u.Get("size").Int()), strings.TrimSpace(u.Get("cost.amount").Raw + " " + str("cost.currency"))}
	case "session_info_update":
		replace(&v.Title, u.Get("title"))
	case "current_mode_update":
		v.Mode = str("currentModeId")
	case "config_option_update":
		v.setOptions(u.Get("configOptions"))
	case "available_commands_update":
		v.Commands = each(u.Get("availableCommands.#.name"), gjson.Result.String)
	case "notice":
		v.Notices = append(v.Notices, Notice{str("severity"), str("title"), str("description")})
	case "compaction_update":
		c := upsert(&v.Compactions, func(c Compaction) bool { return c.ID == str("compactionId") })
		*c = Compaction{str("compactionId"), str("status"), str("summary.0.text"), str("error")}
	case "subagent_update":
		s := upsert(&v.Subagents, func(s Subagent) bool { return s.ID == str("sessionId") })
		s.ID, s.State, s.StopReason = str("sessionId"), str("state.state"), str("state.stopReason")
		replace(&s.Title, u.Get("title"))
	default:
		return errors.New("the update is of an unknown kind")
	}
	return nil
}

// chunk shows a block that is not text as its type in brackets.
func (v *View) chunk(role Role, id string, content gjson.Result) error {
	text := content.Get("text").Str
	if kind := content.Get("type").Str; kind != "text" {
		text = "[" + kind + "]"
	}
	if text == "" {
		return errors.New("the chunk is empty")
	}
	last := len(v.Messages) - 1
	if v.growing == nil || v.Messages[last].Role != role || v.Messages[last].ID != id {
		v.Messages, v.growing, last = append(v.Messages, Message{Role: role, ID: id}), new(strings.Builder), last+1
	}
	v.growing.WriteString(text)
	v.Messages[last].Text = v.growing.String()
	return nil
}

func (v *View) card(u gjson.Result, announces bool) error {
	id := u.Get("toolCallId").Str
	i := slices.IndexFunc(v.Cards, func(c Card) bool { return c.ID == id })
	switch {
	case announces && i >= 0:
		return errors.New("the card was announced before")
	case announces:
		i, v.Cards, v.growing = len(v.Cards), append(v.Cards, Card{Status: "pending"}), nil
	case i < 0:
		return errors.New("the card was never announced")
	case v.Cards[i].Ended():
		return errors.New("the card has ended")
	}
	if v.Cards[i].apply(u); v.Cards[i].Ended() {
		v.Ended = append(v.Ended, id)
	}
	return nil
}

func (v *View) setOptions(options gjson.Result) {
	v.Options, v.Choices = map[string]string{}, map[string][]string{}
	for _, option := range options.Array() {
		v.Options[option.Get("id").Str] = option.Get("currentValue").String()
		v.Choices[option.Get("id").Str] = each(option.Get("options.#.value"), gjson.Result.String)
	}
}

// clone copies what updates change in place.
func (v View) clone() View {
	v.Messages, v.Cards, v.Options, v.growing = slices.Clone(v.Messages), slices.Clone(v.Cards), maps.Clone(v.Options), nil
	v.Compactions, v.Subagents = slices.Clone(v.Compactions), slices.Clone(v.Subagents)
	return v
}

func each[T any](list gjson.Result, convert func(gjson.Result) T) (items []T) {
	for _, item := range list.Array() {
		items = append(items, convert(item))
	}
	return items
}

func upsert[T any](list *[]T, is func(T) bool) *T {
	if i := slices.IndexFunc(*list, is); i >= 0 {
		return &(*list)[i]
	}
	*list = append(*list, *new(T))
	return &(*list)[len(*list)-1]
}

// replace leaves the field alone if the value is omitted or null.
func replace(field *string, value gjson.Result) {
	if value.Type != gjson.Null {
		*field = value.String()
	}
}
