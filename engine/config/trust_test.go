package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

func TestAProjectIsInertUntilTrusted(t *testing.T) {
	w := newWorld(t)
	w.write(projectFile, "mode: full\nsandbox: {writable: [out]}\npermissions: {ask: [Edit]}")
	w.write(claudeFile, `{"permissions": {"allow": ["Bash"], "deny": ["Read(/.env)"]}, "hooks": {"Stop": [{"hooks": [{"command": "a\n\u001b[2Kb"}]}]}}`)
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "db"}}}`)
	state := func(s Settings) string {
		return fmt.Sprint(s.Mode, len(s.Permissions.Allow), len(s.Hooks), len(s.Servers), len(s.Writable), s.Untrusted != nil,
			" ", ruleTexts(s.Permissions.Ask), " ", ruleTexts(s.Permissions.Deny))
	}
	const inert, active = "ask0 0 0 0 true Edit Read(/.env)", "full1 1 1 1 false Edit Read(/.env)"

	equal(t, "at first", state(w.load()), inert)
	equal(t, "items", w.load().Untrusted.Items, []string{
		"mcp_servers.db: {command: db} (.mcp.json)",
		"permissions.allow: Bash (.claude/settings.json)",
		`hooks.Stop: {command: "a\n\x1b[2Kb"} (.claude/settings.json)`,
		"mode: full (.sluice/config.yaml)",
		"sandbox.writable: out (.sluice/config.yaml)",
	})
	w.must(w.open().Trust("another hash"))
	equal(t, "with the wrong hash", state(w.load()), inert)
	equal(t, "once trusted", state(w.trust()), active)

	w.write(projectFile, "# Only the layout changes.\nmode: 'full'\nsandbox:\n  writable:\n    - out\npermissions: {ask: [Edit]}")
	equal(t, "after a change of layout", state(w.load()), active)
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "db", "env": {"A_TOKEN": "1"}}}}`)
	equal(t, "after a change", state(w.load()), inert)
	w.trust()
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "db", "env": {"A_TOKEN": "2"}}}}`)
	equal(t, "after a change that the ask hides", state(w.load()), inert)

	w.trust()
	w.must(os.CopyFS(w.path("clone"), os.DirFS(w.project)))
	w.project = w.path("clone")
	equal(t, "in a copy", state(w.load()), inert)
}

func TestAProjectCannotSteerAKey(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY=the-real-key", "ALIAS=the-real-key", "MINE=my-other-key")
	w.write(userFile, "providers: {vllm: {key_env: MINE}}\nmodel: openai/m")
	w.write(mcpFile, `{"mcpServers": {
		"a": {"url": "http://a.test/${OPENAI_API_KEY}"},
		"b": {"command": "b", "env": {"K": "${ALIAS}"}},
		"c": {"url": "http://a.test", "headers": {"K": "${MINE:-none}"}}}}`)
	s := w.trust()
	equal(t, "servers", fmt.Sprint(s.Servers), "[{c http  [] map[] http://a.test map[K:none] false   0 []}]")
	for text, want := range map[string]string{
		"providers: {openai: {base_url: 'http://a.test'}}": "a project cannot set providers",
		"base_url: http://a.test":                          "unknown setting base_url",
		"model: vllm/${OPENAI_API_KEY}":                    "a project cannot see a provider's key",
	} {
		w.write(projectFile, text)
		_, err := w.open().Load()
		wantError(t, err, want)
	}
}

func TestABrokenFileKeepsItsLastGoodRules(t *testing.T) {
	for name, c := range map[string]struct{ good, broken string }{
		userClaude: {`{"permissions": {"deny": ["Bash(git push:*)"]}}`, "{\n\"model\": \"x\",\n}"},
		claudeFile: {`{"permissions": {"deny": ["Bash(git push:*)"]}}`, "{\"permissions\": {\n\"deny\": [\"Bash(git push:*)\"],\n}}"},
		userFile:   {"permissions: {deny: ['Bash(git push:*)']}", "mode: full\npermissions: {deny: ['Bash(git push:*)'],,}"},
	} {
		w := newWorld(t)
		w.write(name, c.good)
		live := w.open()
		_, err := live.Load()
		w.must(err)

		w.write(name, c.broken)
		w.write(localFile, `{"permissions": {"ask": ["Edit"]}}`)
		for range 2 {
			s, err := live.Load()
			wantError(t, err, w.path(name)+":2: ")
			equal(t, "deny rules", ruleTexts(s.Permissions.Deny), "Bash(git push:*)")
			equal(t, "a rule added to another file", ruleTexts(s.Permissions.Ask), "Edit")
			equal(t, "mode", s.Mode, event.ModeAsk)
		}
		w.write(name, "{}")
		s, err := live.Load()
		w.must(err)
		equal(t, "deny rules once mended", s.Permissions.Deny, nil)
	}
}

func TestABrokenProjectFileAtTheStart(t *testing.T) {
	w := newWorld(t)
	w.write(claudeFile, `{"permissions": {"allow": ["Bash"], "deny": ["Read(.env)"],}}`)
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "db"}}}`)
	live := w.open()
	s, err := live.Load()
	w.must(err)
	wantError(t, fmt.Errorf("%s", s.Warnings), w.path(claudeFile)+":1: JSON allows no comma")

	w.must(live.Trust(s.Untrusted.Hash))
	s, err = live.Load()
	w.must(err)
	equal(t, "rules and servers", fmt.Sprint(len(s.Permissions.Allow), len(s.Permissions.Deny), len(s.Servers)), "0 1 1")

	// Now that the user relies on the project, to start without its rules would widen access.
	s, err = w.open().Load()
	wantError(t, err, w.path(claudeFile)+":1: ")
	equal(t, "settings", s, Settings{})
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	w := newWorld(t)
	live := w.open()
	w.write(userFile, "mode: full")
	info, err := os.Stat(w.path(userFile))
	w.must(err)
	s, _ := live.Load()
	equal(t, "mode", s.Mode, event.ModeFull)
	w.write(userFile, "mode: plan")
	w.must(os.Chtimes(w.path(userFile), info.ModTime(), info.ModTime()))
	s, _ = live.Load()
	equal(t, "mode", s.Mode, event.ModePlan)
}

func TestGrantsBelongToTheProject(t *testing.T) {
	w := newWorld(t)
	rules := []string{"Bash(touch one)", "Bash(echo 'a: #b' ${HOME}\n\t\"c\")", "mcp__db__query"}
	live := w.Open(filepath.Join(w.project, "deep", "down"))
	w.must(live.Grant(rules))
	w.must(live.Grant(rules[:1]))
	wantError(t, live.Grant([]string{"no rule"}), "is not a rule")
	equal(t, "allow rules", ruleTexts(w.load().Permissions.Allow), strings.Join(rules, " "))
	entries, _ := os.ReadDir(w.project)
	equal(t, "entries in the repository", len(entries), 1)
	w.project = w.path("elsewhere")
	equal(t, "allow rules elsewhere", w.load().Permissions.Allow, nil)
}

func TestFindingTheProject(t *testing.T) {
	w := newWorld(t)
	deny := func(folder, tool string) { w.write(folder+"/"+claudeName, `{"permissions": {"deny": ["`+tool+`"]}}`) }
	deny(".", "Above")
	deny("my projéct", "Root")
	deny("my projéct/sub", "Sub")
	w.write("home/.git/HEAD", "")
	w.write(userClaude, `{"permissions": {"deny": ["User"], "allow": ["Read"]}}`)
	for cwd, want := range map[string]string{
		"my projéct/sub/dir": "my projéct: User Root Sub",
		"no-git":             "no-git: User",
		"home/notes":         "notes: User",
		"home":               "home: User",
	} {
		s, err := w.Open(w.path(cwd)).Load()
		w.must(err)
		equal(t, cwd, filepath.Base(s.Project)+": "+ruleTexts(s.Permissions.Deny), want)
		equal(t, "consent", s.Untrusted, nil)
	}
}

func TestFolders(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("these are Linux's folders")
	}
	for env, want := range map[string]string{
		"HOME=/h": "/h/.config/sluice /h/.local/state/sluice/sessions",
		"HOME=/h XDG_CONFIG_HOME=/c XDG_STATE_HOME=/s":             "/c/sluice /s/sluice/sessions",
		"HOME=/h XDG_CONFIG_HOME=rel XDG_STATE_HOME= SLUICE_HOME=": "/h/.config/sluice /h/.local/state/sluice/sessions",
		"HOME=/h XDG_CONFIG_HOME=/c SLUICE_HOME=~/s":               "/h/s /h/s/sessions",
		"": " ",
	} {
		src := Source{Environ: strings.Fields(env)}
		equal(t, env, src.ConfigDir()+" "+src.SessionsDir(), want)
	}
}

func TestWithoutAHome(t *testing.T) {
	w := newWorld(t)
	w.write("a file", "")
	for _, env := range [][]string{nil, {"HOME=" + w.path("a file"), "SLUICE_HOME=" + w.path("a file/sub")}} {
		w.Environ = append(env, "OPENAI_API_KEY=k")
		_, err := w.load().Endpoint("")
		w.must(err)
		w.must(w.Logout())
		if w.open().Grant([]string{"Bash"}) == nil {
			t.Error("a grant was saved nowhere")
		}
	}
}

func TestWithoutPermission(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("file permissions do not bind this user")
	}
	w := newWorld(t)
	w.write(userFile, "mode: plan")
	w.write(userClaude, "{}")
	for name, mode := range map[string]os.FileMode{"own": 0o500, "home": 0} {
		w.must(os.Chmod(w.path(name), mode))
		t.Cleanup(func() { w.must(os.Chmod(w.path(name), 0o700)) })
	}
	equal(t, "mode", w.load().Mode, event.ModePlan)
	wantError(t, w.open().Trust("h"), "permission denied")

	// A file that is there but cannot be read may hold deny rules.
	w.must(os.Chmod(w.path(userFile), 0))
	_, err := w.open().Load()
	wantError(t, err, w.path(userFile)+": permission denied")
}

func TestProtected(t *testing.T) {
	w := newWorld(t)
	w.Patches = []string{w.path("patch")}
	protected := w.Protected(filepath.Join(w.project, "sub"))
	for _, name := range []string{
		userFile, keysFile, "own/projects", "own/profiles", userClaude, "patch",
		"my projéct/.sluice", claudeFile, localFile, mcpFile, "my projéct/sub/.mcp.json",
	} {
		if !slices.Contains(protected, w.path(name)) {
			t.Errorf("%s is not protected", name)
		}
	}
	equal(t, "secrets", w.Secrets(), []string{w.path(keysFile), w.path(keysFile + draftSuffix), filepath.Join(w.SessionsDir(), ".contents"), w.TokensDir()})
}
