package slash

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
)

const forgetHint = "`/permissions forget 2` takes back the second answer, and `/permissions forget all` every one."

// maxRule is how many bytes of a rule are shown. One for an exact command can be a whole script.
const maxRule = 200

// permissions lists what is in force, or takes back an "always".
func permissions(_ context.Context, s Session, arguments string) (string, error) {
	now, rules := s.Scope.Snapshot(), s.Scope.Rules()
	answers := slices.DeleteFunc(slices.Clone(rules), func(r config.RuleInForce) bool { return !r.Answer })
	if arguments != "" {
		return forget(s, answers, arguments)
	}

	var text strings.Builder
	fmt.Fprintf(&text, "**Mode:** %s", now.State.Mode)
	if now.State.Mode == event.ModeEdit {
		text.WriteString(". To be asked about edits, pick the mode `ask`.")
	}
	text.WriteString("\n\n**Your answers in this project**\n\n")
	for i, answer := range answers {
		fmt.Fprintf(&text, "%d. allow %s\n", i+1, showRule(answer))
	}
	if len(answers) == 0 {
		text.WriteString("None.\n")
	} else {
		text.WriteString("\n" + forgetHint + "\n")
	}
	if len(rules) > len(answers) {
		text.WriteString("\n**Rules in the settings**\n\n")
	}
	for _, list := range []string{"deny", "ask", "allow"} {
		for _, r := range rules {
			if r.List == list && !r.Answer {
				fmt.Fprintf(&text, "- %s %s, from %s\n", list, showRule(r), snippet.Code(s.Scope.Relative(r.Origin)))
			}
		}
	}
	if now.Settings.Untrusted != nil {
		text.WriteString("\nThe project's own allow rules and hooks, if it has any, are not in force until you trust it.\n")
	}
	return text.String(), nil
}

func showRule(r config.RuleInForce) string { return snippet.Code(snippet.Shorten(r.Text, maxRule)) }

// forget takes back the answers that arguments name: one by its number or its rule, or all.
func forget(s Session, answers []config.RuleInForce, arguments string) (string, error) {
	which, ok := strings.CutPrefix(arguments, "forget ")
	if which = strings.TrimSpace(which); !ok {
		return forgetHint + " `/permissions` lists them.", nil
	}
	var rules, shown []string
	for i, answer := range answers {
		if which == "all" || strings.Trim(which, "`") == answer.Text || which == strconv.Itoa(i+1) {
			rules, shown = append(rules, answer.Text), append(shown, showRule(answer))
		}
	}
	if len(rules) == 0 {
		return fmt.Sprintf("There is no answer %s. `/permissions` lists them; a rule in the settings is changed in its file.", snippet.Code(which)), nil
	}
	if err := s.Scope.Forget(rules); err != nil {
		return "", err
	}
	return "Took back " + strings.Join(shown, ", ") + ".", nil
}
