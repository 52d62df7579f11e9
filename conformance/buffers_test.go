//go:build unix

package conformance

import (
	"os"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// withBuffers starts an editor of that name that offers its buffers, and has the file f.
func withBuffers(t *testing.T, name, content string) (*model.Server, *editor.Editor, *editor.Session) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Name: name, Mode: event.ModeFull, Offers: editor.Offers{FS: true}, Files: map[string]string{"f": content}})
	return m, e, e.NewSession()
}

func TestNeovimsFileMethodsAreNotUsed(t *testing.T) {
	m, e, s := withBuffers(t, "CodeCompanion.nvim", "old\n")
	resultsOfCalls(m, s, model.Read("f"), model.Edit("f", "old", "new"))
	equal(t, "the file", e.Read("f"), "new\n")
	for _, line := range e.Lines() {
		lacks(t, "the method", line.Get("method").Str, "fs/")
	}
}

func TestUnescapedFileURIsAreMended(t *testing.T) {
	m, e, s := withBuffers(t, "CodeCompanion.nvim", "")
	m.Always(model.Text("Seen."))
	for name, sent := range map[string]string{"C#/a?.cs": "C#/a?.cs", "100%.md": "100%.md", "a%20b": "a%20b", "c d": "c%20d"} {
		e.Write(name, "")
		s.Run("Look.", editor.Params{"type": "resource_link", "name": name, "uri": "file://" + e.Path(sent)})
		contains(t, "the prompt", m.LastRequest().Last().Text, "[Attached: "+e.Path(name)+"]")
	}
}

func TestEditNeitherUndoesACommandNorLosesTyping(t *testing.T) {
	const saved = "name = old\nport = 1\n"
	for name, c := range map[string]struct {
		before, after string // the buffer, before the command and after it
		unread        bool
	}{
		"lagging":                   {before: saved},
		"lagging, and never read":   {before: saved, unread: true},
		"typed before":              {before: saved + "typed\n"},
		"typed, and never read":     {before: saved + "typed\n", unread: true},
		"typed after":               {before: saved, after: saved + "typed\n"},
		"typed in the changed line": {before: "name = typed\nport = 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m, e, s := withBuffers(t, "", saved)
			if e.Type("f", c.before); !c.unread {
				resultOfCall(m, s, model.Read("f"))
			}
			resultOfCall(m, s, model.Bash(`printf 'name = new\nport = 1\n' > f`))
			if c.after != "" {
				e.Type("f", c.after)
			}
			results := resultsOfCalls(m, s, model.Read("f"), model.Edit("f", "port = 1", "port = 2"), model.Edit("f", "port = 2", "port = 3"))
			equal(t, "the file", e.Read("f"), "name = new\nport = 3\n")
			equal(t, "writes over the buffer", writesThroughTheEditor(e), nil)
			contains(t, "the result", results[1], "left alone")
		})
	}
}

func TestTypingOverANewerFileIsEdited(t *testing.T) {
	for name, c := range map[string]struct{ command, saved, typed string }{
		"reloaded after a command":  {command: `printf 'b\nend\n' > f`, typed: "b\ntyped\nend\n"},
		"saved, and typed on":       {saved: "b\nend\n", typed: "b\ntyped\nend\n"},
		"saved, and the line again": {saved: "b\nend\n", typed: "bc\nend\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m, e, s := withBuffers(t, "", "a\nend\n")
			if resultOfCall(m, s, model.Read("f")); c.command != "" {
				resultOfCall(m, s, model.Bash(c.command))
			} else {
				e.Write("f", c.saved)
			}
			e.Type("f", c.typed)
			resultsOfCalls(m, s, model.Read("f"), model.Edit("f", "end", "END"))
			equal(t, "the file", e.Read("f"), strings.Replace(c.typed, "end", "END", 1))
		})
	}
}

func TestBufferThatWasNeverSavedIsLeftAlone(t *testing.T) {
	m, e, s := withBuffers(t, "", "")
	e.Type("new", "typed\n")
	resultsOfCalls(m, s, model.Write("new", "one\n"), model.Edit("new", "one", "two"))
	equal(t, "the file", e.Read("new"), "two\n")
	equal(t, "writes over the buffer", writesThroughTheEditor(e), nil)
}

func TestUndoLeavesWhatEmacsSaved(t *testing.T) {
	m, e, s := withBuffers(t, "agent-shell", "old")
	e.OnSave(func(_, content string) string { return strings.TrimSuffix(content, "\n") + "\n" })
	resultOfCall(m, s, model.Edit("f", "old", "new"))
	s.Run("/undo")
	equal(t, "the file after the undo", e.Read("f"), "old\n")
	s.Run("/redo")
	equal(t, "the file after the redo", e.Read("f"), "new\n")
}

// Emacs asks whether to reload at each read of an outdated buffer, and one stray y would drop the typing.
func TestEmacsIsAskedOnceInATurnForAnOutdatedBuffer(t *testing.T) {
	m, e, s := withBuffers(t, "agent-shell", "a\nend\n")
	reads := func() (n int) {
		for _, line := range e.Lines() {
			if line.Get("method").Str == "fs/read_text_file" {
				n++
			}
		}
		return n
	}
	e.Type("f", "a\nend\ntyped\n")
	resultOfCall(m, s, model.Bash(`printf 'b\nend\n' > f`))
	resultsOfCalls(m, s, model.Read("f"), model.Edit("f", "b", "c"), model.Edit("f", "c", "d"))
	resultOfCall(m, s, model.Bash("true"))
	equal(t, "reads of the buffer", reads(), 1)
	equal(t, "the file", e.Read("f"), "d\nend\n")

	e.Type("f", "d\nend\nmerged\n")
	contains(t, "the next turn's read", resultOfCall(m, s, model.Read("f")), "merged")
}

const overrideNote = "has changed these files since you did"

func TestModelIsToldOnceWhatBecameOfItsEdits(t *testing.T) {
	m, e, s := withBuffers(t, "", "old\n")
	resultsOfCalls(m, s, model.Edit("f", "old", "new"), model.Write("rejected", "x\n"), model.Write("reworked", "x\n"),
		model.Write("removed", "x\n"), model.Write("unsaved", "x\n"), model.Write("accepted", "x\n"))
	e.Write("f", "old\n")
	e.Write("rejected", "")
	e.Write("reworked", "y\n")
	must(t, os.Remove(e.Path("removed")))
	e.Type("unsaved", "y\n")

	m.Always(model.Text("Seen."))
	s.Run("Go on.")
	s.Run("And on.")
	told := strings.Join(m.LastRequest().Texts(model.User), "\n")
	contains(t, "the conversation", told, `"f": your change was taken back`, `"rejected": emptied`, `"reworked": changed`, `"removed": deleted`, `"unsaved": changed`)
	lacks(t, "the conversation", told, "accepted")
	equal(t, "notes", strings.Count(told, overrideNote), 1)
}

func TestRejectionIsToldInMidTurnAndAfterARestart(t *testing.T) {
	m, e, s := withBuffers(t, "", "old\n")
	gate := m.Gate()
	m.Reply(model.Edit("f", "old", "new"))
	m.Reply(gate, model.Bash("true"))
	m.Reply(model.Write("g", "x\n"))
	m.Always(model.Text("Done."))
	turn := s.Prompt("Go.")
	gate.Reached()
	e.Write("f", "mine\n")
	gate.Open()
	turn.Ends("end_turn")
	equal(t, "told at the next step", m.Request(2).Contains(overrideNote), true)

	e.Write("g", "")
	e.Restart().Load(s.ID).Run("Go on.")
	contains(t, "the conversation", strings.Join(m.LastRequest().Texts(model.User), "\n"), `"g": emptied`)
}

func TestTheAgentsOwnChangesAreNotPutDownToTheUser(t *testing.T) {
	m, e, s := withBuffers(t, "", "old\n")
	resultsOfCalls(m, s, model.Edit("f", "old", "new"), model.Write("g", "x\n"), model.Write("h", "x\n"), model.Bash("echo more >> f; rm g"))
	m.Reply(model.Call("run_subagent", "description", "Edit", "prompt", "Edit h."))
	m.Reply(model.Edit("h", "x", "y"))
	m.Always(model.Text("Done."))
	s.Run("Delegate.")
	equal(t, "the subagent's file", e.Read("h"), "y\n")
	s.Run("Go on.")
	m.AllowRewrites()
	s.Run("/rewind 2")
	s.Run("Go on.")
	for _, request := range m.Requests() {
		lacks(t, "a request", string(request.Body), overrideNote)
	}
}

func TestRewindAfterRejectAll(t *testing.T) {
	m, e, s := withBuffers(t, "", "one\n")
	resultsOfCalls(m, s, model.Edit("f", "one", "two"), model.Write("new", "x\n"), model.Write("mine", "x\n"))
	resultsOfCalls(m, s, model.Edit("f", "two", "three"), model.Edit("new", "x", "y"))
	e.Write("f", "two\n")
	e.Write("new", "")
	e.Write("mine", "typed\n")

	answer := s.Run("/rewind 2").Answer()
	equal(t, "the file whose last edit was rejected", e.Read("f"), "one\n")
	equal(t, "the emptied file is there", e.Exists("new"), false)
	equal(t, "the file that the user changed", e.Read("mine"), "typed\n")
	equal(t, "files left alone", strings.Count(answer, "alone"), 1)
	s.Run("/redo")
	equal(t, "the new file after a redo", e.Read("new"), "y\n")
}
