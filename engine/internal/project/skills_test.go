package project

import (
	"context"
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
	p := load(lay(t, "repo/sub", files{
		"repo/sub/.agents/skills/test/SKILL.md":            skill("name: test\ndescription: Use when: tests fail"),
		"repo/.claude/skills/test/SKILL.md":                skill("description: farther"),
		"home/.claude/skills/test/SKILL.md":                skill("description: the user's"),
		"home/.agents/skills/linked":                       "-> dots/linked",
		"dots/linked/SKILL.md":                             skill("description: linked"),
		"config/skills/ship/SKILL.md":                      skill("description: manual\ndisable-model-invocation: true # careful"),
		"repo/.sluice/skills/lore/SKILL.md":                skill("name: Old Lore\ndescription: quiet\nuser-invocable: false"),
		"repo/.claude/skills/bare/SKILL.md":                skill("name: bare"),
		"repo/.claude/skills/out":                          "-> dots/linked",
		"repo/.claude/skills/group/deep/SKILL.md":          skill("description: in a group"),
		"repo/.claude/skills/group/deep/examples/SKILL.md": skill("description: part of that skill"),
		"repo/.claude/skills/README.md":                    "not a skill",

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
		{Name: "deep", Description: "in a group"},
		{Name: "git:my-sync", Description: "Sync"},
		{Name: "issue", Description: "File an issue", Hint: "[title] [body]"},
		{Name: "linked", Description: "linked"},
		{Name: "ship", Description: "manual"},
		{Name: "test", Description: "Use when: tests fail"},
	}
	if !slices.Equal(p.Commands, want) {
		t.Errorf("commands:\n got %q\nwant %q", p.Commands, want)
	}
	if got, want := p.Skills.String(), skillsHeader+"\n- deep: in a group\n- linked: linked\n- lore: quiet\n- test: Use when: tests fail"; got != want {
		t.Errorf("catalog:\n got %q\nwant %q", got, want)
	}
	wantProblems(t, p.Problems, "no description", "out/SKILL.md was left out: it leads outside",
		".sluice/commands was left out: it leads outside", "no prompt", "larger than 256 KiB", "no closing ---", "out.md was left out: it leads outside")
}

func loadSkill(p *Project, name string) (string, error) {
	tool := SkillTool(p.Skills, func(_ context.Context, e *Entry) (*Definition, error) { return p.Open(e, "s1") })
	action, err := tool.Prepare([]byte(`{"name":"` + name + `"}`))
	if err != nil {
		return "", err
	}
	out, err := action.Run(context.Background(), tools.Runtime{})
	return out.Text, err
}

func TestSkillsPastTheCatalogCanBeFound(t *testing.T) {
	if got := load(lay(t, "repo", nil)).Skills.String(); got != "" {
		t.Errorf("with no skills: %q", got)
	}
	tree := files{
		"repo/.claude/skills/zebra/SKILL.md": skill("description: the project's"),
		"config/skills/tables/SKILL.md":      skill("description: Use to fill in a PDF form"),
	}
	for i := range maxListed {
		tree[fmt.Sprintf("config/skills/%064d/SKILL.md", i)] = skill("description: Use to " + strings.Repeat("é", 900))
	}
	p := load(lay(t, "repo", tree))
	got := p.Skills.String()
	if len(got) > maxCatalog || !strings.Contains(got, "- zebra: ") || strings.Contains(got, "tables") || !strings.Contains(got, "There are 2 more") {
		t.Errorf("the catalog has %d bytes, and ends %q", len(got), got[len(got)-300:])
	}
	if found, err := loadSkill(p, "use pdf"); err != nil || !strings.Contains(found, "fits:\n- tables: Use to fill") || len(found) > maxCatalog {
		t.Errorf("the search gave %.300q, %v", found, err)
	}
	if text, err := loadSkill(p, "tables"); err != nil || !strings.HasPrefix(text, "Skill tables.") {
		t.Errorf("loading it gave %q, %v", text, err)
	}
	wantProblems(t, p.Problems)
}

func TestSkillTool(t *testing.T) {
	places := lay(t, "repo", files{
		"config/skills/one/SKILL.md": skill("description: x"),
		"config/skills/m/SKILL.md":   skill("description: x\ndisable-model-invocation: yes"),
	})
	p := load(places)
	tool := SkillTool(p.Skills, nil)
	if spec, _ := json.Marshal([]any{tool.Name, tool.Description, tool.Schema}); len(spec) > 210 || !tool.Concurrent {
		t.Errorf("the tool has %d bytes; concurrent: %v", len(spec), tool.Concurrent)
	}
	dir := filepath.Join(places.ConfigDir, "skills", "one")
	if text, err := loadSkill(p, "one"); text != "Skill one. Its relative paths start at "+dir+"\n\nSee "+dir+": !`date`" {
		t.Errorf("got %q, %v", text, err)
	}
	for _, name := range []string{"m", "../a"} {
		if _, err := loadSkill(p, name); err == nil || !strings.HasSuffix(err.Error(), "are: one") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestOnlySkillsBecomeReadable(t *testing.T) {
	places := lay(t, "repo", files{
		"config/skills/own/SKILL.md": skill("description: x"), "config/skills/linked": "-> dots/s", "dots/s/SKILL.md": skill("description: x"),
		"repo/.claude/skills/out": "-> private", "private/SKILL.md": "-> repo/inside.md", "repo/inside.md": skill("description: x"),
		"repo/.agents/skills": "-> private",
	})
	want := []string{
		filepath.Join(places.Cwd, ".claude", "skills"), filepath.Join(places.ConfigDir, "skills", "linked"), filepath.Join(places.ConfigDir, "skills"),
	}
	if got := load(places).Readable; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLists(t *testing.T) {
	for value, want := range map[string]string{
		"Read, Grep":                          "Read|Grep",
		"Read Bash(git add:*) Bash (a, b #c)": "Read|Bash(git add:*)|Bash(a, b #c)",
		`["Read", 'Bash(echo \"x\")'] # why`:  `Read|Bash(echo "x")`,
		"\n  [\n    \"Read\",\n  ]":           "Read",
		"\n- Read # a, b\n# - Bash\n- Grep":   "Read|Grep",
		">-\n  Read,\n  Grep":                 "Read|Grep",
		"\"Read,\u00a0Grep\"":                 "Read|Grep",
		"[]":                                  "",
		"null":                                "",
	} {
		if got := strings.Join(splitEntries("tools: "+value+"\nname: x").words("tools"), "|"); got != want {
			t.Errorf("%q gave %q, want %q", value, got, want)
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
			if items := append(meta.list(key), meta.words(key)...); slices.Contains(items, "") {
				t.Errorf("%s has the items %q", key, items)
			}
		}
	})
}
