package conformance

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

func announcedCommands(s *editor.Session) []string {
	return s.Wait("the commands", func(v editor.View) bool { return v.Commands != nil }).Commands
}

func TestBuiltInCommands(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Fine."), model.Usage(4000, 3000, 10))
	e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{".claude/commands/own.md": "Do my thing.", ".claude/commands/undo.md": "Shadowed."}})
	s := e.NewSession(editor.Params{"mcpServers": []editor.Params{{"name": "broken", "command": e.Path("missing"), "args": []string{}, "env": []string{}}}})
	names := []string{"compact", "undo", "redo", "rewind", "diff", "review", "fork", "status", "permissions", "init", "help", "own"}
	equal(t, "the commands", announcedCommands(s), names)
	contains(t, "/help", s.Run("/help").Answer(), append(names, "Do my thing.", "`/rewind <how many>`")...)
	contains(t, "/status before a prompt", s.Run("/status").Answer(), "`fake`", "ask", "of 200000 tokens")
	equal(t, "threads before a prompt", e.Call("session/list", editor.Params{}).Get("sessions.#").Int(), 0)

	s.Run("/usr/bin is a folder")
	equal(t, "the prompts", m.Request(0).Texts(model.User), []string{"/usr/bin is a folder"})
	contains(t, "/status", s.Run(" /status\n").Answer(), "About 4010 of", "tool definitions", "cache hit rate 75%", "`broken`")
	s.Run("/init Be brief.")
	contains(t, "/init's prompt", m.Request(1).Last().Text, "AGENTS.md", "Be brief.")
	equal(t, "the replay", e.Restart().Load(s.ID).View().Texts(editor.User), []string{"/help", "/status", "/usr/bin is a folder", " /status\n", "/init Be brief."})
}

func TestMarkdownCommandRunsItsShellWithLeave(t *testing.T) {
	for answer, output := range map[editor.Answer]string{editor.Allow: "[a; touch b]", editor.Deny: "the user denied"} {
		t.Run(string(answer), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Text("Fine."))
			e := editor.Start(t, editor.Config{Model: m, Asks: answer})
			s := e.NewSession()
			e.Write(".claude/commands/git/say.md", "Mind $1.\n!`touch ran; printf '[%s]' $0`")
			view := s.Run(`/git:say "a; touch b" tests`, editor.Params{"type": "resource_link", "uri": "file:///p/linked.go", "name": "linked.go"})

			equal(t, "the request's items", len(m.Request(0).Items), 1)
			contains(t, "the prompt", m.Request(0).Last().Text, "Mind tests.", output, "/p/linked.go")
			equal(t, "asks, and what ran", []any{len(e.Asks()), e.Exists("ran"), e.Exists("b")}, []any{1, answer == editor.Allow, false})
			equal(t, "whether the new command was announced", slices.Contains(view.Commands, "git:say"), true)
			contains(t, "the replayed prompt", e.Restart().Load(s.ID).View().Texts(editor.User)[0], `/git:say "a; touch b" tests`)
		})
	}
}

func inUTF16(text string) string {
	encoded := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestTheUsersOwnFilesWorkAsTheyWereSaved(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"no final newline": strings.TrimSpace,
		"CRLF and a BOM":   func(text string) string { return "\uFEFF" + crlf(text) },
		"UTF-16":           func(text string) string { return inUTF16(crlf(text)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Call("skill", "name", "mend"))
			m.Reply(model.Read("web/ui/a"), model.Read("web/ui/b"))
			m.Reply(model.Read("web/ui/a"))
			m.Always(model.Text("Done."))
			e := editor.Start(t, editor.Config{Model: m, Offers: editor.Offers{Notices: true}, Settings: save("mode: edit\n"), Files: map[string]string{
				"AGENTS.md": save("Root café\nrule.\n"), "web/CLAUDE.md": save("Web café\nrule.\n"), "web/ui/a": "a", "web/ui/b": "b",
				".claude/commands/pr.md":           save("---\nargument-hint: [title] [body]\n---\nOpen café\n$ARGUMENTS\n"),
				".claude/skills/mend/SKILL.md":     save("---\nname: mend\ndescription: Use when: tests fail\n---\nMend café\nsteps.\n"),
				".claude/skills/hopeless/SKILL.md": "\x00\x01\x02",
			}})
			s := e.NewSession()
			view := s.Run("/pr now")

			e.WaitLine(`"hint":"[title] [body]"`)
			equal(t, "the mode", view.Mode, "edit")
			equal(t, "notices", len(view.Notices), 1)
			contains(t, "the notice", view.Notices[0].Description, "hopeless")
			equal(t, "the prompt", strings.TrimSpace(m.Request(0).Last().Text), "Open café\nnow")
			contains(t, "the system prompt", m.Request(0).System, "Root café\nrule.", "Use when: tests fail")
			lacks(t, "the system prompt", m.Request(0).System, "Mend café", "Web café")
			contains(t, "the skill", m.Request(1).Last().Text, "Mend café\nsteps.")
			contains(t, "what follows the reads", m.Request(2).Last().Text, "Web café\nrule.")
			equal(t, "how often it is told", strings.Count(string(m.Request(3).Body), "Web caf"), 1)
		})
	}
}

func TestNestedInstructionsAreToldOnceWhileInContext(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Responses)
	smallModel(m, model.Window, saysDone)
	s := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Files: map[string]string{"web/AGENTS.md": "WEB-RULE", "web/a": "a"}}).NewSession()
	m.Reply(model.Read("web/a"), model.Cut()) // the retry touches the folder again
	m.Reply(model.Error(http.StatusServiceUnavailable, "busy"))
	for _, forget := range []string{"/undo", "/compact", "/help"} {
		m.Reply(model.Read("web/a"))
		s.Run("Read.")
		equal(t, "how often it is told before "+forget, strings.Count(string(m.LastRequest().Body), "WEB-RULE"), 1)
		s.Run(forget)
	}
}

func TestChangedInstructionsAreToldAtTheTail(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Fine."))
	e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"AGENTS.md": "OLD-RULE"}})
	s := e.NewSession()
	s.Run("One.")
	e.Write("AGENTS.md", "NEW-RULE")
	s.Run("Two.")
	equal(t, "the system prompt", m.Request(1).System, m.Request(0).System)
	contains(t, "the tail", m.Request(1).Last().Text, "NEW-RULE")
}

func TestFirstRequestIsSmall(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		m.Reply(model.Text("Hi."))
		editor.Start(t, editor.Config{Model: m}).NewSession().Run("Hello.")
		request := m.Request(0)
		equal(t, "the tools", slices.Sorted(slices.Values(request.Tools)), strings.Fields("apply_patch ask_user bash edit exit_plan fetch glob grep job read run_subagent skill todo write"))
		if len(request.Body) > 9011 { // 8.8 KiB
			t.Errorf("the first request has %d bytes", len(request.Body))
		}
	})
}
