package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/engine/config"
)

// maxShown is the most items to list at once; some servers have hundreds of models.
const maxShown = 30

func (l *login) askProvider(ctx context.Context) error {
	// No answer can mend a fault in the files or flags, so look for one first, under any preset.
	l.account.Provider = config.Presets()[0].ID
	if _, err := l.endpoint(); err != nil {
		return l.blame(err)
	}
	presets := append(config.Presets(), config.Preset{ID: customName, Name: "Another server"})
	var names []string
	for _, preset := range presets {
		names = append(names, preset.Name)
	}
	l.showList(names, "give a name, or "+customName)
	for {
		answer, err := l.console.ask(ctx, "Provider", "")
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
			if *q.answer, err = l.console.ask(ctx, q.text, q.usual); err != nil {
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
	key, err := l.console.askSecret(ctx, question)
	l.account.Key = cmp.Or(key, l.account.Key)
	return err
}

// askModel takes a number or a name. Part of a name narrows the list; typed twice, it stands as it is.
func (l *login) askModel(ctx context.Context, offered []string, usual string) error {
	shown, filter := offered, ""
	for l.account.Model == "" {
		listed := l.showModels(shown)
		answer, err := l.console.ask(ctx, "Model", usual)
		if err != nil {
			return err
		}
		matches := slices.DeleteFunc(slices.Clone(offered), func(id string) bool {
			return !strings.Contains(strings.ToLower(id), strings.ToLower(answer))
		})
		switch n, err := strconv.Atoi(answer); {
		case err == nil && 1 <= n && n <= listed:
			l.account.Model = shown[n-1]
		case answer == usual || answer == filter || len(matches) == 0 || slices.Contains(matches, answer):
			l.account.Model = answer
		default:
			shown, filter = matches, answer
		}
	}
	return nil
}

func (l *login) showModels(ids []string) (listed int) {
	return l.showList(ids, "part of a name narrows the list")
}

// showList numbers the items, in columns if they would not fit the terminal otherwise. It leaves
// out the last rather than let the first scroll away, and then says how to reach them.
func (l *login) showList(items []string, advice string) (listed int) {
	listed = min(len(items), maxShown)
	columns, cell := 1, 0
	for _, item := range items[:listed] {
		cell = max(cell, utf8.RuneCountInString(item))
	}
	if width, height := l.console.size(); height > 0 {
		rows := max(height-3, 1) // less the advice, the question, and a line that the editor may print
		if listed > rows {
			columns = max(width/(cell+len("  1  ")), 1)
		}
		listed = min(listed, rows*columns)
	}
	for i, item := range items[:listed] {
		if (i+1)%columns == 0 || i+1 == listed {
			fmt.Fprintf(l.out, "%3d  %s\n", i+1, item)
		} else {
			fmt.Fprintf(l.out, "%3d  %-*s", i+1, cell, item)
		}
	}
	if more := len(items) - listed; more > 0 {
		fmt.Fprintf(l.out, "     and %d more; %s\n", more, advice)
	}
	return listed
}
