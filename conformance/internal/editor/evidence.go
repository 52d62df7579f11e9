package editor

import (
	"github.com/tidwall/gjson"

	"sluice/conformance/internal/guarantee"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/engine/journal"
)

// observe records an event. When a session is reopened, its live events' numbers are used again.
func (e *Editor) observe(observed event.Event) {
	s := e.session(observed.SessionID)
	last := len(s.streams) - 1
	if last < 0 || s.reopened > 0 && observed.Seq <= s.streams[last][len(s.streams[last])-1].Seq {
		s.streams, s.reopened, last = append(s.streams, nil), max(s.reopened-1, 0), last+1
	}
	s.streams[last] = append(s.streams[last], observed)
}

// sawEvent takes a session/event from the wire, which is the only source for the real program.
func (e *Editor) sawEvent(params gjson.Result) {
	var observed event.Event
	if err := observed.UnmarshalJSON([]byte(params.Raw)); err != nil || !e.config.Engine {
		e.t.Errorf("editor: a session/event that is unasked for or broken (%v): %.300s", err, params.Raw)
	} else if e.config.Binary && !e.config.Unchecked && !params.Get("replay").Bool() {
		e.observe(observed)
	}
}

// checkGuarantees runs when the agent has ended, and nothing changes any more.
func (e *Editor) checkGuarantees() {
	for _, stray := range e.strays {
		e.t.Errorf("editor: a response to no request, with the id %s: %s %v", stray.ID, stray.Raw, stray.Err)
	}
	told, crashed := resultIDs(e.config.Model), e.status < 0
	for _, s := range e.sessions {
		journaled := !e.config.BrokenJournal && !s.deleted
		if e.config.Binary && (!e.config.Engine || crashed) {
			if journaled && s.known && s.parent == nil {
				e.checkStored(s.ID, crashed, told)
			}
			continue
		}
		for _, stream := range s.streams {
			evidence := guarantee.Evidence{Events: stream, Told: told, Shown: s.view.Ended}
			if journaled {
				evidence.Journal = func(id string) ([]event.Event, error) {
					contents, err := e.Store().Read(id)
					return contents.Events, err
				}
			}
			e.report(evidence)
		}
	}
}

// checkStored checks what the journals of a session and of its subagents show.
func (p *Place) checkStored(id string, crashed bool, told [][]string) {
	contents, err := p.Store().Read(id)
	if err != nil || len(contents.Notices) > 0 {
		return // it never prompted the model, or the test has damaged it
	}
	events := contents.Events
	if crashed {
		events = append(events, journal.Repair(events)...)
	}
	p.report(guarantee.Evidence{Events: events, Stored: true, Told: told})
	for _, child := range Payloads[event.Subagent](events) {
		p.checkStored(child.ChildID, true, told) // no load repairs a subagent's journal
	}
}

func (p *Place) report(evidence guarantee.Evidence) {
	for _, violation := range guarantee.Check(evidence) {
		p.t.Error(violation)
	}
}

func resultIDs(m *model.Server) (told [][]string) {
	if m == nil {
		return nil
	}
	for _, request := range m.Requests() {
		var ids []string
		for _, result := range request.Of(model.ToolResult) {
			ids = append(ids, result.ID)
		}
		told = append(told, ids)
	}
	return told
}
