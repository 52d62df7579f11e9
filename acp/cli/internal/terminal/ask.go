package terminal

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event"
)

// answer puts an ask to the person at the terminal. With nobody there, there is no answer.
func (t Turn) answer(ctx context.Context, view *view, question event.AskOpened) event.Answer {
	if Is(t.Stdin) { // what was typed before the question showed is no answer to it
		discardTyped(t.Stdin.(*os.File))
	}
	view.showAsk(question)
	switch {
	case t.AllowAll:
		view.status("  Allowed: this run answers yes for you.")
		return event.AllowOnce
	case Is(t.Stdin):
		return t.choose(ctx, view, question.Options)
	case routine(question):
		view.status("  There is no terminal to ask on. To allow it, use --mode or an allow rule.")
	default:
		view.status("  There is no terminal to ask on. To allow it, answer in a terminal or in your editor.")
	}
	return ""
}

// routine reports whether an allow rule would settle an ask, which is when "always" is offered for a call.
func routine(question event.AskOpened) bool {
	return question.ToolCallID != "" && slices.ContainsFunc(question.Options, func(o event.Option) bool { return o.Answer() == event.AllowAlways })
}

// choose asks until the person names an option, in full or by its first letter.
// One that is not the first of its kind goes by its number.
func (t Turn) choose(ctx context.Context, view *view, options []event.Option) event.Answer {
	words := map[event.Answer]string{event.AllowOnce: "yes", event.AllowAlways: "always", event.RejectOnce: "no"}
	answers := map[string]event.Answer{"": event.RejectOnce}
	for i, option := range options {
		key := strconv.Itoa(i + 1)
		if word := words[option.Kind]; word != "" {
			key, answers[word] = word[:1], option.Answer()
			delete(words, option.Kind)
		}
		answers[key] = option.Answer()
		view.status(fmt.Sprintf("  %s  %s", key, option.Label))
	}
	for typed := bufio.NewReader(t.Stdin); ; {
		line, err := t.readLine(ctx, typed, "  Your answer [n]: ")
		if err != nil {
			return event.RejectOnce
		}
		if answer, ok := answers[strings.ToLower(line)]; ok {
			return answer
		}
	}
}

// readLine prompts for a line, and returns it trimmed.
func (t Turn) readLine(ctx context.Context, typed *bufio.Reader, prompt string) (string, error) {
	fmt.Fprint(t.Stderr, prompt)
	line, err := Interruptible(ctx, func() (string, error) { return typed.ReadString('\n') })
	if err != nil {
		fmt.Fprintln(t.Stderr)
	}
	return strings.TrimSpace(line), err
}
