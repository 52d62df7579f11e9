//go:build unix

package conformance

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/engine/why"
)

func (u *undoable) neverSays(command string, parts ...string) {
	u.t.Helper()
	answer := u.s.Run(command).Answer()
	for _, part := range parts {
		if strings.Contains(answer, part) {
			u.t.Errorf("the answer to %s has %q: %s", command, part, answer)
		}
	}
}

func (u *undoable) journalText() string {
	data, err := os.ReadFile(filepath.Join(u.e.Store().Folder(u.s.ID), "session.v1.jsonl"))
	must(u.t, err)
	return string(data)
}

func TestACommandsChangesAreShownAndTold(t *testing.T) {
	for name, offers := range map[string]editor.Offers{"plain": {}, "in a terminal": {Terminal: true}} {
		t.Run(name, func(t *testing.T) {
			u := newUndoable(t, editor.Config{Mode: event.ModeFull, Offers: offers, Files: map[string]string{
				"a": "old\n", "gone": "x\n", "gen.sh": "echo fresh > a; rm gone; mkdir d; echo x > d/made; exit 3",
			}})
			u.does("One.", model.Bash("sh gen.sh"))
			contains(t, "the result", u.m.LastRequest().Last().Text, `[Files changed: "a", "d/made" (new), "gone" (deleted)]`)
			if card := u.s.View().Card("gen.sh"); !card.Shows("Changed a\nAdded d/made\nDeleted gone") || !card.Shows("fresh") || card.Shows("Files changed") {
				t.Errorf("the card is %+v", card)
			}
			u.neverSays("/undo", "not undone", "alone")
			u.has("a", "old\n", "gone", "x\n", "d", "-")
		})
	}
}

func TestAnUndoListsFilesInOrderWithoutTheirFolders(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"old/f": "x\n"}})
	u.does("One.", model.Bash("touch z; mv old new"), model.Bash("mkdir empty"))
	u.says("/undo", "Took back 1 turn.\n- Removed `empty`\n- Removed `new/f`\n- Restored `old/f`\n- Removed `z`\n")
}

func TestWhatTheUserSavesDuringAnAskStaysTheirs(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeAsk, Asks: editor.Hold})
	u.m.Reply(model.Bash("touch made"))
	turn := u.s.Prompt("One.")
	ask := u.e.NextAsk()
	u.e.Write("mine", "user\n")
	ask.Answer(editor.Allow)
	turn.Ends("end_turn")
	u.says("/undo", "Removed")
	u.has("made", "-", "mine", "user\n")
}

func TestUndoNamesWhatACommandLeftUncovered(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Settings: "permissions: {deny: [Read(./secret)]}", Files: map[string]string{
		".gitignore": "*.log\n", "a.log": "x\n", "secret": "petrel\n", "wipe.sh": "rm a.log secre?",
	}})
	u.does("One.", model.Bash("sh wipe.sh"), model.Call("bash", "command", "sleep 60; touch late", "background", true))
	u.says("/undo", "a.log`: git ignores it", "secret`: a rule forbids", "not undone:\n- `sleep 60; touch late`\n\n")
	if strings.Contains(u.journalText(), "petrel") {
		t.Error("a file that may not be read is in the journal")
	}
}

func TestPastALimitCommandsRunAndTheUserIsToldOnce(t *testing.T) {
	place := editor.NewPlace(t)
	u := newUndoable(t, editor.Config{Place: place, Binary: true, Mode: event.ModeFull, Env: []string{"HOME=" + place.Workspace}, Offers: editor.Offers{Notices: true}})
	u.does("Look.", model.Bash("git status --short"), model.Bash("ls | wc -l"))
	equal(t, "the count of files", strings.TrimSpace(u.m.LastRequest().Last().Text), "0")
	equal(t, "the notices after commands that only read", len(u.s.View().Notices), 0)
	u.does("One.", model.Bash("touch a"), model.Bash("touch b"), model.Write("c", "x"))
	equal(t, "the notices", strings.Count(noticesShown(u.s), "home folder"), 1)
	u.says("/undo", "`touch a`", "`touch b`")
	u.has("a", "", "b", "", "c", "-")
}

func TestWhatHooksChangeIsRecorded(t *testing.T) {
	const settings = `hooks:
  PostToolUse: [{matcher: Edit, command: "tr a-z A-Z < a > tmp; mv tmp a"}]
  Stop: [{command: "echo STOP >> a"}]`
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Settings: settings, Files: map[string]string{"a": "one\n"}})
	u.does("One.", model.Read("a"), model.Edit("a", "one", "two"), model.Edit("a", "TWO", "three"))
	contains(t, "the result", u.m.LastRequest().Last().Text, `hook of the user's changed files that you have seen: "a"`)
	u.restart()
	u.does("Two.", model.Edit("a", "THREE", "four"))
	u.has("a", "FOUR\nSTOP\nSTOP\n")
	if u.m.LastRequest().Contains("The user, or a program") {
		t.Error("a hook's change was put down to the user")
	}
	u.neverSays("/rewind 2", "alone")
	u.has("a", "one\n")
}

func TestAKeyInADiffStaysOutOfTheJournal(t *testing.T) {
	const key = "sk-made-up-0123456789abcdefghijklmnopqrstuvwxyz"
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Env: []string{"SLUICE_API_KEY=" + key}, Files: map[string]string{"a": "one\n" + key, "b": key}})
	u.does("One.", model.Edit("a", "one", "two"), model.Bash("rm b"))
	if strings.Contains(u.journalText(), key[10:]) {
		t.Error("the key is in the journal")
	}
	u.says("/undo")
	u.has("a", "one\n"+key, "b", key)
	must(t, os.RemoveAll(filepath.Join(u.e.Store().Dir, ".contents")))
	u.says("/redo", "no longer stored")
	u.has("a", "one\n"+key, "b", key)
}

func TestAMissOfStoredContentsNamesTheCap(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull})
	u.does("One.", model.Bash("seq 100000 > big"))
	must(t, os.RemoveAll(filepath.Join(u.e.Store().Dir, ".contents")))
	u.says("/diff", "`big`", "max_storage")
	answer, err := why.Find(u.e.Store(), u.e.Path("big"), 5)
	must(t, err)
	contains(t, "the doubts of why", strings.Join(answer.Doubts, "\n"), "max_storage")
	u.says("/undo", "Left `big` alone", "max_storage")
}

func TestASandboxedCommandCannotReadStoredContents(t *testing.T) {
	m, e := startSandboxed(t)
	s := e.NewSession()
	resultOfCall(m, s, model.Bash("seq 100000 > big"))
	stored, _ := filepath.Glob(filepath.Join(e.Store().Dir, ".contents", "*", "*"))
	equal(t, "the count of stored contents", len(stored), 1)
	// In a script, so that it is the sandbox that refuses, and not the rules.
	e.Write("copy.sh", fmt.Sprintf("cat big > control; cat '%s' > copy", stored[0]))
	resultOfCall(m, s, model.Bash("sh copy.sh"))
	equal(t, "the size of the control", len(e.Read("control")), len(e.Read("big")))
	equal(t, "the size of the copy", len(e.Read("copy")), 0)
}

func TestUndoSaysFirstThatHeadHasMoved(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git")
	}
	const commit = "git -c user.name=n -c user.email=e commit -q --allow-empty -m "
	u := newUndoable(t, editor.Config{Mode: event.ModeFull})
	u.does("One.", model.Bash("git init -q; "+commit+"one"))
	u.does("Two.", model.Write("a", "x"), model.Bash("git add a; "+commit+"two"))
	u.says("/undo", "Nothing was changed yet", "`HEAD` has moved")
	u.has("a", "x")
	u.says("/undo", "Took back 1 turn")
	u.has("a", "-")
	u.says("/redo", "Restored")
}

func TestUndoFollowsAProjectThatWasCopied(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"a": "old\n"}})
	outside, copied := filepath.Join(u.e.Root, "outside"), filepath.Join(u.e.Root, "copy")
	u.does("One.", model.Edit("a", "old", "new"), model.Write(outside, "x"))
	must(t, os.CopyFS(copied, os.DirFS(u.e.Workspace)))
	u.e = u.e.Restart()
	u.s = u.e.Load(u.s.ID, editor.Params{"cwd": copied})
	u.says("/diff", "`a`: +1 -1")
	u.says("/undo", "outside` alone")
	u.has("a", "new\n", filepath.Join(copied, "a"), "old\n", outside, "x")
}

func TestAnUndoThatWasKilledIsReportedAndCanBeFinished(t *testing.T) {
	u := newUndoable(t, editor.Config{Binary: true, Offers: editor.Offers{FS: true, Notices: true}, Files: map[string]string{"a": "old\n", "b": "old\n"}})
	u.does("One.", model.Edit("a", "old", "new"), model.Edit("b", "old", "new"))
	saving, killed := make(chan bool), make(chan bool)
	u.e.OnSave(func(_, content string) string {
		saving <- true
		<-killed
		return content
	})
	u.s.Prompt("/undo")
	<-saving
	u.e.Signal(os.Kill)
	close(killed)
	u.restart()
	u.s.Wait("the notice", func(v editor.View) bool { return strings.Contains(fmt.Sprint(v.Notices), "/undo was cut short") })
	u.says("/undo", "Took back 1 turn")
	u.has("a", "old\n", "b", "old\n")
	u.remembers()
}

func TestParallelSubagentsChangesAreNumberedInTheirOrder(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"f": "a\nb\nc\nd\n"}})
	steps := map[string][]model.Step{}
	for name := range strings.SplitSeq("abcd", "") {
		steps["One."], steps[name] = append(steps["One."], delegate(name)), []model.Step{model.Edit("f", name, "X")}
	}
	agents(u.m, steps)
	u.s.Run("One.")
	var orders []int64
	for _, e := range u.s.Events() {
		if result, _ := e.Payload.(event.ToolResult); result.Changes != nil {
			orders = append(orders, result.Record.Order)
		}
	}
	equal(t, "the orders on the stream", orders, []int64{1, 2, 3, 4})
	u.says("/undo", "Restored")
	u.has("f", "a\nb\nc\nd\n")
}

func TestTwoProcessesLoseNoEdit(t *testing.T) {
	t.Parallel()
	const edits = 40
	place, lines := editor.NewPlace(t), ""
	for i := range 2 * edits {
		lines += fmt.Sprintf("<%d>\n", i)
	}
	place.Write("f", lines)
	var working sync.WaitGroup
	var sessions []*editor.Session
	for process := range 2 {
		m := model.New(t, model.Chat)
		for i := range edits {
			m.Reply(model.Call("read", "file_path", "f", "limit", 1), model.Edit("f", fmt.Sprintf("<%d>", 2*i+process), "done"))
		}
		m.Reply(model.Text("Done."))
		sessions = append(sessions, editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Mode: event.ModeFull}).NewSession())
	}
	for _, s := range sessions {
		working.Go(func() { s.Prompt("Go.").Wait() })
	}
	working.Wait()
	made := 0
	for _, s := range sessions {
		for _, result := range editor.Payloads[event.ToolResult](s.Journal()) {
			made += len(result.Changes)
		}
	}
	equal(t, "the edits in the file", strings.Count(place.Read("f"), "done"), made)
}

func TestThousandsOfChangesMakeNoLongLine(t *testing.T) {
	u := newUndoable(t, editor.Config{Mode: event.ModeFull, Files: map[string]string{"large": strings.Repeat("\x01\n", 1<<20)}})
	folder := strings.Repeat(strings.Repeat("n", 200)+"/", 4)
	u.does("One.", model.Bash("rm large; mkdir -p "+folder+"; cd "+folder+"; seq 2500 | xargs touch"))
	u.says("/undo", "more restored or removed")
	u.has(folder[:200], "-")
	equal(t, "the size of the large file", len(u.e.Read("large")), 2<<20)
	for line := range strings.Lines(u.journalText()) {
		if len(line) > 2<<20 {
			t.Errorf("a record has %d bytes", len(line))
		}
	}
}

// BenchmarkTwoPlaceEdits changes the first and the last line of a 1 MB file 300 times. It reports what
// is then stored, and on Linux the peak of resident memory in a process that loads the session and undoes all of it.
func BenchmarkTwoPlaceEdits(b *testing.B) {
	const edits = 300
	body := strings.Repeat(strings.Repeat("x", 49)+"\n", 20_000)
	for name, change := range map[string]func(int) model.Step{
		"edit": func(i int) model.Step {
			return model.Call("edit", "file_path", "f", "old_string", fmt.Sprint("v", i), "new_string", fmt.Sprint("v", i+1), "replace_all", true)
		},
		"command": func(i int) model.Step { return model.Bash(fmt.Sprintf("sed s/v%d/v%d/ f > g; mv g f", i, i+1)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m := model.New(b, model.Chat)
				m.Unchecked()
				e := editor.Start(b, editor.Config{Model: m, Mode: event.ModeFull, Binary: true, Unchecked: true, Files: map[string]string{"f": "v0\n" + body + "v0\n"}})
				s := e.NewSession()
				for i := range edits {
					m.Reply(change(i))
					m.Reply(model.Text("Done."))
					s.Run("Go.")
				}
				e = e.Restart()
				if e.Load(s.ID).Run(fmt.Sprint("/rewind ", edits)); !strings.HasPrefix(e.Read("f"), "v0\n") {
					b.Fatal("the edits were not undone")
				}
				var stored int64
				_ = filepath.Walk(e.Data, func(_ string, info fs.FileInfo, err error) error {
					stored += info.Size()
					return err
				})
				b.ReportMetric(float64(stored)/1e6, "stored-MB")
				b.ReportMetric(highWaterMiB(e.PID()), "peak-RSS-MiB")
			}
		})
	}
}
