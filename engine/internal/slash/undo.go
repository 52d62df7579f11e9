package slash

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/event"
	"sluice/engine/internal/record"
	"sluice/engine/internal/timeline"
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
	done, err := s.effectsOf(line, turns)
	if err != nil {
		return "", err
	}
	head := record.Head(s.Scope)
	moved := describeHead(done.head, head)
	if warning := unconfirmed(line, moved, done, "take back "+plural(prompts, "turn")); warning != "" {
		return warning, nil
	}
	// Once begun, this is carried through: a cancel must not leave it half done.
	restored := s.Files.Revert(context.WithoutCancel(ctx), done.changes)
	report := fmt.Sprintf("Took back %s.%s\n%s%s", plural(prompts, "turn"), moved, s.describeFiles(done, restored), done.describeRest())
	return report, s.markRewind(event.Rewind{Turns: turns, Head: head})
}

func redo(ctx context.Context, s Session, arguments string) (string, error) {
	if arguments != "" {
		return "Nothing was changed: `/redo` takes no number, and brings back one undo at a time.", nil
	}
	line, err := s.timeline()
	if err != nil {
		return "", err
	}
	undo := line.Redoable()
	if len(undo.Turns) == 0 {
		return "There is nothing to redo.", nil
	}
	done, err := s.effectsOf(line, undo.Turns)
	if err != nil {
		return "", err
	}
	if warning := unconfirmed(line, describeHead(undo.Head, record.Head(s.Scope)), done, "redo"); warning != "" {
		return warning, nil
	}
	restored := s.Files.Reapply(context.WithoutCancel(ctx), done.changes)
	return "Brought back what was undone.\n" + s.describeFiles(done, restored), s.markRewind(event.Rewind{Turns: undo.Turns, Redo: true})
}

// timeline outlines the session as it is now. The command is saved first, so that [CutShort] can find it.
func (s Session) timeline() (*timeline.Timeline, error) {
	if !s.Ledger.Facts().Started() {
		return new(timeline.Timeline), nil
	}
	if err := s.Ledger.Save(); err != nil {
		return nil, fmt.Errorf("the session could not be saved: %w", err)
	}
	return timeline.Read(s.Store, s.Ledger.ID())
}

func describeHead(then, now string) string {
	if then == "" || now == "" || then == now {
		return ""
	}
	return fmt.Sprintf(" Git's `HEAD` has moved from %.8s to %.8s, and stays there.", then, now)
}

// unconfirmed returns the warning to give in place of changing files under a HEAD
// that has moved, unless that same warning was the answer to the turn before.
func unconfirmed(line *timeline.Timeline, moved string, done effects, action string) string {
	warning := fmt.Sprintf("Nothing was changed yet.%s Files that are restored may differ from that commit. To %s all the same, send this again.", moved, action)
	if n := len(line.Turns); moved == "" || len(done.changes) == 0 || n > 1 && line.Turns[n-2].Remark == warning {
		return ""
	}
	return warning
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

// CutShort returns an undo or a redo, and its turn, if its process died before it was
// recorded as done. It looks back as far as the latest prompt, or one that was done.
func CutShort(events []event.Event) (typed, turn string) {
	for _, e := range slices.Backward(events) {
		switch p := e.Payload.(type) {
		case event.Rewind:
			return "", ""
		case event.TurnEnd:
			if p.Reason == event.Interrupted {
				turn = e.TurnID
			}
		case event.UserMessage:
			name, arguments := Parse(p.Content)
			if p.Source == event.FromPrompt {
				return "", ""
			} else if p.Source == event.FromCommand && e.TurnID == turn && slices.Contains([]string{"undo", "rewind", "redo"}, name) {
				return strings.TrimSpace("/" + name + " " + arguments), turn
			}
		}
	}
	return "", ""
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
