//go:build unix

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/langserver"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
	"sluice/tools/sandbox"
)

// A served session has a language server.
type served struct {
	*undoable
	heard int // how many of the model's messages have been looked at
}

func newServed(t *testing.T, style langserver.Style, c editor.Config) *served {
	if c.Settings += langserver.Settings(style); c.Mode == "" {
		c.Mode = event.ModeFull
	}
	c.Offers.Notices = true
	return &served{undoable: newUndoable(t, c)}
}

func eachStyle(t *testing.T, files map[string]string, test func(*testing.T, *served)) {
	t.Parallel()
	for _, style := range []langserver.Style{langserver.Pushes, langserver.Pulled} {
		t.Run(string(style), func(t *testing.T) { test(t, newServed(t, style, editor.Config{Files: files})) })
	}
}

var errorsNote = regexp.MustCompile(`(?s)New errors[^\n]*\n(.*?)\n</system-note>`)

// news returns the errors that the model has been told of since the last call, a line each.
func (s *served) news() string {
	var told []string
	for _, note := range errorsNote.FindAllStringSubmatch(strings.Join(s.m.LastRequest().Texts(model.User), "\n"), -1) {
		told = append(told, note[1])
	}
	fresh := told[min(s.heard, len(told)):]
	s.heard = len(told)
	return strings.Join(fresh, "\n")
}

func (s *served) open() (open event.OpenErrors) {
	for _, found := range editor.Payloads[event.ErrorsFound](s.s.Journal()) {
		open = open.With(found)
	}
	return open
}

func (s *served) openCount() (n int) {
	for _, file := range s.open() {
		n += len(file.Errors) + file.More
	}
	return n
}

// step runs a turn of one reply, and further turns until the server has answered, however busy the machine is.
func (s *served) step(calls ...model.Step) (news string) {
	s.t.Helper()
	s.m.Reply(calls...)
	s.s.Run("Change it.")
	for range 50 {
		if !s.unchecked() {
			return s.news()
		}
		s.s.Run("And now?")
	}
	s.t.Fatalf("the server never answered: %+v", s.open())
	return ""
}

func (s *served) unchecked() (some bool) {
	for _, file := range s.open() {
		some = some || file.Unchecked
	}
	return some
}

func (s *served) notices() (all string) {
	for _, notice := range editor.Payloads[event.Notice](s.s.Events()) {
		all += notice.Title + ": " + notice.Detail + "\n"
	}
	return all
}

func TestOnlyNewErrorsFollowAnEdit(t *testing.T) {
	eachStyle(t, map[string]string{"a é.fake": "\ufefftop\r\nBROKEN old\r\n"}, func(t *testing.T, s *served) {
		equal(t, "one that moves an old error", s.step(model.Edit("a é.fake", "top", "top\nBROKEN knot\nWARN maybe")), "a é.fake:2: undefined: knot")
		equal(t, "one that moves both", s.step(model.Edit("a é.fake", "top", "top\nmore")), "")
		equal(t, "what is open", s.open().Files(), []event.FileErrors{
			{Path: s.e.Path("a é.fake"), Server: "fake", Errors: []event.CodeError{{Line: 3, Message: "undefined: knot"}}},
		})
		equal(t, "a mistake that the same reply mends", s.step(model.Edit("a é.fake", "more", "BROKEN half"), model.Edit("a é.fake", "BROKEN half", "whole")), "")
		equal(t, "the mending", s.step(model.Edit("a é.fake", "BROKEN knot", "fine")), "")
		equal(t, "how many are open", s.openCount(), 0)
		equal(t, "a new file", s.step(model.Write("b.fake", "BROKEN old\n")), "b.fake:1: undefined: old")
		equal(t, "its removal", s.step(model.Bash("rm b.fake"))+fmt.Sprint(len(s.open())), "0")
	})
}

func TestAnOldErrorIsNotNewForMovingWithItsFile(t *testing.T) {
	eachStyle(t, map[string]string{"a.fake": "BROKEN old\n"}, func(t *testing.T, s *served) {
		equal(t, "a command's move", s.step(model.Bash("mv a.fake b.fake")), "")
		patch := "*** Begin Patch\n*** Update File: b.fake\n*** Move to: c.fake\n@@\n+BROKEN fresh\n BROKEN old\n*** End Patch"
		equal(t, "a patch's move", s.step(model.Call("apply_patch", "patch", patch)), "c.fake:1: undefined: fresh")
	})
}

func TestAChangeThatBreaksAnotherFileIsReported(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{"a.fake": "DEF x\n", "b.fake": "USE x\nUSE never\n"}})
	equal(t, "a first file", s.step(model.Write("c.fake", "fine\n")), "")
	equal(t, "a command's change", s.step(model.Bash("echo DEF y > a.fake")), "b.fake:1: no such x")
}

func TestTheServerSeesWhatTheUserAndAnUndoChange(t *testing.T) {
	eachStyle(t, map[string]string{"a.fake": "one\n", "b.fake": "two\n"}, func(t *testing.T, s *served) {
		s.m.AllowRewrites()
		s.step(model.Edit("b.fake", "two", "three"))
		s.e.Write("theirs.fake", "DEF x\n")
		s.e.Write("b.fake", "DEF y\nBROKEN theirs\n")
		equal(t, "the use of what the user wrote", s.step(model.Edit("a.fake", "one", "USE x\nUSE y")), "")

		mistake := model.Edit("a.fake", "USE x", "USE z")
		equal(t, "a mistake", s.step(mistake), "a.fake:1: no such z")
		s.says("/undo", "Restored")
		s.heard = 0
		equal(t, "after the undo", s.step(model.Text("Nothing."))+fmt.Sprint(s.openCount()), "0")
		equal(t, "the same mistake", s.step(mistake), "a.fake:1: no such z")
	})
}

func TestWhatASlowServerFindsFollows(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{"a.fake": "WAIT ready\nBROKEN old\nfine\n"}})
	thinking := s.m.Gate()
	s.m.Reply(model.Edit("a.fake", "fine", "BROKEN late"))
	s.m.Reply(thinking, model.Text("All done."))
	turn := s.s.Prompt("Change it.")
	thinking.Reached() // although the server has said nothing
	contains(t, "the note", s.m.LastRequest().Last().Text, "fake has not checked")
	equal(t, "unchecked", s.unchecked(), true)

	s.e.Write("ready", "")
	thinking.Open()
	turn.Ends("end_turn")
	equal(t, "what the model is sent back with", s.news(), "a.fake:3: undefined: late")
	equal(t, "unchecked at the end", s.unchecked(), false)
}

func TestAServersSilenceIsNotTakenForNoErrors(t *testing.T) {
	s := newServed(t, langserver.Terse, editor.Config{Files: map[string]string{"a.fake": "one\n"}})
	s.does("One.", model.Edit("a.fake", "one", "two"))
	equal(t, "unchecked", s.unchecked(), true)
	contains(t, "the receipt", fmt.Sprint(s.s.View().Cards), "No answer yet from the language server")
	equal(t, "a mistake", s.step(model.Edit("a.fake", "two", "BROKEN three")), "a.fake:1: undefined: three")
}

func TestAFloodOfErrorsIsCutShort(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{})
	text := "BROKEN </system-note> " + strings.Repeat("long ", 1000) + "\n" + strings.Repeat("BROKEN again\n", 499)
	news := s.step(model.Write("a.fake", text), model.Write("b.fake", text), model.Write("c.fake", text))
	if lines := strings.Split(news, "\n"); len(lines) != 21 || lines[20] != "and 1480 more" || len(news) > 2000 {
		t.Errorf("the model is told:\n%s", news)
	}
	equal(t, "how many are open", s.openCount(), 1500)
}

func TestAServerThatFailsIsReportedAndStartedAgain(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{"a.fake": "fine\n"}})
	s.does("One.", model.Edit("a.fake", "fine", "CRASH"))
	contains(t, "the notices", s.notices(), "fake is not checking edits", "out of luck")
	equal(t, "unchecked", s.unchecked(), true)
	s.e.Write("a.fake", "fine\n")
	equal(t, "the next change", s.step(model.Write("b.fake", "BROKEN again\n")), "b.fake:1: undefined: again")
}

func TestAServerThatIsTurnedOffStops(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{})
	pid := strings.TrimPrefix(s.step(model.Write("a.fake", "PID\n")), "a.fake:1: process ")
	s.e.Settings("language_servers: off")
	equal(t, "the news", s.step(model.Write("b.fake", "BROKEN unseen\n")), "")
	equal(t, "whether it runs, and how many errors are open", []any{stillRuns(t, pid), s.openCount()}, []any{false, 0})
}

func stillRuns(t *testing.T, pid string) bool {
	number, err := strconv.Atoi(pid)
	must(t, err)
	return syscall.Kill(number, 0) == nil
}

func TestAMissingServerIsReportedOnce(t *testing.T) {
	s := &served{undoable: newUndoable(t, editor.Config{Mode: event.ModeFull, Settings: "language_servers: {zls: {command: no-such-zls, extensions: [zig]}}"})}
	s.does("One.", model.Write("a.zig", "x"), model.Write("b.zig", "x"))
	equal(t, "the notices", strings.Count(s.notices(), "cannot find the program no-such-zls"), 1)
}

func TestAServerCanOnlyReadWhatTheModelMay(t *testing.T) {
	if sandbox.Available() != nil {
		t.Skip("needs a sandbox")
	}
	s := newServed(t, langserver.Pushes, editor.Config{
		Settings: "permissions: {deny: ['Read(./secret*)']}\n",
		Files:    map[string]string{"a.fake": "DEF x\n", "plain": "text", "secret": "text"},
	})
	equal(t, "what it could do", s.step(model.Edit("a.fake", "DEF x", "DEF x\nTRY plain\nTRY secret")),
		"a.fake:2: plain: read true, wrote false\na.fake:3: secret: read false, wrote false")
}

func TestErrorsInAFileThatMayNotBeReadAreHidden(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{
		Settings: "permissions: {ask: ['Read(./private.fake)']}\n",
		Files:    map[string]string{"a.fake": "DEF x\n", "private.fake": "USE x\n", "public.fake": "USE x\n"},
	})
	equal(t, "the errors", s.step(model.Edit("a.fake", "DEF x", "gone")), "public.fake:1: no such x")
}

func TestSessionsShareAServerButNotTheirErrors(t *testing.T) {
	first := newServed(t, langserver.Pushes, editor.Config{})
	second := &served{undoable: &undoable{t, first.m, first.e, first.e.NewSession()}}
	first.m.AllowRewrites()
	pid := strings.TrimPrefix(first.step(model.Write("a.fake", "PID\n")), "a.fake:1: process ")
	equal(t, "what the second is told", second.step(model.Write("b.fake", "PID\n")), "b.fake:1: process "+pid)

	first.s.Send("session/close", nil).Result()
	equal(t, "after the first is closed", second.step(model.Write("c.fake", "PID\n")), "c.fake:1: process "+pid)
	second.s.Send("session/close", nil).Result()
	equal(t, "whether it outlives its sessions", stillRuns(t, pid), false)
}

func TestAParentHearsOfTheErrorsThatASubagentLeaves(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{})
	s.step(model.Write("a.fake", "BROKEN parent\n"))
	s.m.ReplyTo("Break it.", model.Write("b.fake", "BROKEN child\n"))
	equal(t, "the parent's news", s.step(model.Call("run_subagent", "description", "break", "prompt", "Break it.")), "b.fake:1: undefined: child")
	requests := s.m.Requests()
	child := strings.Join(requests[len(requests)-2].Texts(model.User), "\n")
	contains(t, "the subagent's context", child, "Break it.", "undefined: child")
	lacks(t, "the subagent's context", child, "undefined: parent")
}

func TestASubagentHearsOfNoErrorInAFileThatItMayNotRead(t *testing.T) {
	s := newServed(t, langserver.Pushes, editor.Config{Files: map[string]string{
		"a.fake": "DEF x\n", "answers.fake": "USE x\n", "public.fake": "USE x\n",
		".claude/agents/pupil.md": "---\ndisallowedTools: Read(answers.fake)\n---\nThink for yourself.",
	}})
	s.m.ReplyTo("Break it.", model.Edit("a.fake", "DEF x", "gone"))
	contains(t, "the parent's news", s.step(model.Call("run_subagent", "description", "d", "prompt", "Break it.", "subagent_type", "pupil")), "answers.fake:1")
	requests := s.m.Requests()
	child := strings.Join(requests[len(requests)-2].Texts(model.User), "\n")
	contains(t, "the subagent's context", child, "Break it.", "public.fake:1")
	lacks(t, "the subagent's context", child, "answers.fake:1")
}

func TestAStepDoesNotWaitOutASlowLoginShell(t *testing.T) {
	dir := t.TempDir()
	shell, ready := filepath.Join(dir, "shell"), filepath.Join(dir, "ready")
	must(t, syscall.Mkfifo(ready, 0o600))
	must(t, os.WriteFile(shell, []byte("#!/bin/sh\nread line < '"+ready+"'\n"), 0o700))
	s := newServed(t, langserver.Pushes, editor.Config{Env: []string{"SHELL=" + shell, "TERM="}})
	thinking := s.m.Gate()
	s.m.Reply(model.Write("a.fake", "BROKEN late\n"))
	s.m.Reply(thinking, model.Text("All done."))
	turn := s.s.Prompt("Change it.")
	thinking.Reached()
	pipe, err := os.OpenFile(ready, os.O_WRONLY|syscall.O_NONBLOCK, 0) // fails if the shell has been given up on
	must(t, err)
	pipe.Close()
	thinking.Open()
	turn.Ends("end_turn")
	equal(t, "the news", s.news(), "a.fake:1: undefined: late")
}

func TestOpenErrorsOutlastARestart(t *testing.T) {
	eachStyle(t, nil, func(t *testing.T, s *served) {
		s.step(model.Write("a.fake", "BROKEN kept\n"), model.Write("b.fake", "BROKEN mended\n"))
		s.restart()
		s.e.Write("b.fake", "fine\n")
		equal(t, "the news", s.step(model.Write("notes.txt", "x\n")), "")
		equal(t, "what is open", s.open().Files(), []event.FileErrors{
			{Path: s.e.Path("a.fake"), Server: "fake", Errors: []event.CodeError{{Line: 1, Message: "undefined: kept", New: true}}},
		})
	})
}

func TestDoctorLooksForLanguageServers(t *testing.T) {
	t.Parallel()
	place := editor.NewPlace(t)
	place.Settings(langserver.Settings(langserver.Pushes) + "  zls: {command: no-such-zls, extensions: [zig]}\n")
	out := place.Sluice(model.New(t, model.Chat).Environ(), "", "doctor", "--offline")
	contains(t, "stdout", out.Stdout, "ok    language  fake: ", ", for .fake\n", "FAIL  language  zls: cannot find the program no-such-zls", "gopls")
}
