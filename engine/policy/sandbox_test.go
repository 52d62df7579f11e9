package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/fileindex"
	"sluice/tools"
)

// homeWith returns a policy for home/work, with files that are named from home.
func homeWith(t testing.TB, files map[string]string) Policy {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sandbox")
	}
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	work := filepath.Join(home, "work")
	return Policy{Mode: event.ModeAuto, Home: home, Cwd: work, Roots: []string{work}}
}

func (p Policy) fromHome(paths []string) string {
	return strings.ReplaceAll(strings.Join(slices.Compact(slices.Sorted(slices.Values(paths))), " "), p.Home+"/", "")
}

func TestTheSandboxIsGivenWhatADenyRuleCovers(t *testing.T) {
	p := homeWith(t, map[string]string{
		"work/.env": "", "work/a/b/.ENV": "", "work/a/k.pem": "", "work/keys/x/k": "", "work/app/[id]/page": "",
		"work/.git/.env": "", "other/.env": "", "other/k.pem": "",
	})
	index := new(fileindex.Index)
	defer index.Close()
	for pattern, want := range map[string]string{
		".env": "work/.env work/a/b/.ENV", "./.env": "work/.env", "./missing": "work/missing", "*.pem": "work/a/k.pem",
		"./*.pem": "", "./*/*.pem": "work/a/k.pem", "keys/**": "work/keys", "**/x/**": "work/keys/x", "keys/": "work/keys",
		"*.{pem,key}": "work/a/k.pem", "app/[id]/page": "work/app/[id]/page", "~/other/**/*.pem": "other/k.pem",
		"~/*/.env": "other/.env work/.env", "~/**/.env": "work/.env work/a/b/.ENV", "//**/*.pem": "work/a/k.pem", "": "",
	} {
		p.Rules.Deny = []config.Rule{{Tool: "Read", Pattern: pattern}, {Tool: "Edit", Pattern: "./a"}}
		rules, err := p.SandboxRules(t.Context(), true, index, nil)
		if got := p.fromHome(rules.Hidden); err != nil || got != want {
			t.Errorf("Read(%s): got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestTheSandboxHidesANameInEitherUnicodeForm(t *testing.T) {
	const one, two = "caf\u00e9", "cafe\u0301"
	for typed, stored := range map[string]string{one: two, two: one} {
		p, index := homeWith(t, map[string]string{"work/" + stored: ""}), new(fileindex.Index)
		defer index.Close()
		for _, pattern := range []string{typed, "./" + typed} {
			p.Rules.Deny = []config.Rule{{Tool: "Read", Pattern: pattern}}
			if rules, err := p.SandboxRules(t.Context(), true, index, nil); !slices.Contains(rules.Hidden, filepath.Join(p.Cwd, stored)) {
				t.Errorf("Read(%+q) hides %+q, %v", pattern, rules.Hidden, err)
			}
		}
	}
}

func TestOnlyARuleThatNamesCredentialsOpensThem(t *testing.T) {
	p := homeWith(t, map[string]string{".ssh/id": "", ".aws/credentials": "", "work/f": ""})
	for pattern, want := range map[string]string{"": ".aws .ssh", "~/**": ".aws .ssh", "//**": ".aws .ssh", "~/.aws/**": ".ssh"} {
		p.Rules.Allow = []config.Rule{{Tool: "Read", Pattern: pattern}}
		if rules, _ := p.SandboxRules(t.Context(), true, new(fileindex.Index), nil); p.fromHome(rules.Hidden) != want {
			t.Errorf("Read(%s): got %q, want %q", pattern, p.fromHome(rules.Hidden), want)
		}
	}
}

func TestAGitFileOpensOnlyARepositoryThatPointsBack(t *testing.T) {
	for back, want := range map[string]string{"../../../../work/.git": "main/.git", "../../../../other/.git": ""} {
		p := homeWith(t, map[string]string{
			"work/.git": "gitdir: ../main/.git/worktrees/w\r\n", "main/.git/HEAD": "",
			"main/.git/worktrees/w/commondir": "../..\n", "main/.git/worktrees/w/gitdir": back + "\n",
		})
		if writable, _ := gitFiles(p.Cwd, p.Home); p.fromHome(writable) != want {
			t.Errorf("%s: got %q, want %q", back, writable, want)
		}
	}
}

func TestJudgeHost(t *testing.T) {
	fetch := func(pattern string) []config.Rule { return []config.Rule{{Tool: "WebFetch", Pattern: pattern}} }
	p := Policy{Mode: event.ModeAuto, Rules: config.Permissions{
		Allow: append(fetch(""), fetch("domain:Docs.example")...), Ask: fetch("domain:ask.listed.example"), Deny: fetch("domain:no.listed.example"),
	}}
	for host, want := range map[string]tools.Ruling{
		"docs.example": tools.Allow, "a.listed.example": tools.Allow, "ask.listed.example": tools.Ask, "no.listed.example": tools.Deny,
		"new.example": tools.Unsure, "listed.example.other.example": tools.Unsure,
	} {
		if got := p.JudgeHost(host, []string{"*.listed.example"}); got.Ruling != want {
			t.Errorf("%s: got %v, want %v", host, got.Ruling, want)
		}
	}
}

func BenchmarkSandboxRulesInALargeTree(b *testing.B) {
	files := map[string]string{"work/.git/HEAD": "", "work/.env": "", ".ssh/id": ""}
	for i := range 50_000 {
		files[fmt.Sprintf("work/%d/%d/%d.js", i/500, i/10, i)] = ""
	}
	p := homeWith(b, files)
	p.Rules.Deny = []config.Rule{{Tool: "Read", Pattern: ".env*"}, {Tool: "Read", Pattern: "**/*.pem"}, {Tool: "Edit", Pattern: "*.lock"}}
	var read, edit fileindex.Index
	for _, name := range []string{"first", "later"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "first" {
					read.Close()
					edit.Close()
				}
				_, _ = p.SandboxRules(b.Context(), false, &read, &edit)
			}
		})
	}
}
