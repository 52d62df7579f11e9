//go:build unix

package conformance

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// inBothJournalForms runs a test with plain journals and with compressed ones. It is given the journal's name.
func inBothJournalForms(t *testing.T, test func(t *testing.T, settings, file string)) {
	for name, file := range map[string]string{"plain": "session.v1.jsonl", "compressed": "session.v1.jsonl.zst"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, fmt.Sprintln("compress:", name == "compressed"), file)
		})
	}
}

func listedSessions(e *editor.Editor, params editor.Params) (ids []string) {
	for _, id := range e.Call("session/list", params).Get("sessions.#.sessionId").Array() {
		ids = append(ids, id.Str)
	}
	return ids
}

func TestLoadShowsWhatTheEditorSawAndResumeNothing(t *testing.T) {
	inBothJournalForms(t, func(t *testing.T, settings, file string) {
		m := model.New(t, model.Responses)
		m.Reply(model.Thought("Plan ", "first."), model.Text("On it."), model.Call("todo", "todos", []editor.Params{{"content": "Fix", "status": "in_progress"}}))
		m.Reply(model.Read("a"), model.Edit("a", "old", "new"), model.Bash("echo ran"), model.Bash("rmdir x"))
		m.Reply(model.Text("Fixed."))
		e := editor.Start(t, editor.Config{Model: m, Settings: settings + "permissions: {deny: ['Bash(rmdir:*)']}", Files: map[string]string{"a": "old\n"}})
		s := e.NewSession()
		live := s.Run("Fix\nthe café.")
		equal(t, "the plan", live.Plan, []editor.PlanEntry{{Content: "Fix", Status: "in_progress"}})
		equal(t, "the journal exists", e.Exists(filepath.Join(e.Store().Folder(s.ID), file)), true)

		e.Settings("") // a journal keeps its form
		e = e.Restart()
		loaded := e.Load(s.ID).View()
		equal(t, "the prompts", loaded.Texts(editor.User), []string{"Fix\nthe café."})
		equal(t, "the other messages", loaded.Messages[1:], live.Messages)
		equal(t, "the cards", loaded.Cards, live.Cards)
		equal(t, "the plan, the usage and the title", []any{loaded.Plan, loaded.Usage, loaded.Title}, []any{live.Plan, live.Usage, "Fix the café."})

		before := m.LastRequest()
		m.Reply(model.Text("Back."))
		resumed := e.Restart().Resume(s.ID).Run("Again.")
		equal(t, "the messages and cards after a resume", []int{len(resumed.Messages), len(resumed.Cards)}, []int{1, 0})
		extendsByteForByte(t, before, m.LastRequest())
	})
}

func TestModeModelAndEffortComeBack(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	settings := providerSettings(m.URL, model.Chat, "[fake, other]")
	e := editor.Start(t, editor.Config{Settings: settings, Binary: true})
	picked, untouched := e.NewSession(), e.NewSession()
	picked.Set("mode", "plan")
	picked.Run("One.")
	untouched.Run("Two.")
	picked.Set("model", "box/other")
	picked.Set("effort", "high")
	e.Kill()

	e.Settings(settings + "mode: full\n")
	for _, open := range []func(*editor.Editor, string, ...editor.Params) *editor.Session{(*editor.Editor).Load, (*editor.Editor).Resume} {
		e = e.Restart()
		s := open(e, picked.ID)
		equal(t, "the options", s.View().Options, map[string]string{"mode": "plan", "model": "box/other", "effort": "high"})
		s.Run("Three.")
		equal(t, "the request", m.LastRequest().Get("[model,reasoning_effort]").Raw, `["other","high"]`)
		equal(t, "the mode of a session that never picked one", open(e, untouched.ID).View().Mode, "ask")
	}
}

func TestSessionWithoutAPromptLeavesNoFile(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Model: model.New(t, model.Chat)})
	s := e.NewSession()
	s.Set("mode", "plan")
	s.Run("/status")
	e.Load(s.ID)
	e.NewSession().Send("session/close", nil).Result()
	e.Close()
	equal(t, "there is a store", e.Exists(e.Store().Dir), false)
}

func TestStoredFilesArePrivate(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Reply(model.Call("run_subagent", "description", "Count", "prompt", "Count."))
	m.Reply(model.Bash("seq 20000"))
	m.Always(model.Text("Done."))
	e := editor.Start(t, editor.Config{Model: m, Asks: editor.AllowAlways})
	e.NewSession().Run("Delegate.")
	must(t, filepath.WalkDir(e.Data, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(path)
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestListIsByFolderAndPaged(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	e := editor.Start(t, editor.Config{Model: m})
	want := map[string]bool{}
	for i := range 120 {
		id := fmt.Sprintf("stored%06d", i)
		writer := e.Store().Create(id, i%2 == 0)
		writer.Append(event.Event{SessionID: id, Seq: 1, Payload: event.Meta{Cwd: e.Workspace}})
		must(t, errors.Join(writer.Flush(), writer.Close()))
		want[id] = true
	}
	e.Write(filepath.Join(e.Store().Folder("damaged00000"), "session.v1.jsonl"), "\x00\x00 not a record")
	elsewhere := e.NewSession(editor.Params{"cwd": e.Home})
	elsewhere.Run("  A title\tfrom the prompt.")

	listed := e.Call("session/list", editor.Params{"cwd": e.Home + "/"})
	equal(t, "the other folder's", listed.Get("sessions.#.[sessionId,title]").Raw, fmt.Sprintf(`[[%q,"A title from the prompt."]]`, elsewhere.ID))
	equal(t, "it has a time", listed.Get("sessions.0.updatedAt").Time().IsZero(), false)
	equal(t, "the model's requests", len(m.Requests()), 1)

	first := editor.Params{"cwd": e.Workspace}
	second := editor.Params{"cwd": e.Workspace, "cursor": e.Call("session/list", first).Get("nextCursor").Str}
	ids, got := slices.Concat(listedSessions(e, first), listedSessions(e, second)), map[string]bool{}
	for _, id := range ids {
		got[id] = true
	}
	equal(t, "the two pages", []any{len(ids), got}, []any{len(want), want})
	equal(t, "there is a third", e.Call("session/list", second).Get("nextCursor").Exists(), false)
	equal(t, "a wrong cursor", e.Send("session/list", editor.Params{"cursor": "?"}).Error().Code, -32602)
}

func TestCloseKeepsASessionAndDeleteDoesNot(t *testing.T) {
	for method, kept := range map[string]bool{"session/close": true, "session/delete": false} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Text("Half"), m.Gate())
			e := editor.Start(t, editor.Config{Model: m})
			s := e.NewSession()
			turn := s.Prompt("Speak.")
			s.WaitText("Half")
			s.Send(method, nil).Result()
			turn.Ends("cancelled")

			equal(t, "a prompt afterwards", s.Prompt("More.").Error().Code, -32002)
			equal(t, "it is listed, and has a folder", []bool{len(listedSessions(e, editor.Params{})) == 1, e.Exists(e.Store().Folder(s.ID))}, []bool{kept, kept})
			other := editor.Start(t, editor.Config{Model: m, Place: e.Place})
			equal(t, "another window loads it", other.Send("session/load", other.OpenParams(s.ID)).Wait().Err == nil, kept)
		})
	}
}

func TestSecondWindowIsRefusedUntilTheFirstDies(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	first := editor.Start(t, editor.Config{Model: m, Binary: true})
	s := first.NewSession()
	resultOfCall(m, s, model.Call("bash", "command", "sleep 3", "background", true)) // a child must not keep the lock

	// Each waits some seconds for the lock, so each has a window of its own and they wait together.
	var second *editor.Editor
	requests := map[string]*editor.Pending{}
	for _, method := range []string{"session/load", "session/resume", "session/delete"} {
		second = editor.Start(t, editor.Config{Model: m, Place: first.Place})
		requests[method] = second.Send(method, second.OpenParams(s.ID))
	}
	contains(t, "run", first.Sluice(m.Environ(), "", "run", "--resume", s.ID, "Me too.").Stderr, "another process")
	for method, request := range requests {
		contains(t, method, request.Error().Message, "another process")
	}
	contains(t, "sessions delete", first.Sluice(nil, "", "sessions", "delete", s.ID).Stderr, "another process")
	contains(t, "sessions show", first.Sluice(nil, "", "sessions", "show", s.ID).Stdout, "Done.")

	first.Kill()
	m.Reply(model.Text("Mine now."))
	equal(t, "the answer", second.Load(s.ID).Run("Hello?").Answer(), "Mine now.")
}

func TestRefusedLoadLeavesTheOpenSessionAlone(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Hello."))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	s.Run("One.")
	e.Settings("mode: [")
	contains(t, "the error", e.Send("session/resume", e.OpenParams(s.ID)).Error().Message, "config.yaml")
	s.Run("Two.")
}

func TestCallIsStoredBeforeItsToolStarts(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	contains(t, "the journal as the command saw it", resultOfCall(m, s, model.Bash(`grep -F tool.call "$SLUICE_HOME"/sessions/*/*.jsonl`)), `"tool.call"`, "grep -F")
	lacks(t, "the journal", allStoredBytes(t, e.Place), `"model.streaming"`, `"tool.updated"`)
}

func TestNoToolRunsWhileTheJournalCannotBeWritten(t *testing.T) {
	// Each obstacle returns its own remedy.
	for name, obstruct := range map[string]func(*testing.T, *editor.Editor, *model.Server, *editor.Session) func(){
		"a file in the store's place": func(t *testing.T, e *editor.Editor, _ *model.Server, _ *editor.Session) func() {
			e.Write(e.Store().Dir, "")
			return func() { must(t, os.Remove(e.Store().Dir)) }
		},
		"no room in mid-record": func(t *testing.T, e *editor.Editor, m *model.Server, s *editor.Session) func() {
			if _, err := exec.LookPath("prlimit"); err != nil {
				t.Skip("this needs prlimit, from util-linux")
			}
			limit := func(size any) {
				must(t, exec.Command("prlimit", fmt.Sprint("--pid=", e.PID()), fmt.Sprintf("--fsize=%v:", size)).Run())
			}
			resultOfCall(m, s, model.Read("."))
			journals, _ := filepath.Glob(filepath.Join(e.Store().Folder(s.ID), "session.*"))
			limit(len(e.Read(journals[0])) + 30)
			return func() { limit("unlimited") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothJournalForms(t, func(t *testing.T, settings, _ string) {
				m := model.New(t, model.Chat)
				e := editor.Start(t, editor.Config{Model: m, Binary: true, Mode: event.ModeFull, Settings: settings, Offers: editor.Offers{Notices: true}})
				s := e.NewSession()
				mend := obstruct(t, e, m, s)
				m.Reply(model.Bash("touch early"))
				m.ReplyTo("Not run", model.Text("I cannot."))
				contains(t, "the error", s.Prompt("While it is broken.").Error().Message, "could not be saved")

				mend()
				resultOfCall(m, s, model.Bash("touch late"))
				equal(t, "which ran", []bool{e.Exists("early"), e.Exists("late")}, []bool{false, true})
				view := e.Restart().Load(s.ID).View()
				equal(t, "the turn that waited was saved", view.Says("I cannot."), true)
				equal(t, "the notices of damage", view.Notices, nil)
			})
		})
	}
}

func TestTornRecordCostsANoticeAndNoTurn(t *testing.T) {
	inBothJournalForms(t, func(t *testing.T, settings, file string) {
		m := model.New(t, model.Chat)
		m.Always(model.Text("Hello."))
		e := editor.Start(t, editor.Config{Model: m, Settings: settings, Offers: editor.Offers{Notices: true}})
		s := e.NewSession()
		s.Run("One.")
		e.Close()
		path := filepath.Join(e.Store().Folder(s.ID), file)
		e.Write(path, e.Read(path)+e.Read(path)[:40])

		e = e.Restart()
		equal(t, "the list", listedSessions(e, editor.Params{}), []string{s.ID})
		s = e.Load(s.ID)
		s.Run("Two.")
		contains(t, "the notices", noticesShown(s), "torn")
		equal(t, "the prompts", e.Restart().Load(s.ID).View().Texts(editor.User), []string{"One.", "Two."})
	})
}

func TestJournalsOfLaterReleases(t *testing.T) {
	const record = `{"sessionId":"x","seq":900,"turnId":"","type":"from.the.future","time":1,"payload":{}%s}` + "\n"
	for name, c := range map[string]struct{ file, more, refusal string }{
		"an unknown event":   {"session.v1.jsonl", fmt.Sprintf(record, ""), "from.the.future"},
		"an ignorable event": {"session.v1.jsonl", fmt.Sprintf(record, `,"ignorable":true`), ""},
		"a newer generation": {"session.v99.jsonl", "", "upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Always(model.Text("Hello."))
			e := editor.Start(t, editor.Config{Model: m, BrokenJournal: true})
			s := e.NewSession()
			s.Run("One.")
			e = e.Restart()
			path := filepath.Join(e.Store().Folder(s.ID), c.file)
			content := e.Read(filepath.Join(filepath.Dir(path), "session.v1.jsonl")) + c.more
			e.Write(path, content)

			if c.refusal == "" {
				e.Load(s.ID).Run("Two.")
				return
			}
			contains(t, "the error", strings.ToLower(e.Send("session/load", e.OpenParams(s.ID)).Error().Message), c.refusal)
			equal(t, "the journal is as it was", e.Read(path) == content, true)
		})
	}
}

func TestFixturesLoadAndCanBePrompted(t *testing.T) {
	const fixtures = "../engine/journal/testdata"
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.AllowRewrites() // their earlier requests went elsewhere
		m.Always(model.Text("Hello."))
		e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Terminal: true, Subagents: true, Compaction: true}})
		must(t, os.CopyFS(e.Store().Dir, os.DirFS(fixtures)))
		ids := listedSessions(e, editor.Params{})
		contains(t, "the list", fmt.Sprint(ids), "v1plain00000", "v1zstd000000")
		for _, id := range ids {
			s := e.Load(id)
			prompts := s.View().Texts(editor.User)
			if len(prompts) == 0 {
				t.Fatalf("%s shows no prompt", id)
			}
			equal(t, "the answer in "+id, s.Run("Where were we?").Answer(), "Hello.")
			equal(t, "the model has the last prompt of "+id, m.LastRequest().Contains(strings.TrimSuffix(prompts[len(prompts)-1], "[image]")), true)
		}
	})
}

func TestTerminalAndEditorShareTheirSessions(t *testing.T) {
	inBothJournalForms(t, func(t *testing.T, settings, file string) {
		m := model.New(t, model.Chat)
		m.Reply(model.Text("First line.\nTea costs three."))
		m.Always(model.Text("Noted."))
		e := editor.Start(t, editor.Config{Model: m, Settings: settings})
		older, newer := e.NewSession(), e.NewSession()
		older.Set("mode", "plan")
		older.Run("The menu?")
		anHourAgo := time.Now().Add(-time.Hour) // a file's time is too coarse to order turns this quick
		must(t, os.Chtimes(filepath.Join(e.Store().Folder(older.ID), file), anHourAgo, anHourAgo))
		newer.Run("The weather?")
		e.NewSession(editor.Params{"cwd": e.Home}).Run("In another folder.")
		e = e.Restart()
		sluice := func(args ...string) string {
			t.Helper()
			outcome := e.Sluice(m.Environ(), "", args...)
			equal(t, fmt.Sprint("the status of ", args, outcome.Stderr), outcome.Status, 0)
			return outcome.Stdout
		}

		sluice("run", "--continue", "And tomorrow?")
		equal(t, "what --continue goes on with", m.LastRequest().Texts(model.User), []string{"The weather?", "And tomorrow?"})
		m.Reply(model.Write("menu", "tea"))
		sluice("run", "--resume", older.ID, "--mode", "edit", "Write it down.")
		equal(t, "the flag outranks the stored mode", e.Exists("menu"), true)

		contains(t, "list", sluice("sessions", "list"), older.ID, "The menu?", newer.ID, "In another folder.")
		found := sluice("sessions", "search", "COSTS", "tea")
		contains(t, "search", found, older.ID, "Tea costs three.")
		lacks(t, "search", found, newer.ID)
		contains(t, "show", sluice("sessions", "show", older.ID), "The menu?", "Write it down.")
		contains(t, "export", sluice("sessions", "export", older.ID), "# The menu?", "+tea")
		equal(t, "the records exported", strings.Count(sluice("sessions", "export", older.ID, "--format", "jsonl"), "\n"), len(older.Journal()))
		sluice("sessions", "delete", newer.ID)

		equal(t, "what the editor lists", listedSessions(e, editor.Params{"cwd": e.Workspace}), []string{older.ID})
		equal(t, "what the editor loads", e.Load(older.ID).View().Texts(editor.User), []string{"The menu?", "Write it down."})
	})
}

// Falling back to the default would send a conversation with a local model to another provider.
func TestModelThatNoSettingListsComesBack(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	m.Always(model.Text("Hello."))
	place.Settings(providerSettings(m.URL, model.Chat, "[fake]"))
	place.Sluice(nil, "", "run", "--model", "box/unlisted", "One.")
	place.Sluice(nil, "", "run", "--continue", "Two.")
	equal(t, "the models", []string{m.Request(0).Model, m.Request(1).Model}, []string{"unlisted", "unlisted"})
}
