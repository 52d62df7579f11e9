package guarantee

import (
	"errors"
	"slices"
	"testing"

	"sluice/engine/event"
)

// A script is a sound turn whose events have names, so that a case can break it.
type script []line

type line struct {
	name    string
	payload event.Payload
}

func sound() script {
	text := func(kind event.StreamKind, delta string) event.Payload {
		return event.Streaming{Kind: kind, MessageID: "m", Delta: delta}
	}
	call := func(id string) script {
		return script{
			{"", event.Streaming{Kind: event.ToolInputStart, ToolCallID: id}},
			{"", event.Streaming{Kind: event.ToolInputDelta, ToolCallID: id, Delta: "{}"}},
			{"", event.Streaming{Kind: event.ToolInputEnd, ToolCallID: id}},
			{"call " + id, event.ToolCall{ToolCallID: id, ProviderID: "p" + id, Arguments: "{}"}},
			{"ask " + id, event.AskOpened{AskID: id}},
			{"answer " + id, event.AskClosed{AskID: id}},
			{"approval " + id, event.Approval{ToolCallID: id, Allowed: true}},
			{"started " + id, event.ToolUpdated{Kind: event.ToolStarted, ToolCallID: id}},
		}
	}
	completed := event.RequestEnd{Status: event.StatusCompleted, Finish: event.FinishStop}
	return slices.Concat(script{
		{"", event.Meta{}}, {"turn", event.TurnStart{}}, {"", event.Title{}}, {"prompt", event.UserMessage{}}, {"", event.RequestBegin{}},
	}, call("a"), call("b"), script{
		{"usage", event.Usage{}}, {"ended", completed},
		{"result b", event.ToolResult{ToolCallID: "b", Outcome: event.OutcomeOK}},
		{"result a", event.ToolResult{ToolCallID: "a", Outcome: event.OutcomeOK}},
		{"", event.RequestBegin{}}, {"", event.Streaming{Kind: event.TextStart, MessageID: "lost"}},
		{"", event.RequestEnd{Status: event.StatusFailed}}, {"failure", event.AttemptFailed{Retry: true}},
		{"retry", event.RequestBegin{}},
		{"start", text(event.TextStart, "")}, {"delta", text(event.TextDelta, "ha")}, {"", text(event.TextDelta, "ha")}, {"end", text(event.TextEnd, "")},
		{"message", event.AssistantMessage{MessageID: "m", Text: "haha", Class: event.Final}},
		{"", event.Usage{}}, {"", completed}, {"turn end", event.TurnEnd{Reason: event.EndTurn}},
	})
}

// nesting has the call a make one of its own, while the model is still writing.
func nesting() script {
	s := sound()
	return slices.Insert(s, s.at("started a")+1,
		line{"call n", event.ToolCall{ToolCallID: "n", ParentID: "a"}}, line{"approval n", event.Approval{ToolCallID: "n", Allowed: true}},
		line{"result n", event.ToolResult{ToolCallID: "n", ParentID: "a", Outcome: event.OutcomeOK}})
}

func (s script) at(name string) int {
	return slices.IndexFunc(s, func(l line) bool { return l.name == name })
}

func (s script) without(name string) script { return slices.Delete(s, s.at(name), s.at(name)+1) }

func (s script) with(name string, payload event.Payload) script {
	s[s.at(name)].payload = payload
	return s
}

func (s script) behind(name string, payloads ...event.Payload) script {
	for _, payload := range slices.Backward(payloads) {
		s = slices.Insert(s, s.at(name)+1, line{"", payload})
	}
	return s
}

func (s script) move(name, behind string) script {
	payload := s[s.at(name)].payload
	return s.without(name).behind(behind, payload)
}

func (s script) evidence() Evidence {
	evidence := Evidence{Told: [][]string{{"pa", "pb"}}, Shown: []string{"b", "a"}}
	var stored []event.Event
	turn := ""
	for i, line := range s {
		e := event.Event{SessionID: "s", Seq: int64(i + 1), TurnID: turn, Payload: line.payload}
		if is[event.TurnStart](e) {
			e.TurnID, turn = "t1", "t1"
		} else if is[event.TurnEnd](e) {
			turn = ""
		}
		if evidence.Events = append(evidence.Events, e); e.Durable() {
			stored = append(stored, e)
		}
	}
	evidence.Journal = func(string) ([]event.Event, error) { return stored, nil }
	return evidence
}

func altered(alter func(*Evidence)) Evidence {
	evidence := sound().evidence()
	alter(&evidence)
	return evidence
}

func journalAltered(alter func([]event.Event) ([]event.Event, error)) Evidence {
	return altered(func(e *Evidence) {
		stored, _ := e.Journal("s")
		e.Journal = func(string) ([]event.Event, error) { return alter(stored) }
	})
}

// asSubagent puts the events on the stream of a parent that does nothing else.
func asSubagent(evidence Evidence) Evidence {
	for i := range evidence.Events {
		evidence.Events[i].SessionID, evidence.Events[i].Origin = "parent", []string{"s"}
	}
	return evidence
}

func TestSoundStreamsPass(t *testing.T) {
	stored, _ := sound().evidence().Journal("s")
	for name, evidence := range map[string]Evidence{
		"live":          sound().evidence(),
		"a subagent's":  asSubagent(sound().evidence()),
		"a nested call": nesting().evidence(),
		"a journal":     {Events: stored, Stored: true},
		"a slash command's call": sound().behind("turn",
			event.ToolCall{ToolCallID: "c"}, event.Approval{ToolCallID: "c", By: event.ByUser},
			event.ToolResult{ToolCallID: "c", Outcome: event.OutcomeDenied, Text: "Denied."}).evidence(),
		"blocked, and never stored": {
			Events:  script{{"", event.TurnStart{}}, {"", event.TurnEnd{Reason: event.Blocked}}}.evidence().Events,
			Journal: func(string) ([]event.Event, error) { return nil, errors.New("none") },
		},
	} {
		if violations := Check(evidence); violations != nil {
			t.Errorf("%s: %v", name, violations)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	denied := event.Approval{ToolCallID: "a", By: event.ByUser}
	again := []event.Payload{event.Usage{}, event.RequestEnd{Status: event.StatusCompleted}, event.RequestBegin{}}
	for name, c := range map[string]struct {
		rule     int
		evidence Evidence
	}{
		"no start":                       {1, sound().without("start").evidence()},
		"no end":                         {1, sound().without("end").evidence()},
		"a lost delta":                   {1, sound().without("delta").evidence()},
		"a delta behind the end":         {1, sound().move("delta", "end").evidence()},
		"other arguments":                {1, sound().with("call a", event.ToolCall{ToolCallID: "a", Arguments: "[]"}).evidence()},
		"a subagent's lost delta":        {1, asSubagent(sound().without("delta").evidence())},
		"no approval":                    {2, sound().without("approval a").evidence()},
		"two approvals":                  {2, sound().behind("approval a", event.Approval{ToolCallID: "a", Allowed: true}).evidence()},
		"output before approval":         {2, sound().move("approval a", "started a").evidence()},
		"a denied call runs":             {2, sound().with("approval a", denied).evidence()},
		"a denied call succeeds":         {2, sound().with("approval a", denied).without("started a").evidence()},
		"no result":                      {2, sound().without("result a").evidence()},
		"two results":                    {2, sound().behind("result a", event.ToolResult{ToolCallID: "a"}).evidence()},
		"two asks at once":               {2, sound().move("answer a", "ask b").evidence()},
		"no usage":                       {3, sound().without("usage").evidence()},
		"the end waits for a tool":       {3, sound().move("ended", "result b").evidence()},
		"a delta behind a request":       {3, sound().behind("ended", event.Streaming{Kind: event.TextStart, MessageID: "x"}).evidence()},
		"the model's order":              {4, altered(func(e *Evidence) { slices.Reverse(e.Told[0]) })},
		"the editor's order":             {4, altered(func(e *Evidence) { slices.Reverse(e.Shown) })},
		"an uncommitted call runs":       {5, sound().without("call a").evidence()},
		"uncommitted text":               {5, sound().without("message").evidence()},
		"a silent failure":               {5, sound().without("failure").evidence()},
		"an end with calls":              {6, append(sound()[:sound().at("result a")+1], line{"", event.TurnEnd{Reason: event.EndTurn}}).evidence()},
		"a request for no reason":        {6, sound().behind("message", again...).evidence()},
		"the wrong class":                {6, sound().with("message", event.AssistantMessage{MessageID: "m", Text: "haha", Class: event.Working}).evidence()},
		"input before the start":         {7, sound().move("turn", "prompt").evidence()},
		"an event behind the end":        {7, sound().behind("turn end", event.Remark{}).evidence()},
		"no turn end":                    {7, sound().without("turn end").evidence()},
		"a nested call that is late":     {9, nesting().move("result n", "result a").evidence()},
		"a parent that has not started":  {9, nesting().move("call n", "call a").evidence()},
		"an unknown parent":              {9, nesting().with("call n", event.ToolCall{ToolCallID: "n", ParentID: "x"}).evidence()},
		"a result without its parent":    {9, nesting().with("result n", event.ToolResult{ToolCallID: "n"}).evidence()},
		"a nested call in the history":   {9, Evidence{Events: nesting().evidence().Events, Told: [][]string{{"pa", "n"}}}},
		"a nested call without approval": {2, nesting().without("approval n").evidence()},
		"a falling seq":                  {8, altered(func(e *Evidence) { e.Events[6].Seq = 1 })},
		"no journal":                     {8, journalAltered(func([]event.Event) ([]event.Event, error) { return nil, errors.New("none") })},
		"a short journal":                {8, journalAltered(func(s []event.Event) ([]event.Event, error) { return s[:len(s)-1], nil })},
		"a journal out of order": {8, journalAltered(func(s []event.Event) ([]event.Event, error) {
			s[2], s[3] = s[3], s[2]
			return s, nil
		})},
	} {
		if violations := Check(c.evidence); !slices.ContainsFunc(violations, func(v Violation) bool { return v.Rule == c.rule }) {
			t.Errorf("%s: rule %d did not fail; the violations are %v", name, c.rule, violations)
		}
	}
}
