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
		p.Typed, p.Content = hide(p.Typed), redactParts(p.Content, hide)
		return p
	case event.SteeringQueued:
		p.Content = redactParts(p.Content, hide)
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

func redactParts(parts []event.Part, hide func(string) string) []event.Part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Text, parts[i].URI = hide(parts[i].Text), hide(parts[i].URI)
	}
	return parts
}
