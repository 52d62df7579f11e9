package terminal

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"sluice/acp/internal/methods"
	"sluice/engine/event"
)

// fill puts a form to the person at the terminal, a field at a time.
func (t Turn) fill(ctx context.Context, view *view, form event.AskOpened) methods.FormResult {
	discardTyped(t.Stdin.(*os.File)) // forms are offered only on a terminal
	view.line(bold, "▸ "+form.Reason)
	result, typed := methods.FormResult{Action: "accept", Content: map[string]methods.FormValue{}}, bufio.NewReader(t.Stdin)
	for _, field := range form.Fields {
		if len(form.Fields) > 1 || field.Description != "" {
			view.line(bold, "  "+cmp.Or(field.Description, field.Title))
		}
		for i, choice := range field.Choices {
			view.status(strings.TrimSuffix(fmt.Sprintf("  %d  %s: %s", i+1, choice.Label, choice.Description), ": "))
		}
		for taken := false; !taken; {
			line, err := t.readLine(ctx, typed, "  "+hint(field)+" [skip]: ")
			if err != nil { // Ctrl-D skips the rest
				return result
			}
			result.Content[field.Name], taken = parseAnswer(field, line)
		}
	}
	return result
}

func hint(field event.Field) string {
	hint := "A number"
	switch {
	case len(field.Choices) == 0:
		return "Your answer"
	case field.Multiple:
		hint = "One or more numbers"
	}
	if field.Text {
		hint += ", or your own words"
	}
	return hint
}

// parseAnswer takes a line of numbers as choices, and any other as text. It reports whether the field allows that.
func parseAnswer(field event.Field, line string) (values []string, ok bool) {
	for _, word := range strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(field.Choices) {
			if !field.Text {
				return nil, false
			}
			return []string{line}, true
		}
		values = append(values, field.Choices[n-1].Label)
	}
	if len(values) > 1 && !field.Multiple {
		return nil, false
	}
	return values, true
}
