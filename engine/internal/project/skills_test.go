package project

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/engine/event"
	"sluice/tools"
)

func skill(front string) string { return "---\n" + front + "\n---\nSee ${CLAUDE_SKILL_DIR}: !`date`" }

func TestSkillsAndCommands(t *testing.T) {
	p := Load(lay(t, "repo/sub", files{
		"repo/sub/.agents/skills/test/SKILL.md": skill("name: test\ndescription: Use when: tests fail"),
		"repo/.claude/skills/test/SKILL.md":     skill("description: farther"),
		"home/.claude/skills/test/SKILL.md":     skill("description: the user's"),
		"home/.agents/skills/linked":            "-> dots/linked",
		"dots/linked/SKILL.md":                  skill("description: linked"),
		"config/skills/ship/SKILL.md":           skill("description: manual\ndisable-model-invocation: true # careful"),
		"repo/.sluice/skills/lore/SKILL.md":     skill("name: Old Lore\ndescription: quiet\nuser-invocable: false"),
		"repo/.claude/skills/bare/SKILL.md":     skill("name: bare"),
		"repo/.claude/skills/out":               "-> dots/linked",
		"repo/.claude/skills/README.md":         "not a skill",

		"repo/.claude/commands/test.md":        "loses to the skill",
		"repo/.claude/commands/issue.md":       "---\nargument-hint: [title] [body]\nmodel: other\n---\n# File an issue\nNow.",
		"home/.claude/commands/issue.md":       "loses to the project",
		"home/.claude/commands/git/my sync.MD": "Sync",
		"home/.claude/commands/git/loop":       "-> home/.claude/commands",
		"repo/.claude/commands/._issue.md":     "\x00\x05\x16\x07",
		"repo/.claude/commands/empty.md":       "",
		"repo/.claude/commands/huge.md":        strings.Repeat("x", maxTemplate+1),
		"repo/.claude/commands/open.md":        "---\ndescription: x\nBody",
		"repo/.claude/commands/out.md":         "-> dots/linked/SKILL.md",
		"repo/.sluice/commands":                "-> dots/linked",
	}))
	want := []event.Command{
		{Name: "git:my-sync", Description: "Sync"},
		{Name: "issue", Description: "File an issue", Hint: "[title] [body]"},
		{Name: "linked", Description: "linked"},
		{Name: "ship", Description: "manual"},
		{Name: "test", Description: "Use when: tests fail"},
	}
	if !slices.Equal(p.Commands, want) {
		t.Errorf("commands:\n got %q\nwant %q", p.Commands, want)
	}
	if got, want := p.Catalog(), catalogHeader+"\n- linked: linked\n- lore: quiet\n- test: Use when: tests fail"; got != want {
		t.Errorf("catalog:\n got %q\nwant %q", got, want)
	}
	wantProblems(t, p.Problems, `loaded as "lore"`, "no description", "out/SKILL.md was left out: it leads outside",
		".sluice/commands was left out: it leads outside", "no prompt", "larger than 256 KiB", "no closing ---", "out.md was left out: it leads outside")
}

func TestCatalogIsBounded(t *testing.T) {
	if got := Load(lay(t, "repo", nil)).Catalog(); got != "" {
		t.Errorf("with no skills: %q", got)
	}
	tree := files{}
	for i := range maxListed + 1 {
		tree[fmt.Sprintf("config/skills/%064d/SKILL.md", i)] = skill("description: " + strings.Repeat("é", 900))
	}
	p := Load(lay(t, "repo", tree))
	if got := p.Catalog(); len(got) > maxCatalog || !strings.Contains(got, fmt.Sprintf("%064d: é", maxListed-1)) {
		t.Errorf("the catalog has %d bytes, and ends %q", len(got), got[len(got)-100:])
	}
	wantProblems(t, p.Problems, "first 100 of 101")
}

func TestSkillTool(t *testing.T) {
	places := lay(t, "repo", files{
		"config/skills/a/SKILL.md": skill("description: x"),
		"config/skills/m/SKILL.md": skill("description: x\ndisable-model-invocation: yes"),
	})
	tool := SkillTool(func() *Project { return Load(places) })
	if spec, _ := json.Marshal([]any{tool.Name, tool.Description, tool.Schema}); len(spec) > 210 || !tool.Concurrent {
		t.Errorf("the tool has %d bytes; concurrent: %v", len(spec), tool.Concurrent)
	}
	action, err := tool.Prepare([]byte(`{"name":"a"}`))
	if err != nil || action.Needs != nil {
		t.Fatalf("needs %v, %v", action.Needs, err)
	}
	dir := filepath.Join(places.ConfigDir, "skills", "a")
	if out, _ := action.Run(t.Context(), tools.Runtime{}); out.Text != skillHeader("a", dir)+"See "+dir+": !`date`" {
		t.Errorf("got %q", out.Text)
	}
	for _, name := range []string{"m", "../a"} {
		if _, err := tool.Prepare([]byte(`{"name":"` + name + `"}`)); err == nil || !strings.HasSuffix(err.Error(), "are: a") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

var frontMatterCases = map[string]string{
	"description: Use when: it fails, as in #12":         "Use when: it fails, as in #12",
	"description: [title] [body]":                        "[title] [body]",
	`description: "a \"b\"\u00e9" # note`:                `a "b"é`,
	`description: "a: b"`:                                "a: b",
	"description: 'it''s'":                               "it's",
	`description: "this" or "that"`:                      `"this" or "that"`,
	"description: |-\n  one\n\n  name: two\nname: x":     "one name: two",
	"description: >\n\tone\n\ttwo":                       "one two",
	"description:\n  one\n  two\n# note\nname: x":        "one two",
	"description: one\nand then: two":                    "one and then: two",
	"  name: x\n  Description : y":                       "y",
	"description: y\nmetadata:\n  description: inner":    "y",
	"allowed-tools: Bash(git:*), {\n\"description\":  y": "y",
}

func TestFrontMatter(t *testing.T) {
	for front, want := range frontMatterCases {
		meta, body, err := splitFrontMatter("--- \n" + front + "\n---\t\nBody\n---\nMore")
		if got := meta.text("description"); got != want || body != "Body\n---\nMore" || err != nil {
			t.Errorf("%q gave %q, body %q, %v; want %q", front, got, body, err, want)
		}
	}
}

func FuzzFrontMatter(f *testing.F) {
	for front := range frontMatterCases {
		f.Add(skill(front))
	}
	f.Fuzz(func(t *testing.T, text string) {
		meta, body, _ := splitFrontMatter(text)
		if !strings.HasSuffix(strings.TrimSpace(text), body) {
			t.Errorf("the body %q is not the file's end", body)
		}
		for key := range meta {
			if value := meta.text(key); strings.ContainsAny(value, "\r\n") {
				t.Errorf("%s is %q", key, value)
			}
		}
	})
}
