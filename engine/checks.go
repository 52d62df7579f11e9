package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/proof"
)

// A turn that changed files does not end on the model's word. The user's checks run first, and
// the user gets a receipt. All of this is the root session's business: it sees its subagents' events.

const (
	// maxHandbacks is how often in one turn a failure goes back to the model.
	maxHandbacks = 3
	// maxHandback is how many bytes of the failures' output go with it.
	maxHandback  = 12 << 10
	checkTimeout = 10 * time.Minute
)

// checking is what a turn has said to its model about checks.
type checking struct {
	reminded  bool
	handbacks int
	handedAt  int // the work's last change, at the latest of them
}

// mayStop reports whether the turn may end, now that the model has nothing more to call. If not, the model has been told why.
// Stop hooks hear of a stop only once the checks allow it, and what they change is checked in turn.
func (t *Turn) mayStop() bool {
	if t.session.languages.Check(t.ctx, true) { // a slow one has found errors after all
		return false
	}
	return t.checksLetStop() && t.hooksLetStop() && t.checksLetStop() && t.noMoreSteering()
}

func (t *Turn) checksLetStop() bool {
	if !t.session.profile.interactive || t.halted.Load() != nil {
		return true
	}
	commands := checksOf(t.scope.Settings())
	switch review := t.review(commands); {
	case len(commands) == 0:
		return !t.remindedToCheck(review)
	case len(review.Due()) == 0:
		return true
	case t.takeSteering(): // the work goes on, so its checks can wait
		return false
	}
	failures := t.runChecks(commands)
	return t.ctx.Err() == nil && !t.handedBack(failures, t.review(commands))
}

// checksOf gives the commands as their calls will have them.
func checksOf(settings config.Settings) (commands []string) {
	for _, command := range settings.Checks {
		commands = append(commands, settings.Redact(command))
	}
	return commands
}

func (t *Turn) review(commands []string) proof.Review { return t.ledger.Work().Review(commands) }

// A failure is a check that ran and did not pass.
type failure struct{ command, output string }

// failed is false for a check that was denied or could not be started, which the model cannot mend.
func failed(result event.ToolResult) bool {
	if result.Exit == nil {
		return result.Outcome == event.OutcomeError && result.DurationMs >= checkTimeout.Milliseconds()
	}
	return result.Exit.Code != 0
}

// runChecks goes through those that are due, and once more since one, such as a formatter, may change what another saw.
func (t *Turn) runChecks(commands []string) (failures []failure) {
	for range 2 {
		for _, command := range t.review(commands).Due() {
			if t.ctx.Err() != nil {
				return nil
			}
			result := t.runShellFor(checkTimeout, command)
			if reason := t.halted.Load(); reason != nil {
				t.ledger.Remark("A hook stopped the turn. %s", *reason)
				return nil
			}
			failures = slices.DeleteFunc(failures, func(f failure) bool { return f.command == command })
			if failed(result) {
				failures = append(failures, failure{command, result.Shown()})
			}
		}
	}
	return failures
}

// handedBack reports whether the model is to mend the failures. It is not told of them twice for the same files.
func (t *Turn) handedBack(failures []failure, review proof.Review) bool {
	c := &t.checking
	if len(failures) == 0 || c.handbacks == maxHandbacks || c.handbacks > 0 && c.handedAt == review.LastChange {
		return false
	}
	c.handbacks, c.handedAt = c.handbacks+1, review.LastChange
	var text strings.Builder
	for _, f := range failures {
		output := snippet.Ends(f.output, maxHandback/len(failures))
		fmt.Fprintf(&text, "The user's check %s failed:\n%s\n", snippet.Code(f.command), snippet.Block("", output))
	}
	text.WriteString("Fix the cause, and do not weaken the check. If your work is not the cause, tell the user so and stop.")
	if c.handbacks == maxHandbacks {
		text.WriteString(" This is the last time that a failure comes back to you.")
	}
	t.note(text.String())
	return true
}

// remindedToCheck reports whether the model is to have another step, having edited since it last checked its work.
func (t *Turn) remindedToCheck(review proof.Review) bool {
	command := review.Outdated()
	if command == "" || t.checking.reminded {
		return false
	}
	t.checking.reminded = true
	t.note("Files have changed since the last check, " + snippet.Code(command) + ". Check again, or say in one sentence why there is no need. Do not repeat your report.")
	return true
}

// checksBriefing tells the model what its work will be held to, if anything.
func (p profile) checksBriefing(settings config.Settings) string {
	if !p.interactive || len(settings.Checks) == 0 {
		return ""
	}
	var commands []string
	for _, command := range settings.Checks {
		commands = append(commands, snippet.Code(command))
	}
	return "When you finish after changing files, sluice runs the user's checks and tells you of any failure: " + strings.Join(commands, ", ")
}

// giveReceipt closes the work of a turn, however that ended.
func (t *Turn) giveReceipt() {
	if !t.session.profile.interactive || t.command.Run != nil {
		return
	}
	if review := t.review(checksOf(t.scope.Settings())); review.Changed {
		t.ledger.Emit(review.Receipt(t.ledger.Facts().TurnSpent))
	}
}
