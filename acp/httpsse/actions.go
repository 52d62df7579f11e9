package httpsse

import (
	"slices"
	"strings"

	"sluice/engine"
	"sluice/engine/event"
)

// The bodies of actions and of their answers.
type (
	empty    struct{}
	textBody struct {
		Text string `json:"text"`
	}
	promptBody struct {
		Text string `json:"text"`
		// Forms says that whoever sends the prompt can answer a form.
		Forms bool `json:"forms"`
	}
	started struct {
		TurnID string `json:"turnId"`
	}
	choice struct {
		AskID  string       `json:"askId"`
		Answer event.Answer `json:"answer"`
		Values event.Values `json:"values"`
	}
	setting struct {
		Name  event.Setting `json:"name"`
		Value string        `json:"value"`
	}
)

func (w textBody) parts() ([]event.Part, error) {
	if strings.TrimSpace(w.Text) == "" {
		return nil, invalid(`"text" is missing or blank`)
	}
	return []event.Part{{Kind: event.PartText, Text: w.Text}}, nil
}

func prompt(s *session, in promptBody) (started, error) {
	content, err := textBody{in.Text}.parts()
	if err != nil {
		return started{}, err
	}
	open, err := s.open()
	if err != nil {
		return started{}, err
	}
	open.OfferForms(in.Forms)
	turn, err := open.Prompt(content)
	if err != nil {
		return started{}, err
	}
	return started{turn.ID()}, nil
}

func steer(s *session, in textBody) (empty, error) {
	content, err := in.parts()
	if err != nil {
		return empty{}, err
	}
	open, err := s.current()
	if err != nil {
		return empty{}, err
	} else if open == nil {
		return empty{}, engine.ErrIdle
	}
	return empty{}, open.Steer(content)
}

func cancel(s *session, _ empty) (empty, error) {
	open, err := s.current()
	if open != nil {
		open.Cancel()
	}
	return empty{}, err
}

func answer(s *session, in choice) (empty, error) {
	open, err := s.current()
	ask, isOpen := event.AskOpened{}, false
	if open != nil {
		ask, isOpen = open.OpenAsk(in.AskID)
	}
	_, offered := ask.Chosen(in.Answer)
	isKind := slices.Contains([]event.Answer{event.AllowOnce, event.AllowAlways, event.RejectOnce}, in.Answer)
	switch {
	case in.Values != nil && in.Answer != "":
		err = invalid(`give "answer" or "values", not both`)
	case in.Values == nil && !offered && !isKind: // the engine would take a typing error as a refusal
		err = invalid(`"answer" must be allow_once, allow_always, reject_once or the id of an open ask's option, not %.100q`, in.Answer)
	case isOpen && in.Values != nil:
		err = open.Submit(in.AskID, in.Values)
	case err == nil && (!isOpen || !open.Answer(in.AskID, in.Answer)):
		err = notFound("the ask %.100q is not open", in.AskID)
	}
	return empty{}, err
}

func set(s *session, in setting) (empty, error) {
	open, err := s.open()
	if err != nil {
		return empty{}, err
	}
	return empty{}, open.Set(in.Name, in.Value)
}

func closeSession(s *session, _ empty) (empty, error) {
	open, err := s.current()
	if open != nil {
		s.close()
	}
	return empty{}, err
}
