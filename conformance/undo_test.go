package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// undoable is a session whose model does as it is told by [undoable.does].
type undoable struct {
	t *testing.T
	m *model.Server
	e *editor.Editor
	s *editor.Session
}

func newUndoable(t *testing.T, c editor.Config) *undoable {
	t.Parallel()
	c.Model = model.New(t, model.Chat)
	smallModel(c.Model, model.Window, saysDone)
	e := editor.Start(t, c)
	return &undoable{t, c.Model, e, e.NewSession()}
}

// does runs a turn in which each call has a step to itself.
func (u *undoable) does(prompt string, calls ...model.Step) {
	u.t.Helper()
	for _, call := range calls {
		u.m.Reply(call)
	}
	u.s.Run(prompt)
}

func (u *undoable) says(command string, parts ...string) {
	u.t.Helper()
	contains(u.t, "the answer to "+command, u.s.Run(command).Answer(), parts...)
}

func (u *undoable) restart() {
	u.e = u.e.Restart()
	u.s = u.e.Load(u.s.ID)
}

// has checks files' contents, given as names and contents in turn. A file that is not there has "-".
func (u *undoable) has(files ...string) {
	u.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		content := "-"
		if u.e.Exists(pair[0]) {
			content = u.e.Read(pair[0])
		}
		equal(u.t, pair[0], content, pair[1])
	}
}

// remembers sends one more prompt, and checks the earlier ones that go with it.
func (u *undoable) remembers(prompts ...string) {
	u.t.Helper()
	u.s.Run("Now.")
	equal(u.t, "the prompts in context", u.m.LastRequest().Texts(model.User), append(prompts, "Now."))
}

func TestUndoAndRedoRestoreEveryByte(t *testing.T) {
	const before, after = "\uFEFFone\r\ntwo\r\n", "\uFEFFone\r\n2\r\n"
	for name, offers := range map[string]editor.Offers{"on disk": {}, "through the editor": {FS: true}} {
		t.Run(name, func(t *testing.T) {
			u := newUndoable(t, editor.Config{Offers: offers, Files: map[string]string{"é a.txt": before, "old": "moved\n", "gone": "bye\n"}})
			u.does("One.")
			u.does("Two.", model.Read("é a.txt"), model.Edit("é a.txt", "two", "II"), model.Edit("é a.txt", "II", "2"), model.Write("dir/new", "new\n"),
				model.Call("apply_patch", "patch", "*** Begin Patch\n*** Delete File: gone\n*** Update File: old\n*** Move to: there\n@@\n-moved\n+Moved\n*** End Patch"),
				model.Bash("echo ran > log"))
			changed := []string{"é a.txt", after, "dir/new", "new\n", "gone", "-", "old", "-", "there", "Moved\n", "log", "ran\n"}
			unchanged := []string{"é a.txt", before, "dir/new", "-", "gone", "bye\n", "old", "moved\n", "there", "-", "log", "-"}
			u.has(changed...)
			stored := u.s.Journal()

			u.restart()
			u.says("/undo", "1 turn", "é a.txt", "Removed `log`")
			u.has(unchanged...)
			u.restart()
			u.e.WaitLine(`"rewound":["t2"]`)
			u.says("/redo", "é a.txt")
			u.has(changed...)
			u.says("/redo", "nothing to redo")
			u.says("/undo")
			u.has(unchanged...)
			u.remembers("One.")
			u.says("/redo", "nothing to redo")
			equal(t, "the start of the journal", u.s.Journal()[:len(stored)], stored)
		})
	}
}

func TestUndoLeavesTheUsersLaterChange(t *testing.T) {
	for name, change := range map[string]func(*editor.Editor, string, string){"saved": (*editor.Editor).Write, "unsaved": (*editor.Editor).Type} {
		t.Run(name, func(t *testing.T) {
			u := newUndoable(t, editor.Config{Offers: editor.Offers{FS: true}})
			u.does("One.", model.Write("mine", "agent\n"), model.Write("other", "agent\n"))
			change(u.e, "mine", "user\n")
			u.says("/undo", "Left `mine` alone", "Removed `other`")
			u.has("other", "-")
			u.says("/redo", "Restored `other`")
			u.does("Look.", model.Read("mine"))
			contains(t, "the file", u.m.LastRequest().Last().Text, "user")
		})
	}
}

func TestAReadThatWasUndoneGivesNoLeaveToOverwrite(t *testing.T) {
	u := newUndoable(t, editor.Config{Files: map[string]string{"a": "old\n"}})
	u.does("One.", model.Read("a"))
	u.e.Write("a", "user\n")
	u.does("Two.", model.Read("a"))
	u.says("/undo")
	for range 2 {
		u.does("Write.", model.Write("a", "agent\n"))
		u.has("a", "user\n")
		u.restart()
	}
}

func TestUndoAllowsForFormatOnSave(t *testing.T) {
	u := newUndoable(t, editor.Config{Offers: editor.Offers{FS: true}, Files: map[string]string{"a": "ONE\n"}})
	u.e.OnSave(func(_, content string) string { return strings.ToUpper(content) })
	u.does("One.", model.Read("a"), model.Edit("a", "ONE", "two"))
	u.has("a", "TWO\n")
	u.says("/undo", "Restored")
	u.does("Again.", model.Read("a"), model.Edit("a", "ONE", "three"))
	u.has("a", "THREE\n")
}

func TestRewindGoesFurther(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	u.says("/undo", "nothing to undo")
	for _, n := range []string{"1", "2", "3", "4"} {
		u.does(n, todoCall("todo "+n), model.Write("a", n))
	}
	for command, answer := range map[string]string{"/rewind 5": "only 4 turns", "/rewind 0": "how many", "/rewind some": "how many", "/redo 2": "no number"} {
		u.says(command, answer)
	}
	full := u.s.View().Usage.Used
	for _, step := range [][2]string{{"/undo", "3"}, {"/rewind 2", "1"}, {"/redo", "3"}, {"/redo", "4"}, {"/rewind 2", "2"}} {
		view := u.s.Run(step[0])
		u.has("a", step[1])
		equal(t, "the plan after "+step[0], view.Plan, []editor.PlanEntry{{Content: "todo " + step[1], Status: "in_progress"}})
		equal(t, "whether the meter fell after "+step[0], view.Usage.Used < full, step[1] != "4")
	}
	u.remembers("1", "2")
	u.says("/rewind 3", "3 turns")
	u.has("a", "-")
	equal(t, "the plan", len(u.s.View().Plan), 0)
	u.remembers()
}

func TestUndoReachesAcrossACompaction(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	u.does("One.", model.Write("a", "1"))
	u.does(bulk("Two.", 1000), model.Write("a", "2"))
	u.says("/compact", "Compacted")
	u.does("Three.", model.Write("a", "3"))
	u.says("/undo")
	u.s.Run("Four.")
	contains(t, "the context", u.m.LastRequest().Items[0].Text, "THE-SUMMARY")
	u.says("/rewind 2")
	u.has("a", "1")
	u.remembers("One.")
}

func TestUndoOfACancelledTurn(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	gate := u.m.Gate()
	u.m.Reply(model.Write("a", "1"))
	u.m.Reply(gate)
	turn := u.s.Prompt("One.")
	gate.Reached()
	u.s.Cancel()
	turn.Ends("cancelled")
	u.says("/undo")
	u.has("a", "-")
	u.remembers()
}

func TestAForkGoesItsOwnWayWithItsSubagents(t *testing.T) {
	u := newUndoable(t, editor.Config{})
	u.says("/fork", "nothing to fork")
	u.s.Set("mode", "full")
	u.does("One.")
	u.does("Two.", model.Write("a", "parent"), delegate("child"), model.Read("a"), model.Write("a", "child"), model.Bash("echo child"))
	u.has("a", "child")
	id := strings.Split(u.s.Run("/fork").Answer(), "`")[1]
	u.remembers("One.", "Two.")
	equal(t, "threads", u.e.Call("session/list", editor.Params{}).Get("sessions.#").Int(), 2)
	original := u.s.ID
	u.e.Call("session/delete", editor.Params{"sessionId": original})

	u.s = u.e.Load(id)
	equal(t, "the fork's mode", u.s.View().Mode, string(event.ModeFull))
	equal(t, "its thread", u.s.View().Texts(editor.User), []string{"/fork", "One.", "Two."})
	u.e.WaitLine(fmt.Sprintf(`"forkOf":%q`, original))
	u.says("/undo", "Removed")
	u.has("a", "-")
	u.remembers("One.")
}
