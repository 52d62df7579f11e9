package ledger

import (
	"slices"

	"sluice/engine/event"
)

// redact hides keys in the text that a payload carries in from outside: from the
// user, files, hooks and servers. The model's own words need no such care, as
// all that it reads has come through here or through the tool pipeline.
func redact(payload event.Payload, hide func(string) string) event.Payload {
	switch p := payload.(type) {
	case event.Briefing:
		p.Project, p.Tools = hide(p.Project), slices.Clone(p.Tools)
		for i := range p.Tools {
			p.Tools[i].Description = hide(p.Tools[i].Description)
		}
		return p
	case event.UserMessage:
		p.Typed, p.Content = hide(p.Typed), slices.Clone(p.Content)
		for i := range p.Content {
			p.Content[i].Text, p.Content[i].URI = hide(p.Content[i].Text), hide(p.Content[i].URI)
		}
		return p
	case event.Approval:
		p.Detail, p.Arguments = hide(p.Detail), hide(p.Arguments)
		return p
	case event.CompactionBegin:
		p.Focus = hide(p.Focus)
		return p
	case event.CompactionEnd:
		p.Error = hide(p.Error)
		return p
	case event.AttemptFailed:
		p.Message = hide(p.Message)
		return p
	case event.TurnEnd:
		if p.Failure != nil {
			p.Failure = &event.Failure{Code: p.Failure.Code, Message: hide(p.Failure.Message)}
		}
		return p
	case event.AskOpened:
		p.Reason = hide(p.Reason)
		return p
	case event.Remark:
		p.Text = hide(p.Text)
		return p
	case event.Notice:
		p.Detail = hide(p.Detail)
		return p
	}
	return payload
}
