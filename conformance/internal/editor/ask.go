package editor

import (
	"slices"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/await"
)

// An Answer is what the editor does about a permission request.
type Answer string

// The first three select the option of that kind.
const (
	Allow       Answer = "allow_once"
	AllowAlways Answer = "allow_always"
	Deny        Answer = "reject_once"
	// Dismiss gives the outcome "cancelled".
	Dismiss Answer = "cancelled"
	// Hold leaves the request to the test, which gets it from [Editor.NextAsk].
	Hold Answer = "hold"
)

// An Ask is a permission request or a form. Its card is what the request itself carries.
type Ask struct {
	Card
	SessionID string
	// Options has each option's label, by id.
	Options map[Answer]string
	// RequestID is JSON text, for a test that writes its own response.
	RequestID string

	e                *Editor
	params           gjson.Result
	taken, withdrawn bool
}

// AnswerAsks changes [Config.Asks] for the requests to come.
func (e *Editor) AnswerAsks(answer Answer) { e.state.Do(func() { e.answer = answer }) }

// Asks returns every permission request so far.
func (e *Editor) Asks() []*Ask {
	return await.Get(&e.state, func() []*Ask { return slices.Clone(e.asks) })
}

// NextAsk waits for the next request that is held.
func (e *Editor) NextAsk() (ask *Ask) {
	e.t.Helper()
	e.wait("a permission request", func() bool {
		i := slices.IndexFunc(e.asks, func(a *Ask) bool { return !a.taken })
		if i >= 0 {
			ask, e.asks[i].taken = e.asks[i], true
		}
		return i >= 0
	})
	return ask
}

// Answer answers a request that was held.
func (a *Ask) Answer(answer Answer) {
	a.e.SendLine(responseLine(a.RequestID, "result", a.result(answer)))
}

// Respond answers a request that was held with any result.
func (a *Ask) Respond(result Params) { a.e.SendLine(responseLine(a.RequestID, "result", result)) }

// Get returns a part of the request's params.
func (a *Ask) Get(path string) gjson.Result { return a.params.Get(path) }

// Withdrawn waits until the agent has taken the request back.
func (a *Ask) Withdrawn() {
	a.e.t.Helper()
	a.e.wait("the permission request to be withdrawn", func() bool { return a.withdrawn })
}

func (a *Ask) result(answer Answer) Params {
	if answer == Dismiss {
		return Params{"outcome": Params{"outcome": "cancelled"}}
	}
	option := a.params.Get(`options.#(optionId=="` + string(answer) + `").optionId`)
	if !option.Exists() {
		option = a.params.Get(`options.#(kind=="` + string(answer) + `").optionId`)
	}
	if !option.Exists() {
		a.e.t.Errorf("editor: the request has no option %s: %s", answer, a.params.Get("options").Raw)
	}
	return Params{"outcome": Params{"outcome": "selected", "optionId": option.Str}}
}

func (e *Editor) asked(id string, params gjson.Result) {
	ask := &Ask{SessionID: params.Get("sessionId").Str, Options: map[Answer]string{}, RequestID: id, e: e, params: params, taken: e.answer != Hold}
	ask.apply(params.Get("toolCall"))
	for _, option := range params.Get("options").Array() {
		ask.Options[Answer(option.Get("optionId").Str)] = option.Get("name").Str
	}
	announced := slices.ContainsFunc(e.session(ask.SessionID).view.Cards, func(c Card) bool { return c.ID == ask.ID })
	if !announced && !e.config.Engine {
		e.t.Errorf("editor: a permission request for a card that was never announced: %.300s", params.Raw)
	}
	if e.asks = append(e.asks, ask); ask.taken {
		e.respond(id, "result", ask.result(e.answer))
	}
}

// askedForm holds every form for the test.
func (e *Editor) askedForm(id string, params gjson.Result) {
	if isLink := params.Get("mode").Str == "url"; isLink && !e.config.Offers.Links || !isLink && !e.config.Offers.Forms {
		e.t.Errorf("editor: a form or a link, though none was offered: %.300s", params.Raw)
	}
	e.asks = append(e.asks, &Ask{Card: Card{ID: params.Get("toolCallId").Str}, SessionID: params.Get("sessionId").Str, RequestID: id, e: e, params: params})
}

func (e *Editor) withdrawn(id string) {
	for _, ask := range e.asks {
		ask.withdrawn = ask.withdrawn || ask.RequestID == id
	}
}
