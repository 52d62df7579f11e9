package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/internal/mend"
)

// What one form may hold. The model is told of a limit only if it passes it.
const maxQuestions, maxChoices = 8, 16

type askArgs struct {
	Questions []question `json:"questions"`
}

type question struct {
	Question    string         `json:"question"`
	Header      string         `json:"header,omitempty"`
	MultiSelect bool           `json:"multiSelect,omitempty"`
	Options     []event.Choice `json:"options"`
}

// AskUser returns the tool with which the model puts choices to the user, as a form.
func AskUser() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "ask_user",
			Description: "Put choices to the user. They can always write another answer.",
			Schema:      tools.SchemaOf[askArgs](),
			Traits: event.Traits{
				Effect: event.EffectNone, Aliases: []string{"AskUserQuestion"}, Retained: true, Title: "Ask a question",
				Spellings: event.Spellings{
					Names: []string{"request_user_input"},
					Args:  map[string][]string{"multiSelect": {"multiple"}, "options": {"choices"}},
				},
			},
		},
		Untimed: true,
		Mending: mend.Rules{Ignored: []string{"id"}},
		Prepare: tools.Typed(func(args askArgs) (tools.Action, error) {
			form, err := args.form()
			return tools.Action{Run: func(ctx context.Context, runtime tools.Runtime) (tools.Output, error) {
				reply, err := runtime.Ask(ctx, form)
				return args.report(form.Fields, reply.Values, err)
			}}, err
		}),
	}
}

func (a askArgs) form() (form tools.Question, err error) {
	if len(a.Questions) == 0 || len(a.Questions) > maxQuestions {
		return form, fmt.Errorf("there must be 1 to %d questions, not %d", maxQuestions, len(a.Questions))
	}
	for i, q := range a.Questions {
		if err := q.check(); err != nil {
			return form, fmt.Errorf("question %d %w", i+1, err)
		}
		form.Fields = append(form.Fields, event.Field{
			Name: fmt.Sprint("question_", i), Title: cmp.Or(q.Header, fmt.Sprint("Question ", i+1)), Description: q.Question,
			Choices: q.Options, Multiple: q.MultiSelect, Text: true,
		})
	}
	form.Text = fmt.Sprintf("There are %d questions for you.", len(a.Questions))
	if only := a.Questions[0]; len(a.Questions) == 1 {
		form.Text, form.Fields[0].Title, form.Fields[0].Description = only.Question, cmp.Or(only.Header, "Answer"), ""
	}
	return form, nil
}

func (q question) check() error {
	switch {
	case strings.TrimSpace(q.Question) == "":
		return errors.New("is empty")
	case len(q.Options) > maxChoices:
		return fmt.Errorf("has more than %d options", maxChoices)
	}
	for i, option := range q.Options {
		if strings.TrimSpace(option.Label) == "" {
			return errors.New("has an option with no label")
		}
		if slices.ContainsFunc(q.Options[:i], func(c event.Choice) bool { return c.Label == option.Label }) {
			return fmt.Errorf("has the option %.100q twice", option.Label)
		}
	}
	return nil
}

// report repeats each question before its answer, since a card and a compaction keep only the result.
func (a askArgs) report(fields []event.Field, values event.Values, err error) (tools.Output, error) {
	var lines []string
	answered := false
	for i, field := range fields {
		lines = append(lines, a.Questions[i].Question)
		picked, written := field.Split(values[field.Name])
		for _, label := range picked {
			lines = append(lines, "Chosen: "+label)
		}
		for _, text := range written {
			lines = append(lines, "Written: "+text)
		}
		if len(picked)+len(written) > 0 {
			answered = true
		} else if err == nil {
			lines = append(lines, "Not answered.")
		}
	}
	out := tools.Output{Text: strings.Join(lines, "\n")}
	switch { // that no form could be put is no failure of the call
	case errors.Is(err, tools.ErrNoForms):
		out.Advise("\n[The user's editor cannot show a form; ask in your reply instead, and end your turn.]")
	case errors.Is(err, tools.ErrUnattended):
		out.Text += "\nNot answered: nobody can be asked in this session."
		out.Advise(" Make the safest choice yourself, and say which you made.")
	case err != nil:
		return out, err
	case !answered:
		out.Failed = true
		out.Advise(" Do not put this form again. Choose yourself and say so, or ask in your reply.")
	}
	return out, nil
}
