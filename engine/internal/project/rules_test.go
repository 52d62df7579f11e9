package project

import (
	"fmt"
	"strings"
	"testing"
)

func front(matter, body string) string { return "---\n" + matter + "\n---\n" + body }

func touch(p *Project, path string) (text string) {
	for _, nested := range p.Nested(path) {
		text += nested.Text
	}
	return text
}

func TestRules(t *testing.T) {
	p := load(lay(t, "repo", files{
		"home/.claude/rules/mine.md":                       "<mine>",
		"home/.claude/rules/go.md":                         front("paths:\n  - cmd/**/*.go", "<my-go>"),
		"repo/.claude/rules/team/all.md":                   front("description: x", "<all> @../../../more.md"),
		"repo/more.md":                                     "<imported>",
		"repo/.claude/rules/sql.md":                        front(`paths: ["db/**/*.{sql,ddl}", "!db/old"]`, "<sql>"),
		"repo/.claude/rules/bad.md":                        front("paths: src/[a", "<no>"),
		"repo/.claude/rules/out.md":                        "-> home/.claude/rules/go.md",
		"repo/.cursor/rules/always.mdc":                    front("globs: *.c\nalwaysApply: true", "<always>"),
		"repo/.cursor/rules/copy.mdc":                      front("globs: db/*", "<sql>"),
		"repo/.cursor/rules/ts.mdc":                        front("description:\nglobs: *.ts,my web/\nalwaysApply: false", "<ts> @gone.md"),
		"repo/.cursor/rules/asked.mdc":                     front("description: <when asked>\nglobs:", "<no>"),
		"repo/.cursor/rules/manual.mdc":                    "<no>",
		"repo/.github/instructions/all.instructions.md":    front(`applyTo: "**"`, "<copilot>"),
		"repo/.github/instructions/python.instructions.md": front(`applyTo: '**.py, /setup.cfg'`, "<py>"),
		"repo/pkg/.cursor/rules/near.mdc":                  front("globs: src/*", "<near>"),
	}))
	if got, want := marks(p.Instructions), "mine all imported always copilot when asked"; got != want || strings.Contains(p.Instructions, "---") {
		t.Errorf("at the start: %q, want %q:\n%s", got, want, p.Instructions)
	}
	for path, want := range map[string]string{
		"cmd/a/b.go": "my-go", "b.go": "", "db/a.sql": "sql", "db/x/a.ddl": "sql", "x/db/a.sql": "", "a.c": "", "../a.ts": "",
		"x/y/a.ts": "ts", "my web/a/b.css": "ts", "x/a.py": "py", "setup.cfg": "py", "x/setup.cfg": "", "pkg/src/a.ts": "ts near", "src/a": "",
	} {
		if got := marks(touch(p, path)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	if text := touch(p, "db/old/a.sql"); strings.Contains(text, "sql.md") {
		t.Errorf("an excepted folder gets %q", text)
	}
	wantProblems(t, p.Problems, `bad.md was left out: "src/[a" is not a pattern`, "out.md was left out: it leads outside")
}

func TestManyRulesAreBounded(t *testing.T) {
	tree := files{"repo/AGENTS.md": strings.Repeat("x", 20<<10) + "<end>"}
	for i := range 10 {
		tree[fmt.Sprintf("repo/.claude/rules/all%d.md", i)] = fmt.Sprint(i, strings.Repeat("a", 10<<10))
		tree[fmt.Sprintf("repo/.claude/rules/go%d.md", i)] = front("paths: '*.go'", fmt.Sprint(i, strings.Repeat("g", 10<<10)))
	}
	p := load(lay(t, "repo", tree))
	if marks(p.Instructions) != "end" || len(p.Instructions) > 2*maxInstructions || len(p.Problems) != 1 {
		t.Errorf("%d bytes, with the problems %q", len(p.Instructions), p.Problems)
	}
	if text := touch(p, "a.go"); len(text) > maxInstructions+2<<10 || !strings.Contains(text, "go9.md applies to a file") {
		t.Errorf("a touch brings %d bytes, ending %q", len(text), text[len(text)-200:])
	}
}
