package wire

// A Notification is one session/update.
type Notification struct {
	SessionID string
	Update    Update
}

// AppendLine appends the whole JSON-RPC message and its newline.
func (n Notification) AppendLine(out []byte) []byte {
	out = append(out, `{"jsonrpc":"2.0","method":"session/update","params":`...)
	params := beginObject(out).text("sessionId", n.SessionID)
	update := beginObject(params.key("update")).text("sessionUpdate", n.Update.name())
	return append(n.Update.appendMembers(update), "}}}\n"...)
}

// An Update is one of this package's update structs, held by value.
type Update interface {
	name() string
	appendMembers(object) object
}

// A Chunk continues the message with its id, or begins it.
type Chunk struct {
	Kind      ChunkKind
	MessageID string
	Content   ContentBlock
}

// A ChunkKind says whose words a [Chunk] holds.
type ChunkKind string

// The kinds of chunk.
const (
	UserChunk    ChunkKind = "user_message_chunk"
	AgentChunk   ChunkKind = "agent_message_chunk"
	ThoughtChunk ChunkKind = "agent_thought_chunk"
)

func (c Chunk) name() string { return string(c.Kind) }

func (c Chunk) appendMembers(o object) object {
	return c.Content.appendJSON(o.optional("messageId", c.MessageID).key("content"))
}

// A Plan replaces the whole plan.
type Plan struct{ Entries []PlanEntry }

// A PlanEntry is one task of a [Plan].
type PlanEntry struct {
	Content  string `json:"content"`
	Priority string `json:"priority"`
	Status   string `json:"status"`
}

func (Plan) name() string { return "plan" }

func (p Plan) appendMembers(o object) object { return o.value("entries", orEmpty(p.Entries)) }

// A CommandsUpdate replaces the whole list of slash commands.
type CommandsUpdate struct{ Commands []AvailableCommand }

// An AvailableCommand is a slash command.
type AvailableCommand struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Input       CommandInput `json:"input,omitzero"`
}

// A CommandInput says what may follow a command's name.
type CommandInput struct {
	Hint string `json:"hint"`
}

func (CommandsUpdate) name() string { return "available_commands_update" }

func (u CommandsUpdate) appendMembers(o object) object {
	return o.value("availableCommands", orEmpty(u.Commands))
}

// An InfoUpdate renames the session, or marks a point in its history.
type InfoUpdate struct {
	Title string
	Mark  HistoryMark
}

// A HistoryMark is sluice's own extension, sent as _meta.sluice.
type HistoryMark struct {
	// ForkOf is the session that this one was copied from.
	ForkOf string `json:"forkOf,omitempty"`
	// Rewound turns have left the model's context, and Restored ones are back in it.
	Rewound  []string `json:"rewound,omitempty"`
	Restored []string `json:"restored,omitempty"`
}

func (InfoUpdate) name() string { return "session_info_update" }

func (u InfoUpdate) appendMembers(o object) object {
	o = o.optional("title", u.Title)
	if u.Mark.ForkOf == "" && len(u.Mark.Rewound)+len(u.Mark.Restored) == 0 {
		return o
	}
	return beginObject(o.key("_meta")).value("sluice", u.Mark).end()
}

// A UsageUpdate says how many tokens are now in a context of Size.
type UsageUpdate struct {
	Used, Size int
	// Cost is the session's so far. It is left out if it has no currency.
	Cost Cost
}

// A Cost is an amount of money. Its currency is an ISO 4217 code.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

func (UsageUpdate) name() string { return "usage_update" }

func (u UsageUpdate) appendMembers(o object) object {
	o = o.value("used", max(u.Used, 0)).value("size", max(u.Size, 0))
	if u.Cost.Currency != "" {
		o = o.value("cost", u.Cost)
	}
	return o
}

// A Notice is plain text outside the conversation, for a client that offers notices.
type Notice struct{ Severity, Title, Description string }

func (Notice) name() string { return "notice" }

func (n Notice) appendMembers(o object) object {
	return o.text("severity", n.Severity).text("title", n.Title).optional("description", n.Description)
}

// A CompactionUpdate begins or ends a compaction, for a client that offers them.
type CompactionUpdate struct{ ID, Status, Summary, Error string }

func (CompactionUpdate) name() string { return "compaction_update" }

func (u CompactionUpdate) appendMembers(o object) object {
	o = o.text("compactionId", u.ID).text("status", u.Status).optional("error", u.Error)
	if u.Summary != "" {
		o = o.value("summary", []ContentBlock{TextBlock(u.Summary)})
	}
	return o
}

// A SubagentUpdate announces a child session or gives its state, for a client
// that offers subagents. It is sent on the child's parent.
type SubagentUpdate struct {
	SessionID, Title string
	State            WorkState
}

// A WorkState is "running", "requires_action", or "idle" with the reason.
type WorkState struct {
	State      string `json:"state"`
	StopReason string `json:"stopReason,omitempty"`
}

func (SubagentUpdate) name() string { return "subagent_update" }

func (u SubagentUpdate) appendMembers(o object) object {
	return o.text("sessionId", u.SessionID).optional("title", u.Title).value("state", u.State)
}
