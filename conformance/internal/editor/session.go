package editor

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/await"
	"sluice/engine/event"
)

// A Session is a thread in the editor.
type Session struct {
	ID string
	// Opened is the latest answer to session/new, session/load or session/resume.
	Opened Response

	e *Editor

	// The editor's lock guards the rest.
	view     View
	parent   *Session // set for a subagent's
	known    bool     // the agent has opened or announced it
	deleted  bool
	prompts  int  // that await their response
	loading  int  // loads and resumes that await theirs
	stale    bool // a load will start the view over, once the running turn has ended
	steered  bool // steering may have begun a turn that no response will end
	reopened int  // how often the stream may yet start over
	streams  [][]event.Event
}

// NewSession opens a session in the workspace. Extra params add to the usual ones, or replace them.
func (e *Editor) NewSession(extra ...Params) *Session {
	e.t.Helper()
	return e.Session(e.Call("session/new", e.OpenParams("", extra...)).Get("sessionId").Str)
}

// Load opens a stored session with session/load, which replays it.
func (e *Editor) Load(id string, extra ...Params) *Session {
	e.t.Helper()
	e.Call("session/load", e.OpenParams(id, extra...))
	return e.Session(id)
}

// Resume opens a stored session with session/resume.
func (e *Editor) Resume(id string, extra ...Params) *Session {
	e.t.Helper()
	e.Call("session/resume", e.OpenParams(id, extra...))
	return e.Session(id)
}

// OpenParams are the params that open a session; a new one has no id.
func (e *Editor) OpenParams(id string, extra ...Params) Params {
	params := Params{"cwd": e.Workspace, "mcpServers": []Params{}}
	if id != "" {
		params["sessionId"] = id
	}
	for _, more := range extra {
		maps.Copy(params, more)
	}
	return params
}

// Session returns the session with that id, which may be a subagent's.
func (e *Editor) Session(id string) *Session {
	return await.Get(&e.state, func() *Session { return e.session(id) })
}

func (e *Editor) session(id string) *Session {
	if e.sessions[id] == nil {
		e.sessions[id] = &Session{ID: id, e: e}
	}
	return e.sessions[id]
}

// Text is a block of a prompt.
func Text(text string) Params { return Params{"type": "text", "text": text} }

// Prompt sends a prompt: text, and any further blocks.
func (s *Session) Prompt(text string, more ...Params) *Pending {
	return s.Send("session/prompt", Params{"prompt": append([]Params{Text(text)}, more...)})
}

// Run sends a prompt, waits for the turn to end with end_turn, and returns the view.
func (s *Session) Run(text string, more ...Params) View {
	s.e.t.Helper()
	s.Prompt(text, more...).Ends("end_turn")
	return s.View()
}

// Steer sends _session/steering, and returns its outcome.
func (s *Session) Steer(text string) string {
	s.e.t.Helper()
	return s.Send("_session/steering", Params{"prompt": []Params{Text(text)}}).Result().Get("outcome").Str
}

// Cancel sends session/cancel. It leaves a held ask unanswered, as a careless editor would.
func (s *Session) Cancel() { s.e.Notify("session/cancel", Params{"sessionId": s.ID}) }

// Set sets a config option, such as "mode" or "model".
func (s *Session) Set(option, value string) Response {
	s.e.t.Helper()
	return s.Send("session/set_config_option", Params{"configId": option, "value": value}).Result()
}

// Send sends a request whose params are the given ones and the session's id.
func (s *Session) Send(method string, params Params) *Pending {
	all := Params{"sessionId": s.ID}
	maps.Copy(all, params)
	return s.e.Send(method, all)
}

// View returns what the editor shows now.
func (s *Session) View() View { return await.Get(&s.e.state, func() View { return s.view.clone() }) }

// Wait returns the view once holds is true of it. That must not call the editor.
func (s *Session) Wait(what string, holds func(View) bool) (view View) {
	s.e.t.Helper()
	s.e.wait(what, func() bool {
		held := holds(s.view)
		if held {
			view = s.view.clone()
		}
		return held
	})
	return view
}

// WaitText waits until the agent has said text.
func (s *Session) WaitText(text string) View {
	s.e.t.Helper()
	return s.Wait("the words "+text, func(v View) bool { return v.Says(text) })
}

// WaitCard waits until holds is true of some card, and returns the first such.
func (s *Session) WaitCard(what string, holds func(Card) bool) Card {
	s.e.t.Helper()
	cards := s.Wait(what, func(v View) bool { return slices.ContainsFunc(v.Cards, holds) }).Cards
	return cards[slices.IndexFunc(cards, holds)]
}

// Events returns the session's events so far, its subagents' included.
// Of the real program they are known only with [Config.Engine]; see also [Session.Journal].
func (s *Session) Events() []event.Event {
	return await.Get(&s.e.state, func() []event.Event { return slices.Concat(s.streams...) })
}

// Journal returns the stored events.
func (s *Session) Journal() []event.Event {
	s.e.t.Helper()
	contents, err := s.e.Store().Read(s.ID)
	must(s.e.t, err)
	return contents.Events
}

// Payloads returns the payloads of one type, leaving out subagents' events.
func Payloads[P event.Payload](events []event.Event) (payloads []P) {
	for _, e := range events {
		if p, ok := e.Payload.(P); ok && len(e.Origin) == 0 {
			payloads = append(payloads, p)
		}
	}
	return payloads
}

// WaitEvent waits for an event, a subagent's or not, of whose payload holds is true. A nil holds takes any.
func WaitEvent[P event.Payload](s *Session, holds func(P) bool) (found P) {
	s.e.t.Helper()
	s.e.wait("an event of type "+string(found.Type()), func() bool {
		return slices.ContainsFunc(s.streams, func(stream []event.Event) bool {
			return slices.ContainsFunc(stream, func(e event.Event) (ok bool) {
				found, ok = e.Payload.(P)
				return ok && (holds == nil || holds(found))
			})
		})
	})
	return found
}

// requested notes a request that names the session.
func (s *Session) requested(method string) {
	switch method {
	case "session/prompt":
		s.prompts++
	case "_session/steering":
		s.steered = true
	case "session/load", "session/resume":
		s.loading++
		s.reopened++
		s.stale = method == "session/load"
		s.startOver()
	}
}

func (s *Session) startOver() {
	if s.stale && s.prompts == 0 {
		s.stale, s.view = false, View{}
		maps.DeleteFunc(s.e.sessions, func(_ string, other *Session) bool { return other != s && other.root() == s })
	}
}

func (s *Session) answered(method string, response Response) {
	switch method {
	case "session/prompt":
		if s.prompts--; s.prompts == 0 && !s.steered {
			s.requireCardsClosed()
		}
		s.startOver()
	case "session/new", "session/load", "session/resume":
		if s.loading = max(s.loading-1, 0); response.Err == nil {
			s.known, s.Opened, s.view.Mode = true, response, response.Get("modes.currentModeId").Str
			s.view.setOptions(response.Get("configOptions"))
		}
	case "session/set_config_option":
		if response.Err == nil {
			s.view.setOptions(response.Get("configOptions"))
		}
	case "session/delete":
		s.deleted = s.deleted || response.Err == nil
	}
}

func (s *Session) requireCardsClosed() {
	for _, card := range s.view.Cards {
		if !card.Ended() {
			s.e.t.Errorf("editor: the turn is over, but the card %s %q is %s", card.ID, card.Title, card.Status)
		}
	}
}

func (s *Session) root() *Session {
	if s.parent == nil {
		return s
	}
	return s.parent.root()
}

// update folds in a session/update.
func (e *Editor) update(params gjson.Result) {
	s, update := e.session(params.Get("sessionId").Str), params.Get("update")
	root := s.root()
	switch {
	case !s.known && s.loading == 0:
		e.t.Errorf("editor: an update for a session that it does not know: %.300s", params.Raw)
	case root.prompts+root.loading == 0 && !root.steered && partOfTurn(update):
		e.t.Errorf("editor: an update after its turn's response: %.300s", params.Raw)
	}
	if err := s.view.Apply(update); err != nil {
		e.t.Errorf("editor: %v: %.300s", err, params.Raw)
	}
	if update.Get("sessionUpdate").Str == "subagent_update" {
		child := e.session(update.Get("sessionId").Str)
		child.known, child.parent = true, s
	}
}

func partOfTurn(update gjson.Result) bool {
	switch update.Get("sessionUpdate").Str {
	case "available_commands_update", "current_mode_update", "config_option_update", "notice":
		return false
	case "tool_call": // one that is born finished stands in for a notice
		return update.Get("status").Str != "completed"
	}
	return true
}
