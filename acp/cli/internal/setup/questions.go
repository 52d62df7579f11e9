package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/config"
)

// maxShown is the most models to list at once; some servers have hundreds.
const maxShown = 30

func (l *login) askProvider(ctx context.Context) error {
	// No answer can mend a fault in the files or flags, so look for one first, under any preset.
	l.account.Provider = config.Presets()[0].ID
	if _, err := l.endpoint(); err != nil {
		return l.blame(err)
	}
	presets := append(config.Presets(), config.Preset{ID: customName, Name: "Another server"})
	for i, preset := range presets {
		fmt.Fprintf(l.out, "%3d  %-11s %s\n", i+1, preset.ID, preset.Name)
	}
	for {
		answer, err := l.terminal.ask(ctx, "Provider", "")
		if err != nil {
			return err
		}
		for i, preset := range presets {
			if answer == strconv.Itoa(i+1) || strings.EqualFold(answer, preset.ID) || strings.EqualFold(answer, preset.Name) {
				return l.askServer(ctx, preset)
			}
		}
		fmt.Fprintln(l.out, "Type a number or a name from the list.")
	}
}

// askServer asks what a preset leaves open, again and again until the answers are valid.
func (l *login) askServer(ctx context.Context, preset config.Preset) (err error) {
	a := &l.account
	if a.Provider = preset.ID; preset.BaseURL != "" && preset.KeyVariables != nil {
		return nil
	}
	type question struct {
		text, usual string
		answer      *string
	}
	known, _ := l.endpoint()
	questions := []question{{"Address, up to and including /v1", known.BaseURL, &a.BaseURL}}
	if preset.ID == customName {
		questions = append(questions,
			question{"Dialect: chat, responses or messages", cmp.Or(a.Dialect, known.Dialect, "chat"), &a.Dialect},
			question{"A name for this server", customName, &a.Provider})
	}
	for _, q := range questions {
		for {
			if *q.answer, err = l.terminal.ask(ctx, q.text, q.usual); err != nil {
				return err
			}
			if _, err = l.endpoint(); err == nil {
				break
			}
			fmt.Fprintln(l.out, err)
		}
	}
	return nil
}

// askKey keeps the key that the account has if the user types none.
func (l *login) askKey(ctx context.Context, question string) error {
	key, err := l.terminal.askSecret(ctx, question)
	l.account.Key = cmp.Or(key, l.account.Key)
	return err
}

// askModel takes a number or a name. Part of a name narrows the list; typed twice, it stands as it is.
func (l *login) askModel(ctx context.Context, offered []string, usual string) error {
	shown, filter := offered, ""
	for l.account.Model == "" {
		l.showModels(shown)
		answer, err := l.terminal.ask(ctx, "Model", usual)
		if err != nil {
			return err
		}
		matches := slices.DeleteFunc(slices.Clone(offered), func(id string) bool {
			return !strings.Contains(strings.ToLower(id), strings.ToLower(answer))
		})
		switch n, err := strconv.Atoi(answer); {
		case err == nil && 1 <= n && n <= min(len(shown), maxShown):
			l.account.Model = shown[n-1]
		case answer == usual || answer == filter || len(matches) == 0 || slices.Contains(matches, answer):
			l.account.Model = answer
		default:
			shown, filter = matches, answer
		}
	}
	return nil
}

func (l *login) showModels(ids []string) {
	for i, id := range ids[:min(len(ids), maxShown)] {
		fmt.Fprintf(l.out, "%3d  %s\n", i+1, id)
	}
	if more := len(ids) - maxShown; more > 0 {
		fmt.Fprintf(l.out, "     and %d more; part of a name narrows the list\n", more)
	}
}
