package project

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/engine/config"
	"sluice/engine/internal/realpath"
)

// files maps paths to contents; "-> target" makes a link.
type files map[string]string

// lay writes files beneath a new folder that has home, config and a repository, repo.
func lay(t testing.TB, cwd string, tree files) Places {
	t.Helper()
	top := realpath.Of(t.TempDir())
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(filepath.Join(top, "repo", ".git"), 0o755))
	must(os.MkdirAll(filepath.Join(top, cwd), 0o755))
	for name, content := range tree {
		path := filepath.Join(top, name)
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); !ok {
			must(os.WriteFile(path, []byte(content), 0o644))
		} else if err := os.Symlink(filepath.Join(top, target), path); err != nil {
			t.Skip("links cannot be made:", err)
		}
	}
	return Places{Cwd: filepath.Join(top, cwd), Home: filepath.Join(top, "home"), ConfigDir: filepath.Join(top, "config")}
}

func load(places Places) *Project {
	return Load(places, func(path, text string) ([]config.Hook, []string) {
		return config.Source{}.Open(places.Cwd).MarkdownHooks(path, text)
	})
}

func open(t *testing.T, p *Project, e *Entry) *Definition {
	t.Helper()
	if e == nil {
		t.Fatalf("there is no such entry; the problems are %q", p.Problems)
	}
	d, err := p.Open(e, "s1")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// marks returns the <words> in text, in order.
func marks(text string) string {
	var found []string
	for _, rest := range strings.Split(text, "<")[1:] {
		mark, _, _ := strings.Cut(rest, ">")
		found = append(found, mark)
	}
	return strings.Join(found, " ")
}

func wantProblems(t *testing.T, got []string, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("problems: %q, want %q", got, want)
	}
	for i := range got {
		if !strings.Contains(filepath.ToSlash(got[i]), want[i]) {
			t.Errorf("problem %q lacks %q", got[i], want[i])
		}
	}
}

func TestInstructions(t *testing.T) {
	for _, c := range []struct {
		name, cwd, want string
		files           files
		problems        []string
	}{
		{name: "none", cwd: "repo"},
		{name: "global, then root to nearest", cwd: "repo/a/b", want: "global root local a b", files: files{
			"config/AGENTS.md": "<global>", "home/.claude/CLAUDE.md": "<no>", "AGENTS.md": "<above>",
			"repo/AGENTS.md": "<root>", "repo/.cursorrules": "<no>", "repo/CLAUDE.local.md": "<local>",
			"repo/a/AGENTS.md": " \n", "repo/a/.claude/CLAUDE.md": "<a>",
			"repo/a/b/AGENTS.override.md": "<b>", "repo/a/b/AGENTS.md": "<no>", "repo/a/b/c/AGENTS.md": "<below>",
		}},
		{name: "files for each agent", cwd: "repo", want: "agents claude dot", files: files{
			"repo/AGENTS.md": "<agents>", "repo/CLAUDE.md": "@AGENTS.md <claude>", "repo/.claude/CLAUDE.md": "<dot>",
		}},
		{name: "copies", cwd: "repo", want: "same", files: files{
			"repo/AGENTS.md": "<same>", "repo/CLAUDE.md": "<same>\r\n", "repo/.claude/CLAUDE.md": "-> repo/AGENTS.md",
		}},
		{name: "only another editor's", cwd: "repo", want: "copilot", files: files{"repo/.github/copilot-instructions.md": "<copilot>"}},
		{name: "no repository", cwd: "x/y", want: "y", files: files{"x/AGENTS.md": "<x>", "x/y/CLAUDE.md": "<y>"}},
		{name: "work tree", cwd: "x/y", want: "x", files: files{"x/.git": "gitdir: elsewhere", "x/AGENTS.md": "<x>"}},
		{name: "in the home folder", cwd: "home", want: "mine", files: files{"home/.claude/CLAUDE.md": "-> dots/c.md", "dots/c.md": "<mine>"}},
		{name: "imports", cwd: "repo", want: "root a b spaced", files: files{
			"repo/AGENTS.md": "<root> See @docs/a.md, (@my\\ é.md) and @AGENTS.md.\nAsk @someone or me@no.md of @types/node in @docs\n" +
				"`x @no.md` ``a ` @no.md ``\n````\n```\n@no.md\n````\n~~~\n@no.md\n~~~\n@gone.md @logo.png",
			"repo/docs/a.md": "<a> @b.md#part", "repo/docs/b.md": "<b> @a.md", "repo/my é.md": "<spaced>",
			"repo/no.md": "<no>", "repo/logo.png": "\x89PNG\x00\x00",
		}, problems: []string{"@gone.md", "not text"}},
		{name: "deep imports", cwd: "repo", want: "0 1 2 3 4", files: files{
			"repo/AGENTS.md": "<0> @1", "repo/1": "<1> @2", "repo/2": "<2> @3", "repo/3": "<3> @4", "repo/4": "<4> @5", "repo/5": "<5>",
		}, problems: []string{"4 deep"}},
		{name: "a project's imports stay inside", cwd: "repo", want: "root", files: files{
			"repo/AGENTS.md": "<root> @../secret @~/key @link @dir/key @.git/config", "secret": "<secret>", "home/key": "<key>",
			"repo/link": "-> secret", "repo/dir": "-> home", "repo/.git/config": "<token>",
		}, problems: []string{"outside the project", "outside the project", "outside the project", "outside the project", "into .git"}},
		{name: "a project's links stay inside", cwd: "repo", want: "inside", files: files{
			"repo/AGENTS.md": "-> secret", "secret": "<secret>", "repo/CLAUDE.md": "-> repo/docs/x.md", "repo/docs/x.md": "<inside>",
		}, problems: []string{"AGENTS.md was left out: it leads outside"}},
		{name: "a home in git is not the project", cwd: "home/download", want: "theirs", files: files{
			"home/.git/HEAD": "", "home/key": "<key>", "home/download/AGENTS.md": "<theirs> @../key",
		}, problems: []string{"outside the project"}},
		{name: "the user's files reach anywhere", cwd: "repo", want: "mine beside tilde", files: files{
			"home/.claude/CLAUDE.md": "-> dots/c.md", "dots/c.md": "<mine> @d.md @~/e.md", "dots/d.md": "<beside>", "home/e.md": "<tilde>",
		}},
		{name: "not a file", cwd: "repo", files: files{"repo/AGENTS.md/x": ""}, problems: []string{"not a regular file"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := load(lay(t, c.cwd, c.files))
			if got := marks(p.Instructions); got != c.want || (got == "") != (p.Instructions == "") {
				t.Errorf("got %q, want %q:\n%s", got, c.want, p.Instructions)
			}
			wantProblems(t, p.Problems, c.problems...)
		})
	}
}

func TestLimitCutsTheLongest(t *testing.T) {
	places := lay(t, "repo/a", files{"repo/AGENTS.md": "<root>" + strings.Repeat("é", 40_000), "repo/a/AGENTS.md": "<near>"})
	p := load(places)
	if n := len(p.Instructions); n > maxInstructions || n < maxInstructions-8 || !utf8.ValidString(p.Instructions) {
		t.Errorf("the instructions have %d bytes, or half a character", n)
	}
	if !strings.HasSuffix(p.Instructions, cutNote+"# Instructions from "+filepath.Join(places.Cwd, "AGENTS.md")+"\n\n<near>") {
		t.Errorf("they end %q", p.Instructions[len(p.Instructions)-200:])
	}
	wantProblems(t, p.Problems, "repo/AGENTS.md.")
}

func TestManyImports(t *testing.T) {
	tree := files{}
	for i := range maxFiles {
		tree["repo/AGENTS.md"] += fmt.Sprintf("@%d.md\n", i)
		tree[fmt.Sprintf("repo/%d.md", i)] = fmt.Sprint(i, strings.Repeat("x", 2000))
	}
	p := load(lay(t, "repo", tree))
	if len(p.Instructions) > maxInstructions {
		t.Errorf("%d bytes", len(p.Instructions))
	}
	wantProblems(t, p.Problems, "at most 64", "limited to 32 KiB")
}

func TestManyProblems(t *testing.T) {
	tree := files{}
	for i := range maxProblems + 5 {
		tree[fmt.Sprintf("config/commands/%d.md", i)] = ""
	}
	p := load(lay(t, "repo", tree))
	wantProblems(t, p.Problems[maxProblems:], "And 5 more problems")
	if all := slices.DeleteFunc(p.Reports(nil), func(r config.Report) bool { return r.Path != "" }); len(all) != maxProblems+5 {
		t.Errorf("there are %d reports", len(all))
	}
}

func TestNested(t *testing.T) {
	places := lay(t, "repo", files{
		"repo/AGENTS.md": "<root>", "repo/a/AGENTS.md": "<a> @../AGENTS.md", "repo/a/b/c/CLAUDE.md": "<c>",
		"repo/x/AGENTS.md": "-> out/AGENTS.md", "out/AGENTS.md": "<out>", "repo/away": "-> out",
	})
	p := load(places)
	for path, want := range map[string]string{"a/b/c/new.go": "a c", "a/b/f.go": "a", "a": "a", "f.go": "", "../out/f": "", "away/f": "", "x/f": ""} {
		var got strings.Builder
		for _, nested := range p.Nested(filepath.Join(places.Cwd, path)) {
			if got.WriteString(nested.Text); !strings.Contains(nested.Text, nested.Path) {
				t.Errorf("%q does not name %s", nested.Text, nested.Path)
			}
		}
		if marks(got.String()) != want {
			t.Errorf("%s: got %q, want %q", path, got.String(), want)
		}
	}
	wantProblems(t, p.Nested("x/f")[0].Problems, "outside the project")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := files{
		"repo/AGENTS.md": "Café\n```\n@no.md\n```\n@more.md\n", "repo/more.md": "More\n",
		"repo/.claude/skills/s/SKILL.md": "---\nname: s\ndescription: >\n  Café\n  time\n---\nBody\n",
		"repo/.claude/commands/c.md":     "---\nargument-hint: [a] [b]\n---\nDo $0\n",
		"repo/.claude/agents/a.md":       "---\ndescription: Café\ntools:\n  - Read\n  - Grep\n---\nLook\n",
		"repo/.cursor/rules/r.mdc":       "---\nglobs: *.go\n---\nTabs\n",
	}
	view := func(tree files) []any {
		places := lay(t, "repo", tree)
		p := load(places)
		prompt, agent := open(t, p, p.Command("c")).Expand("it", nil), open(t, p, p.Agents.Find("a"))
		return []any{
			strings.ReplaceAll(p.Instructions, places.Cwd, ""), p.Skills.String(), p.Commands, prompt, p.Problems,
			p.Agents.String(), p.Prompt(agent), agent.Terms.Limits[0].String(), len(p.Nested("x.go")),
		}
	}
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"no final newline": strings.TrimSpace,
		"blank first line": func(s string) string { return "\n" + s },
		"UTF-16": func(s string) string {
			var out []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				out = append(out, byte(unit), byte(unit>>8))
			}
			return string(out)
		},
	} {
		saved := files{}
		for path, text := range clean {
			saved[path] = save(text)
		}
		if got, want := view(saved), view(clean); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestAStrayByteMattersOnlyInAValue(t *testing.T) {
	p := load(lay(t, "repo", files{
		"repo/AGENTS.md":                 "Order a caf\xe9.",
		"repo/.claude/commands/prose.md": "---\ndescription: caf\xe9\nuser-invocable: true # \xe9\n---\nA caf\xe9 and !`ls`",
		"repo/.claude/agents/a.md":       "---\ndisallowedTools:\n  - Write\n  - Bash\xa0\n---\nBody",
		"repo/.claude/commands/shell.md": "Look:\n!`ls caf\xe9`",
		"repo/.claude/skills/s/SKILL.md": "---\ndescription: d\ndisable-model-invocation:\xa0true\n---\nBody",
	}))
	if !strings.HasSuffix(p.Instructions, "Order a caf\ufffd.") || len(p.Commands) != 1 || p.Commands[0].Description != "caf\ufffd" {
		t.Errorf("got %q and %q", p.Instructions, p.Commands)
	}
	wantProblems(t, p.Problems, "SKILL.md was left out: line 3", "shell.md was left out: line 2", "a.md was left out: line 4")
}

func FuzzImports(f *testing.F) {
	f.Add("@a.md `@b` \n```\n@c\n```\n(@d\\ e).")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range imports(text) {
			if name == "" || strings.Contains(name, "\n") {
				t.Errorf("imports %q", name)
			}
		}
		if fence := strings.Repeat("~", len(text)+3); imports(fence+"\n"+text+"\n"+fence) != nil {
			t.Error("imports from within code")
		}
	})
}
