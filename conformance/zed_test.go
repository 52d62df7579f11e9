package conformance

import (
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/conformance/internal/zed"
)

// In the real Zed: an edit streams and is approved, and is undone once the thread has been reopened.
// Then a new file is rejected in Zed's review, and the model is told.
func TestInZed(t *testing.T) {
	if !zed.Isolate(t) {
		return
	}
	const before, after = "def greet():\n    print('hello')\n", "def greet(name):\n    print('hello,', name)\n"
	m := model.New(t, model.Chat)
	midway := m.Gate()
	m.Reply(model.Read("greet.py"))
	m.Reply(model.Text("I'll give it a name to greet."), model.StartCall("write"),
		model.Arguments(`{"file_path":"greet.py","content":"def greet(name):\n`), midway, model.Arguments(`    print('hello,', name)\n"}`))
	m.Reply(model.Text("Done."))
	place := editor.NewPlace(t)
	place.Write("greet.py", before)
	z := zed.Start(t, place, m.Environ())

	opened := z.Gets("available_commands_update")
	z.PressUntil("an agent", z.Sends(`"initialize"`), zed.NewThread)
	z.Wait("a thread", opened)
	z.Screenshot("thread")

	previewed, asked := z.Gets("def greet(name)"), z.Gets("session/request_permission")
	z.Prompt("Greet by name.")
	z.Wait("the edit's first line, while the model still writes", previewed)
	z.Screenshot("streaming")
	midway.Open()
	z.Wait("the ask", asked)
	z.Screenshot("ask")
	equal(t, "the prompt", m.Request(0).Last().Text, "Greet by name.")
	equal(t, "the file before the answer", z.Read("greet.py"), before)

	ended, written := z.Gets("end_turn"), z.Gets("fs/write_text_file")
	z.PressUntil("the approval", z.Sends("allow_once"), zed.Allow)
	z.Wait("the turn's end", ended)
	equal(t, "the file went through Zed", written(), true)
	equal(t, "the file", z.Read("greet.py"), after)
	z.Screenshot("edited")

	z.Press(zed.History)
	z.Screenshot("history")
	replayed := z.Gets("user_message_chunk")
	z.PressUntil("the load", z.Sends("session/load"), "Return")
	z.Wait("the replay", replayed)
	z.Screenshot("reopened")

	undone, ended := z.Gets("Took back 1 turn"), z.Gets("end_turn")
	z.Prompt("/undo")
	z.Wait("the undo", func() bool { return undone() && ended() })
	equal(t, "the file after the undo", z.Read("greet.py"), before)
	z.Screenshot("undone")

	m.AllowRewrites()
	m.Reply(model.Write("notes.txt", "notes\n"))
	m.Always(model.Text("Done."))
	asked, ended = z.Gets("session/request_permission"), z.Gets("end_turn")
	z.Prompt("Take notes.")
	z.Wait("the ask", asked)
	z.PressUntil("the new file", ended, zed.Allow)
	equal(t, "the new file", z.Read("notes.txt"), "notes\n")
	z.PressUntil("the rejection", func() bool { return z.Read("notes.txt") == "" }, zed.RejectAll)
	z.Screenshot("rejected")
	ended = z.Gets("end_turn")
	z.Prompt("Go on.")
	z.Wait("the turn's end", ended)
	equal(t, "the model was told", m.LastRequest().Contains(`"notes.txt": emptied`), true)
}
