package config

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine/config/internal/tree"
)

func rulesFile(list string, rules ...string) string {
	text, _ := json.Marshal(map[string]map[string][]string{"permissions": {list: rules}})
	return string(text)
}

func TestMistypedRulesAreMendedAndNamed(t *testing.T) {
	w := newWorld(t)
	for typed, meant := range map[string]string{
		"Read( .env )": "Read(.env)", `Read(".env")`: "Read(.env)", "Read(.env:*)": "Read(.env)", "Read($HOME/.ssh)": "Read(~/.ssh)",
		"Read(.env, .env.local)": "Read(.env) and Read(.env.local)", `Edit(conf\keys)`: "Edit(conf/keys)", `Edit(C:\a\**)`: "Edit(//c/a/**)",
		"Bash(git push: *)": "Bash(git push:*)", "Bash(git  push:*)": "Bash(git push:*)", "Bash('rm:*')": "Bash(rm:*)",
		"Bash(rm:*, mv:*)": "Bash(rm:*) and Bash(mv:*)", "WebFetch(https://a.example/x)": "WebFetch(domain:a.example)",
		"WebFetch(domain:*.a.example:8080)": "WebFetch(domain:*.a.example)",
	} {
		w.write(userFile, rulesFile("deny", typed))
		s := w.load()
		equal(t, typed, ruleTexts(s.Permissions.Deny), typed+" "+strings.ReplaceAll(meant, " and ", " "))
		if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "config.yaml:1: "+typed+" can never match; write "+meant) {
			t.Errorf("%s: warnings %q", typed, s.Warnings)
		}
		w.write(userFile, rulesFile("allow", typed))
		s = w.load()
		equal(t, "a guess grants nothing", ruleTexts(s.Permissions.Allow), typed)
		equal(t, "warnings", len(s.Warnings), 1)
	}
}

func TestMistypedToolsAreNamed(t *testing.T) {
	w := newWorld(t)
	for typed, want := range map[string]string{
		"Raed(.env)": "mean Read(.env)", "Shell(rm:*)": "mean Bash(rm:*)", "web_fetch": "mean WebFetch", "mcp:db": "mean mcp__db?",
		"mcp__db__query(drop *)": "write mcp__db__query", "Delete(a)": "none of sluice's tools",
	} {
		w.write(userFile, rulesFile("deny", typed))
		if s := w.load(); len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], want) {
			t.Errorf("%s: warnings %q, want %q", typed, s.Warnings, want)
		}
	}
}

func TestSoundRulesDrawNoWarning(t *testing.T) {
	w := newWorld(t)
	w.write(claudeFile, rulesFile("deny", "Read(./.env)", "Read(Smith, John/**)", "Read(*.{a,b})", `Read(a\*)`, "Edit(/src/**)", "Read(//etc/hosts)",
		"Bash( ls )", "Bash(echo 'a  b':*)", "Bash(a  b)", `Bash("a" "b")`, "Bash(git push :*)", "Bash", "bash(*)", "WebFetch(go.dev)", "WebFetch(domain:::1)",
		"WebFetch(domain:*.go.dev)", "WebSearch", "NotebookEdit", "mcp__db__list_*", "mcp__db(*)", "Skill(a, b)", "deploy", "ask_user"))
	equal(t, "warnings", w.load().Warnings, nil)
}

func TestRulesUnderAWrongNameStillRestrict(t *testing.T) {
	w := newWorld(t)
	for _, text := range []string{
		`{"permissions": {"Deny": ["Read(.env)", "no rule", {}], "Allow": ["Bash"]}}`,
		`{"Permissions": {"deny": ["Read(.env)"], "allow": ["Bash"]}}`,
		`{"deny": ["Read(.env)"], "allow": ["Bash"]}`,
	} {
		w.write(userClaude, text)
		s := w.load()
		equal(t, text, ruleTexts(s.Permissions.Deny)+"|"+ruleTexts(s.Permissions.Allow), "Read(.env)|")
		equal(t, "warnings", len(s.Warnings), 2)
	}
}

func FuzzRespelling(f *testing.F) {
	for _, seed := range []string{"Read( 'a', b.c )", "Bash(a  b: *)", "WebFetch(domain:[::1]:80)", "Raed", "mcp.a.b(c)", `Edit(c:\)`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := parseRule(text)
		if err != nil {
			return
		}
		d := decoder{file: &file{base: "/a/b"}}
		mended := d.respelt(new(tree.Node), rule, true)
		if len(mended) > 0 && len(d.warnings) != 1 {
			t.Errorf("%q became %v, with warnings %q", text, mended, d.warnings)
		}
		for _, r := range mended {
			if r.Tool != rule.Tool || r.Pattern == "" {
				t.Errorf("%q became %q", text, r)
			}
		}
	})
}

func TestAHalfSavedFileIsNotTakenForTheWhole(t *testing.T) {
	const start, rest = "permissions:\n  deny:\n", "    - Read(.env)\n"
	w := newWorld(t)
	w.write(userFile, start+rest)
	f := file{path: w.path(userFile)}
	f.content = f.read()
	// Times are set ahead, so that a slow machine does not outlast the wait.
	halfSaved := func(path string) bool {
		w.must(os.Chtimes(path, time.Time{}, time.Now().Add(settleTime*9/10)))
		return f.mayBeHalfSaved(f.read(), settleTime)
	}
	equal(t, "unchanged", halfSaved(f.path), false)
	w.write(userFile, start)
	equal(t, "cut short", halfSaved(f.path), true)
	w.must(os.Remove(f.path))
	equal(t, "removed", halfSaved(w.path("own")), true)
	w.write(userFile, "")
	equal(t, "emptied", halfSaved(f.path), true)

	w.write(userFile, "")
	equal(t, "emptied, with its old time still", f.mayBeHalfSaved(f.read(), 0), true)
	equal(t, "empty for long", f.mayBeHalfSaved(f.read(), settleTime), false)
}

func TestASessionThatOpensDuringASaveWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.write(userFile, "")
		w.must(os.Chtimes(w.path(userFile), time.Time{}, time.Now()))
		loaded := make(chan Settings, 1)
		go func() {
			s, _ := w.open().Load()
			loaded <- s
		}()
		synctest.Wait()
		w.write(userFile, rulesFile("deny", "Read(.env)"))
		equal(t, "deny rules", ruleTexts((<-loaded).Permissions.Deny), "Read(.env)")
	})
}

func TestWorktreesShareAnswers(t *testing.T) {
	w := newWorld(t)
	entry := "my projéct/.git/worktrees/linked"
	w.write(entry+"/gitdir", w.path("linked/.git")+"\n")
	w.write("linked/.git", "gitdir: ../"+entry+"\n")
	w.write("impostor/.git", "gitdir: "+w.path(entry)+"\n")
	linked := w.Open(w.path("linked"))
	w.must(os.MkdirAll(w.path("own/projects"), 0o700))
	w.must(os.WriteFile(w.memoryPath(w.path("linked")), []byte("allow: [Bash(old)]"), 0o600)) // as 0.1.0 kept it
	w.must(linked.Grant([]string{"Bash(a)", "Bash(b)"}))
	allowed := func(folder string) string {
		s, err := w.Open(w.path(folder)).Load()
		w.must(err)
		return ruleTexts(s.Permissions.Allow)
	}
	equal(t, "the main worktree", allowed("my projéct"), "Bash(a) Bash(b)")
	equal(t, "the linked one", allowed("linked"), "Bash(a) Bash(b) Bash(old)")
	equal(t, "one that the repository does not know", allowed("impostor"), "")
	w.must(linked.Forget([]string{"Bash(a)", "Bash(old)"}))
	equal(t, "after taking two back", allowed("linked"), "Bash(b)")
}
