package event

import "encoding/json"

// The names below are stored in journals, so none may change.

func (Streaming) Type() Type        { return "model.streaming" }
func (ToolUpdated) Type() Type      { return "tool.updated" }
func (State) Type() Type            { return "session.state" }
func (AskOpened) Type() Type        { return "ask.opened" }
func (AskClosed) Type() Type        { return "ask.closed" }
func (Notice) Type() Type           { return "session.notice" }
func (Commands) Type() Type         { return "session.commands" }
func (Meta) Type() Type             { return "session.meta" }
func (Title) Type() Type            { return "session.title" }
func (Briefing) Type() Type         { return "session.briefing" }
func (SettingChange) Type() Type    { return "setting.change" }
func (Rewind) Type() Type           { return "session.rewind" }
func (TurnStart) Type() Type        { return "turn.start" }
func (TurnEnd) Type() Type          { return "turn.end" }
func (StepStart) Type() Type        { return "step.start" }
func (StepEnd) Type() Type          { return "step.end" }
func (UserMessage) Type() Type      { return "user.message" }
func (Remark) Type() Type           { return "agent.remark" }
func (RequestBegin) Type() Type     { return "request.begin" }
func (RequestEnd) Type() Type       { return "request.end" }
func (AssistantMessage) Type() Type { return "assistant.message" }
func (AttemptFailed) Type() Type    { return "attempt.failed" }
func (Usage) Type() Type            { return "token.usage" }
func (ToolCall) Type() Type         { return "tool.call" }
func (Approval) Type() Type         { return "approval.decision" }
func (ToolResult) Type() Type       { return "tool.result" }
func (FilesChanged) Type() Type     { return "files.changed" }
func (ErrorsFound) Type() Type      { return "errors.found" }
func (Receipt) Type() Type          { return "turn.receipt" }
func (Todos) Type() Type            { return "todo.list" }
func (CompactionBegin) Type() Type  { return "compaction.begin" }
func (CompactionEnd) Type() Type    { return "compaction.end" }
func (Prune) Type() Type            { return "context.prune" }
func (Subagent) Type() Type         { return "subagent.pointer" }
func (SubagentUsage) Type() Type    { return "subagent.usage" }
func (Waiting) Type() Type          { return "session.waiting" }
func (SteeringQueued) Type() Type   { return "steering.queued" }
func (SummaryRequest) Type() Type   { return "compaction.request" }

var decoders = byType(
	decoderOf[Streaming](),
	decoderOf[ToolUpdated](),
	decoderOf[State](),
	decoderOf[AskOpened](),
	decoderOf[AskClosed](),
	decoderOf[Notice](),
	decoderOf[Commands](),
	decoderOf[Meta](),
	decoderOf[Title](),
	decoderOf[Briefing](),
	decoderOf[SettingChange](),
	decoderOf[Rewind](),
	decoderOf[TurnStart](),
	decoderOf[TurnEnd](),
	decoderOf[StepStart](),
	decoderOf[StepEnd](),
	decoderOf[UserMessage](),
	decoderOf[Remark](),
	decoderOf[RequestBegin](),
	decoderOf[RequestEnd](),
	decoderOf[AssistantMessage](),
	decoderOf[AttemptFailed](),
	decoderOf[Usage](),
	decoderOf[ToolCall](),
	decoderOf[Approval](),
	decoderOf[ToolResult](),
	decoderOf[FilesChanged](),
	decoderOf[ErrorsFound](),
	decoderOf[Receipt](),
	decoderOf[Todos](),
	decoderOf[CompactionBegin](),
	decoderOf[SummaryRequest](),
	decoderOf[CompactionEnd](),
	decoderOf[Waiting](),
	decoderOf[SteeringQueued](),
	decoderOf[Prune](),
	decoderOf[Subagent](),
	decoderOf[SubagentUsage](),
)

type decoder struct {
	of     Type
	decode func([]byte) (Payload, error)
}

func decoderOf[P Payload]() decoder {
	var zero P
	return decoder{zero.Type(), func(data []byte) (Payload, error) {
		var payload P
		err := json.Unmarshal(data, &payload)
		return payload, err
	}}
}

func byType(list ...decoder) map[Type]decoder {
	index := make(map[Type]decoder, len(list))
	for _, d := range list {
		index[d.of] = d
	}
	return index
}
