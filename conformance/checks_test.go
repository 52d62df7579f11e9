//go:build unix

package conformance

import (
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

func TestAProjectsCheckRunsOnceTrustedAndItsReceiptSurvivesAReload(t *testing.T) {
	for answer, title := range map[editor.Answer]string{
		editor.Allow: "2 files changed · 1 check passed", editor.Deny: "1 file changed · nothing was checked",
	} {
		t.Run(string(answer), func(t *testing.T) {
			u := newUndoable(t, editor.Config{Mode: event.ModeEdit, Asks: answer, Files: map[string]string{".sluice/config.yaml": "check: [touch checked]\n"}})
			u.does("Go.", model.Write("a", "1"))
			equal(t, "the asks", len(u.e.Asks()), 1)
			contains(t, "the question", u.e.Asks()[0].Text, "touch checked")
			equal(t, "the check ran", u.e.Exists("checked"), answer == editor.Allow)
			receipt := u.s.View().Card(title)
			equal(t, "the title", receipt.Title, title)
			u.restart()
			equal(t, "the receipt after a reload", u.s.View().Card(title), receipt)
		})
	}
}

func TestACheckThatNobodyIsAskedAboutIsConfined(t *testing.T) {
	if sandbox.Here() != sandbox.Namespaces {
		t.Skip("needs Landlock and user namespaces")
	}
	u := newUndoable(t, editor.Config{
		Mode: event.ModeEdit, Asks: editor.Deny, Settings: "check: [sh ci]\npermissions: {deny: ['Edit(./kept)']}", Files: map[string]string{"kept": "old"},
	})
	u.does("Go.", model.Write("ci", "touch ran; echo new > kept"))
	u.has("ran", "", "kept", "old")
	equal(t, "the receipt's status", u.s.View().Card("1 check failed").Status, "failed")
}

func TestRunPutsTheReceiptOnStderr(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	place.Write("test.sh", "exit 1")
	m.Reply(model.Write("a.txt", "1"), model.Bash("sh test.sh | tail"))
	m.Reply(model.Text("All tests pass."))
	out := place.Sluice(m.Environ(), "", "run", "Go.", "--mode", "full")

	equal(t, "stdout and the status", []any{out.Stdout, out.Status}, []any{"All tests pass.\n", 0})
	_, receipt, _ := strings.Cut(out.Stderr, "■ ")
	contains(t, "the receipt", receipt, "1 file changed · 1 check with no known result\n", "Files: a.txt (new)\n", "hides its exit status")
}

func TestAProcessLeftRunningIsNamedByTheReceiptAndTheUndo(t *testing.T) {
	for _, mode := range []event.Mode{event.ModeFull, event.ModeAuto} {
		t.Run(string(mode), func(t *testing.T) {
			u := newUndoable(t, editor.Config{Mode: mode})
			u.does("One.", model.Bash("touch a & wait"))
			u.neverSays("/undo", "left running")
			const command = "touch b; sleep 600 >/dev/null 2>&1 &"
			u.does("Two.", model.Bash(command))
			cards := u.s.View().Cards
			contains(t, "the receipt", cards[len(cards)-1].Text, "May have changed others: `"+command)
			u.says("/undo", command, "left running")
			u.has("b", "-")
		})
	}
}
