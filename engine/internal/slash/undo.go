package slash

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
	"sluice/tools/builtin"
)

// rewind is /undo and /rewind N. Like redo, it works from the journal alone, and so after a restart too.
func rewind(ctx context.Context, s Session, arguments string) (string, error) {
	count := 1
	if arguments != "" {
		var err error
		if count, err = strconv.Atoi(arguments); err != nil || count < 1 {
			return "Say how many turns to take back, as in `/rewind 2`.", nil
		}
	}
	line, err := s.timeline()
	if err != nil {
		return "", err
	}
	turns, prompts := line.Last(count, s.Ledger.Facts().Turn)
	switch {
	case prompts == 0:
		return "There is nothing to undo.", nil
	case prompts < count:
		return fmt.Sprintf("Nothing was changed: only %s can be taken back.", plural(prompts, "turn")), nil
	}
	changes, irreversible, err := s.effects(line, turns)
	if err != nil {
		return "", err
	}
	// Once begun, this is carried through: a cancel must not leave it half done.
	restored := s.Files.Revert(context.WithoutCancel(ctx), changes)
	report := fmt.Sprintf("Took back %s.\n%s%s", plural(prompts, "turn"), describeRestored(restored), describeIrreversible(irreversible))
	return report, s.markRewind(event.Rewind{Turns: turns})
}

func redo(ctx context.Context, s Session, arguments string) (string, error) {
	if arguments != "" {
		return "Nothing was changed: `/redo` takes no number, and brings back one undo at a time.", nil
	}
	line, err := s.timeline()
	if err != nil {
		return "", err
	}
	turns := line.Redoable().Turns
	if len(turns) == 0 {
		return "There is nothing to redo.", nil
	}
	changes, _, err := s.effects(line, turns)
	if err != nil {
		return "", err
	}
	restored := s.Files.Reapply(context.WithoutCancel(ctx), changes)
	return "Brought back what was undone.\n" + describeRestored(restored), s.markRewind(event.Rewind{Turns: turns, Redo: true})
}

// timeline outlines the session as it is now.
func (s Session) timeline() (*timeline.Timeline, error) {
	if !s.Ledger.Facts().Started() {
		return new(timeline.Timeline), nil
	}
	if err := s.Ledger.Save(); err != nil {
		return nil, fmt.Errorf("the session could not be saved: %w", err)
	}
	return timeline.Read(s.Store, s.Ledger.ID())
}

func (s Session) effects(line *timeline.Timeline, turns []string) (changes []event.Change, irreversible []string, _ error) {
	for entry, err := range line.Entries(turns) {
		if err != nil {
			return nil, nil, err
		}
		for _, change := range entry.Changes {
			change, _ = record.ContentsOf(s.Store).Load(change) // without its text, its file is left alone
			changes = append(changes, change)
		}
		if entry.Irreversible != "" && !slices.Contains(irreversible, entry.Irreversible) {
			irreversible = append(irreversible, entry.Irreversible)
		}
	}
	return changes, irreversible, nil
}

// markRewind moves the model's context, and with it what the model has seen of files.
func (s Session) markRewind(rewind event.Rewind) error {
	seen := timeline.Seen{}
	err := s.Ledger.Rewind(rewind, seen.Observe)
	if err == nil {
		s.Files.Forget()
		s.Files.Remember(seen.Files())
	}
	return err
}

func describeRestored(restored builtin.Restored) string {
	var text strings.Builder
	for _, path := range restored.Done {
		verb := "Restored"
		if restored.Removed[path] {
			verb = "Removed"
		}
		fmt.Fprintf(&text, "- %s %s\n", verb, snippet.Code(path))
	}
	for _, kept := range restored.Kept {
		fmt.Fprintf(&text, "- Left %s alone: %s\n", snippet.Code(kept.Path), kept.Why)
	}
	return text.String()
}

func describeIrreversible(calls []string) string {
	var text strings.Builder
	if len(calls) > 0 {
		text.WriteString("\nThese ran, and their effects are not undone:\n")
	}
	for _, call := range calls {
		fmt.Fprintf(&text, "- %s\n", snippet.Code(call))
	}
	return text.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
