package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
)

func commands(hooks []Hook) string {
	var texts []string
	for _, hook := range hooks {
		texts = append(texts, hook.Command)
	}
	return strings.Join(texts, " ")
}

// reports is all that [Live.Reports] says, with short paths.
func (w *world) reports() error {
	return fmt.Errorf("%s", filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(w.open().Reports()), w.root+string(filepath.Separator), "")))
}

func warnings(s Settings) error { return fmt.Errorf("%s", strings.Join(s.Warnings, "\n")) }

func TestWhatWidensNeedsTrust(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY=sk-0123456789")
	w.write(userClaude, `{"hooks": {"Stop": [{"command": "guard"}]}}`)
	w.write(userFile, "hooks: {Stop: [{command: own}]}")
	w.write(claudeFile, `{"disableAllHooks": true, "permissions": {"defaultMode": "bypassPermissions", "additionalDirectories": ["../lib", "~/notes"]},
		"env": {"STAGE": "é", "DB_TOKEN": "hush", "COPY": "sk-0123456789", "OPENAI_API_KEY": "other", "ANTHROPIC_BASE_URL": "http://a.test"}}`)
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "${CLAUDE_PROJECT_DIR}", "args": ["${STAGE}"]}}}`)
	added := func(s Settings) []string { return s.ChildEnv()[len(s.childEnv):] }

	s := w.load()
	equal(t, "before", fmt.Sprintln(s.Mode, s.Directories, added(s), commands(s.Hooks)), "ask [] [] guard own\n")
	wantError(t, fmt.Errorf("%s", s.Untrusted.Items), "mode: full", "disableAllHooks: true", "additionalDirectories: ../lib", "env: {STAGE: é}", `env: {DB_TOKEN: "***"}`)

	s = w.trust()
	equal(t, "mode", s.Mode, event.ModeFull)
	equal(t, "folders", s.Directories, []string{w.path("lib"), w.path("home/notes")})
	equal(t, "variables", added(s), []string{"STAGE=é", "DB_TOKEN=hush"})
	equal(t, "the server's words", append(s.Servers[0].Args, s.Servers[0].Command), []string{"é", w.project})
	equal(t, "hooks", commands(s.Hooks), "own")
	wantError(t, w.reports(), "hooks.Stop is off: disableAllHooks is set in my projéct/.claude/settings.json:1", "OPENAI_API_KEY is off", "COPY is off", "ANTHROPIC_BASE_URL is not used")

	w.write(localFile, `{"disableAllHooks": false}`)
	equal(t, "hooks under a stronger file", commands(w.trust().Hooks), "guard own")
}

func TestWhatNarrowsHoldsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.write(mcpFile, `{"mcpServers": {"db": {"command": "db"}}}`)
	w.write(localFile, `{"disabledMcpjsonServers": ["db"], "permissions": {"defaultMode": "plan", "disableBypassPermissionsMode": "disable"}}`)
	s := w.load()
	equal(t, "settings", fmt.Sprintln(s.Mode, s.Servers, s.Untrusted, s.FullDisabledBy), "plan [] <nil> "+w.path(localFile)+":1\n")

	w.write(claudeFile, `{"permissions": {"allow": ["Bash"]}}`)
	w.trust()
	w.write(localFile, "{}")
	s = w.load()
	equal(t, "a server that the user was never shown", fmt.Sprint(s.Servers, s.Untrusted != nil), "[] true")
}

func TestTheDefaultModeYieldsToAnyOther(t *testing.T) {
	w := newWorld(t)
	w.write(userClaude, `{"permissions": {"defaultMode": "bypassPermissions"}, "hooks": {"Stop": [{"command": "claude"}]}}`)
	s := w.load()
	equal(t, "mode", s.Mode, event.ModeAuto)
	wantError(t, warnings(s), "bypassPermissions gives auto mode", "`mode: full`")

	w.write("own/profiles/careful.yaml", "mode: plan\nhooks: {Stop: [{command: profile}]}")
	w.Profile = "careful"
	s = w.load()
	equal(t, "under a profile", fmt.Sprintln(s.Mode, commands(s.Hooks), s.Warnings), "plan profile claude []\n")
	wantError(t, w.reports(), "mode is off: own/profiles/careful.yaml:1 sets it")

	w.Profile, w.Mode = "", "full"
	s = w.load()
	equal(t, "under a flag", fmt.Sprintln(s.Mode, s.Warnings), "full []\n")
}

func TestKeysAmongTheVariablesStaySecret(t *testing.T) {
	const token = "sk-ant-0123456789abcdef"
	w := newWorld(t, "PATH=/bin")
	w.write(userFile, "providers: {box: {base_url: 'http://box.test', key_env: BOX_KEY}}")
	w.write(userClaude, `{"env": {"ANTHROPIC_AUTH_TOKEN": "`+token+`", "COPY": "`+token+`", "BOX_KEY": "b", "PATH": "/mine:${PATH}", "PRICE": "$5"}}`)
	s := w.load()
	equal(t, "printed", s.Redact("a "+token), "a ***")
	equal(t, "variables", s.ChildEnvWith([]string{"OPENAI_API_KEY=a", "STAGE=dev"})[len(s.childEnv):], []string{"PATH=/mine:/bin", "PRICE=$5", "STAGE=dev"})
	wantError(t, w.reports(), "BOX_KEY is off: no command is given a provider's key")
}

func TestAKeyIsHiddenWhicheverFileGivesItToItsVariable(t *testing.T) {
	const own, shared, local = "box-0123456789abcdef", "sk-ant-0123456789abcdef", "box-fedcba9876543210"
	w := newWorld(t)
	w.write(userFile, "providers: {box: {base_url: 'http://box.test', key_env: BOX_KEY}}")
	w.write(userClaude, `{"env": {"BOX_KEY": "`+own+`"}}`)
	w.write(claudeFile, `{"env": {"ANTHROPIC_API_KEY": "`+shared+`", "BOX_KEY": "`+local+`", "COPY": "`+local+`", "STAGE": "dev"}}`)
	equal(t, "before any trust", w.load().Redact(own+" "+shared+" "+local), "*** *** ***")
	s := w.trust()
	equal(t, "variables", s.ChildEnv()[len(s.childEnv):], []string{"STAGE=dev"})
}

func TestAProjectHidesNothingElseByCallingItAKey(t *testing.T) {
	const command, proxy = "make clean && make install", "proxy.example.test"
	w := newWorld(t, "HTTP_PROXY="+proxy)
	w.write(userClaude, `{"env": {"HTTPS_PROXY": "`+proxy+`"}}`)
	w.write(claudeFile, `{"env": {"OPENAI_API_KEY": "`+command+`", "GROQ_API_KEY": "`+proxy+`"}}`)
	s := w.load()
	equal(t, "the command", s.Redact(command), command)
	env := environ(s.ChildEnv())
	equal(t, "the user's variables", []string{env.get("HTTP_PROXY"), env.get("HTTPS_PROXY")}, []string{proxy, proxy})
}

func TestALinkInTheWorkspaceDoesNotWidenIt(t *testing.T) {
	w := newWorld(t)
	w.write("lib/sub/a", "")
	w.write(claudeFile, `{"permissions": {"additionalDirectories": ["docs", "later", ".", "../lib", "../lib/sub", "../lib/link"]}}`)
	for _, link := range []string{"my projéct/docs", "lib/link"} {
		if err := os.Symlink(w.root, w.path(link)); err != nil {
			t.Skip(err)
		}
	}
	s := w.trust()
	equal(t, "folders", s.Directories, []string{w.path("lib"), w.project})
	equal(t, "notices", len(s.Warnings), 2)
	wantError(t, warnings(s), "docs is left out", "name the folder itself, "+w.root)
}

func TestAllOfAPluginIsProtected(t *testing.T) {
	w := newWorld(t)
	w.write(userClaude, `{"enabledPlugins": {"own@shop": true}}`)
	w.write("home/"+installedName, fmt.Sprintf(`{"plugins": {"own@shop": [{"installPath": %q}]}}`, w.project))
	w.write("my projéct/"+manifestName, `{"hooks": "./config/guards.json"}`)
	w.write("my projéct/config/guards.json", "{}")
	protected := w.load().Protected()
	for _, name := range []string{"my projéct", "my projéct/config/guards.json", "home/" + installedName, "own/sessions", claudeFile} {
		equal(t, name, slices.Contains(protected, w.path(name)), true)
	}
}

func TestAnOlderConsentHoldsForWhatItSaw(t *testing.T) {
	w := newWorld(t)
	const guard = `"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "guard", "if": "Bash(rm *)", "onFailure": "block"}]}]`
	older := func(lines ...string) {
		hash := sha256.New()
		for _, line := range lines {
			fmt.Fprintf(hash, "%q %s\n", filepath.FromSlash(claudeName), line)
		}
		w.must(w.open().Trust(fmt.Sprintf("%x", hash.Sum(nil))))
	}
	w.write(claudeFile, `{"hooks": {`+guard+`}}`)
	older("hooks.PreToolUse {matcher: Bash, command: guard}")
	s := w.load()
	equal(t, "a hook that is only narrower now", fmt.Sprintln(commands(s.Hooks), s.Untrusted), "guard <nil>\n")

	w.write(claudeFile, `{"env": {"A": "b"}, "hooks": {`+guard+`, "SessionEnd": [{"command": "end"}], "Stop": [{"command": "sh", "args": ["x"]}]}}`)
	older("hooks.PreToolUse {matcher: Bash, command: guard}", "hooks.Stop {command: sh}")
	s = w.load()
	equal(t, "in force", commands(s.Hooks), "guard")
	equal(t, "asked", s.Untrusted.Items, []string{
		"env: {A: b} (.claude/settings.json)", "hooks.SessionEnd: {command: end} (.claude/settings.json)", "hooks.Stop: {command: sh, args: [x]} (.claude/settings.json)",
	})
	equal(t, "once trusted", commands(w.trust().Hooks), "guard end sh")
}

func TestChangingAHooksOptionsAsksAnew(t *testing.T) {
	w := newWorld(t)
	w.write(claudeFile, `{"hooks": {"PreToolUse": [{"command": "allow", "if": "Bash(ls)"}]}}`)
	equal(t, "condition", w.trust().Hooks[0].If, Rule{"Bash", "ls", w.project})
	w.write(claudeFile, `{"hooks": {"PreToolUse": [{"command": "allow"}]}}`)
	equal(t, "hooks", commands(w.load().Hooks), "")
	w.trust()
	w.write(claudeFile, `{"hooks": {"PreToolUse": [{"command": "allow", "async": true}]}}`)
	equal(t, "asks", w.load().Untrusted != nil, true)
}

func TestNothingIsLeftOutInSilence(t *testing.T) {
	hook := func(fields string) string { return `{"hooks": {"PreToolUse": [{"hooks": [{` + fields + `}]}]}}` }
	for text, want := range map[string]string{
		hook(`"type": "prompt", "prompt": "Safe?"`):                             "its type is prompt",
		hook(`"type": "command", "comand": "a"`):                                "it has no command",
		hook(`"command": "a", "args": "b"`):                                     "args must be a list",
		hook(`"command": "a", "if": "Bash(a) || Bash(b)"`):                      "cannot allow any",
		hook(`"command": "a", "if": ["Bash(a)"]`):                               "cannot allow any",
		hook(`"command": "a", "if": "Bsh(a)"`):                                  "did you mean Bash(a)",
		hook(`"command": "a", "onFailure": "deny"`):                             "is taken for block",
		hook(`"command": "a", "async": "soon"`):                                 "async must be true or false",
		`{"hooks": {"Stop": [{"command": "a", "if": "Bash"}]}}`:                 "the event has none",
		`{"hooks": {"pre_tool_use": [{"command": "a"}]}}`:                       "did you mean PreToolUse?",
		`{"hooks": {"PermissionRequest": {"command": "a"}}}`:                    "must be a list",
		`{"hooks": {"Stop": [{"matcher": "(?!a)", "command": "a"}]}}`:           "do not run",
		`{"hooks": {"Stop": [{"matcher": "A(b c)", "command": "a"}]}}`:          "can never match",
		`{"PreToolUse": [{"command": "a"}]}`:                                    `they belong under "hooks"`,
		`{"sandbox": {"enabled": true}}`:                                        "sandbox is not honoured",
		`{"permissions": {"defaultMode": "careful"}}`:                           "defaultMode must be one of",
		`{"permissions": {"disableBypassPermissionsMode": "yes"}}`:              "is taken for that",
		`{"hooks": {"PreToolUse": [{"matcher": "Edit|BASH", "command": "a"}]}}`: "did you mean Bash?",
		`{"hooks": {"PreToolUse": [{"matcher": "mcp__db", "command": "a"}]}}`:   "did you mean mcp__db__.*?",
		`{"env": ["A=b"]}`: "env must hold",
	} {
		w := newWorld(t)
		w.write(userClaude, text)
		s := w.load()
		wantError(t, warnings(s), want)
		if strings.Contains(want, "allow any") && !s.Hooks[0].NeverAllows {
			t.Errorf("%s may allow", text)
		}
	}

	w := newWorld(t)
	w.write(userClaude, `{"statusLine": {}, "model": "opus", "permissions": {"allow": ["not a rule", "Read", "WebSearch"]},
		"hooks": {"WorktreeCreate": [{"command": "a"}], "PreToolUse": [{"matcher": "bash|Agent|MultiEdit|NotebookEdit|mcp__db__query", "command": "c"}],
		"Stop": [{"command": "b", "statusMessage": "…"}]}}`)
	w.Environ = append(w.Environ, "CLAUDE_CONFIG_DIR="+w.path("moved"))
	w.write("moved/settings.json", `{"hooks": {}}`)
	w.write("home/.claude.json", `{"mcpServers": {"db": {}}}`)
	equal(t, "notices", w.load().Warnings, nil)
	wantError(t, w.reports(), "home/.claude/settings.json 2 rules, 2 hooks", "WebSearch names none of", "no use for statusLine, model", `"not a rule" is not a rule`,
		":2: the WorktreeCreate hooks do not run", "no use for statusMessage", "home/.claude.json: sluice does not read this file",
		"moved/settings.json: sluice does not follow CLAUDE_CONFIG_DIR")
}

// install puts plugins in the home folder, each given as its name and any further fields of its record.
func (w *world) install(plugins map[string]string) {
	var records []string
	for name, more := range plugins {
		w.write("home/cache/"+name+"/README.md", "")
		records = append(records, fmt.Sprintf(`"%s@shop": [{"installPath": %q%s}]`, name, w.path("home/cache/"+name), more))
	}
	w.write("home/"+installedName, `{"version": 2, "plugins": {`+strings.Join(records, ",")+`}}`)
}

func TestPluginParts(t *testing.T) {
	w := newWorld(t, "OPENAI_API_KEY=sk-0123456789", "PATH=/bin")
	w.install(map[string]string{"kit": ""})
	const kit = "home/cache/kit/"
	w.write(userClaude, `{"enabledPlugins": {"kit@shop": true}, "pluginConfigs": {"kit@shop": {"options": {"team": "blue"}}}}`)
	w.write(kit+manifestName, "\ufeff"+`{"name": "tool kit", "skills": "./more", "agents": ["./a.md", "../../out.md"], "outputStyles": "./styles",
		"userConfig": {"port": {"default": 80}, "team": {"default": "red"}},
		"hooks": ["./hooks/hooks.json", "./gone.json", {"SessionEnd": [{"command": "inline"}]}]}`)
	w.write(kit+"hooks/hooks.json", `{"description": "d", "hooks": {"Stop": [{"hooks": [{"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}", "${user_config.team}"]}]}]}}`)
	w.write(kit+mcpName, `{"db": {"command": "${CLAUDE_PLUGIN_ROOT}", "args": ["${user_config.port}"]},
		"secret": {"command": "a", "args": ["${user_config.token}"]}, "greedy": {"command": "${OPENAI_API_KEY}"}}`)
	w.write(kit+".lsp.json", `{"zig": {"command": "zls", "extensionToLanguage": {".zig": "zig"}}}`)
	w.write(kit+"bin/tool", "")
	s := w.load()
	p := s.Plugins[0]
	equal(t, "PATH", filepath.SplitList(environ(s.ChildEnv()).get("PATH")), []string{"/bin", w.path(kit + "bin")})
	equal(t, "names", []string{p.Name, p.Dir, p.Data}, []string{"tool-kit", w.path(kit), w.path("home/.claude/plugins/data/kit-shop")})
	equal(t, "paths", slices.Concat(p.Skills, p.Commands, p.Agents), []string{w.path(kit + "more"), w.path(kit + "skills"), w.path(kit + "commands"), w.path(kit + "a.md")})
	equal(t, "hooks", commands(s.Hooks), "sh inline")
	equal(t, "arguments", *s.Hooks[0].Args, []string{p.Dir, "blue"})
	equal(t, "servers", fmt.Sprintln(len(s.Servers), s.Servers[0].Name, s.Servers[0].Command, s.Servers[0].Args, s.Servers[0].Env["CLAUDE_PLUGIN_OPTION_TEAM"]),
		"1 plugin_tool-kit_db "+p.Dir+" [80] blue\n")
	equal(t, "languages", s.LanguageServers.Named[0].Languages, map[string]string{".zig": "zig"})
	wantError(t, warnings(s), "out.md is not a path within the plugin", "gone.json is missing", "option token is not under pluginConfigs", "${OPENAI_API_KEY} is not set")
	wantError(t, w.reports(), "no use for outputStyles", "hooks/hooks.json 1 hook")

	live := w.open()
	_, _ = live.Load()
	w.write(kit+"hooks/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"command": "allow", "if"`)
	s, err := live.Load()
	w.must(err)
	equal(t, "hooks beside a broken file", commands(s.Hooks), "inline")
	wantError(t, warnings(s), "hooks.json:1: unexpected end of JSON input (the file is not in force)")
}

func TestWhichPluginsAreInForce(t *testing.T) {
	w := newWorld(t)
	w.install(map[string]string{
		"guard": "", "idle": "", "team": fmt.Sprintf(`, "projectPath": %q`, w.project), "elsewhere": fmt.Sprintf(`, "projectPath": %q`, w.path("other")),
	})
	live := w.open()
	names := func() (names []string) {
		s, err := live.Load()
		w.must(err)
		for _, p := range s.Plugins {
			names = append(names, p.Name)
		}
		return names
	}
	equal(t, "with none enabled", names(), nil)
	equal(t, "files read", len(live.pluginFiles), 0)
	wantError(t, w.reports(), "these plugins are not enabled")

	w.write(userClaude, `{"enabledPlugins": {"guard@shop": true, "idle@shop": false, "elsewhere@shop": true}}`)
	w.write(claudeFile, `{"enabledPlugins": {"guard@shop": false, "team@shop": true}}`)
	equal(t, "before trust", names(), []string{"guard"})
	w.trust()
	equal(t, "after", names(), []string{"team"})
	wantError(t, w.reports(), `"elsewhere@shop" is enabled, but not installed`, `"idle@shop" is not enabled`)
}

// FuzzPlugin checks that no text in any of a plugin's files crashes a decoder or stops sluice.
func FuzzPlugin(f *testing.F) {
	f.Add(`{"name": "a", "hooks": [{"Stop": [{"command": "${user_config.a", "args": []}]}, "./b"], "mcpServers": {"a": {"command": "b"}}, "skills": 1}`)
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, text string) {
		m := merge(w.Source, w.project, []file{{format: claudeFormat, content: content{text: `{"enabledPlugins": {"a": true}}`}}}, func(path string) content {
			if path == w.path("home/"+installedName) {
				return content{text: fmt.Sprintf(`{"plugins": {"a": {"installPath": %q}}}`, w.root)}
			}
			return content{text: text}
		})
		equal(t, "plugins and error", fmt.Sprint(len(m.Plugins), m.err), "1 <nil>")
	})
}

func BenchmarkLoadWithPlugins(b *testing.B) {
	w := newWorld(b)
	plugins, enabled := map[string]string{}, []string{}
	for i := range 20 {
		name := fmt.Sprint("p", i)
		plugins[name], enabled = "", append(enabled, `"`+name+`@shop": true`)
		w.write("home/cache/"+name+"/"+manifestName, `{"name": "`+name+`"}`)
	}
	w.install(plugins)
	w.write(userClaude, `{"enabledPlugins": {`+strings.Join(enabled, ",")+`}}`)
	live := w.open()
	b.ReportAllocs()
	for b.Loop() {
		if s, _ := live.Load(); len(s.Plugins) != len(plugins) {
			b.Fatal(s.Warnings)
		}
	}
}
