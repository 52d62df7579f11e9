package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
	"sluice/tools"
)

const (
	maxSkillName   = 64
	maxDescription = 1024
	maxCatalog     = 8 << 10
	// maxListed leaves each line of the catalog room for the longest name.
	maxListed     = 100
	catalogHeader = "# Skills\n\nWhen a task fits one of these, first load it with the skill tool.\n"
)

// A Skill is a folder of know-how that the model loads when a task calls for it.
type Skill struct {
	Name, Description, Dir string
	// Manual marks a skill that only the user may invoke.
	Manual bool

	body string
}

func (p *Project) loadSkills(agentDirs []agentDir) {
	for _, s := range agentDirs {
		dir := filepath.Join(s.dir, "skills")
		for _, entry := range p.entries(s.boundary, dir) {
			path := filepath.Join(dir, entry.Name(), "SKILL.md")
			if err := p.addSkill(s.boundary, path); err != nil && !textfile.Absent(err) {
				p.Problems = append(p.Problems, leftOut(path, err))
			}
		}
	}
	slices.SortFunc(p.Skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	if n := len(p.forModel()); n > maxListed {
		p.Problems = append(p.Problems, fmt.Sprintf(
			"The model is told of only the first %d of %d skills; the rest work as slash commands.", maxListed, n))
	}
}

func (p *Project) addSkill(b boundary, path string) error {
	meta, body, err := b.readTemplate(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	skill := Skill{
		Name:        snippet.Clip(commandName(filepath.Base(dir)), maxSkillName),
		Description: snippet.Shorten(meta.text("description"), maxDescription),
		Dir:         dir,
		Manual:      meta.flag("disable-model-invocation", false),
		body:        body,
	}
	if skill.Description == "" {
		return errors.New("its front matter has no description")
	}
	if slices.ContainsFunc(p.Skills, func(other Skill) bool { return other.Name == skill.Name }) {
		return nil
	}
	if name := meta.word("name"); name != "" && name != skill.Name {
		p.Problems = append(p.Problems, oneLine(fmt.Sprintf(
			"%s is loaded as %q, after its folder, though its name is %q.", path, skill.Name, snippet.Shorten(name, maxSummary))))
	}
	p.Skills = append(p.Skills, skill)
	if meta.flag("user-invocable", true) {
		p.offer(skill.Name, skill.Description, meta, template{body, dir})
	}
	return nil
}

func (p *Project) forModel() []Skill {
	return slices.DeleteFunc(slices.Clone(p.Skills), func(s Skill) bool { return s.Manual })
}

// Catalog returns the part of the prompt that lists the skills, or "" if the
// model has none. The longest descriptions are shortened to keep it in 8 KiB.
func (p *Project) Catalog() string {
	skills := p.forModel()
	if len(skills) == 0 {
		return ""
	}
	lines := make([]string, min(len(skills), maxListed))
	for i := range lines {
		lines[i] = "\n- " + skills[i].Name + ": " + skills[i].Description
	}
	share := fairShare(lines, maxCatalog-len(catalogHeader))
	for i, line := range lines {
		lines[i] = snippet.Shorten(line, share)
	}
	return catalogHeader + strings.Join(lines, "")
}

// SkillTool returns the tool that loads a skill of the current project.
// It needs no permission, so it runs none of the skill's !`commands`.
func SkillTool(current func() *Project) tools.Tool {
	type args struct {
		Name string   `json:"name"`
		_    struct{} `additionalProperties:"true"` // other agents' skills take arguments
	}
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "skill",
			Description: "Load the instructions of a skill that the system prompt lists.",
			Schema:      tools.SchemaOf[args](),
			Traits: event.Traits{
				Kind: event.ToolRead, Effect: event.EffectNone, Aliases: []string{"Skill"}, Retained: true,
				Title: "Use skill", Args: event.ArgRoles{Subject: "name"},
				Spellings: event.Spellings{Names: []string{"activate_skill"}, Args: map[string][]string{"name": {"skill", "command"}}},
			},
		},
		Concurrent: true,
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			out, err := current().skillOutput(strings.TrimPrefix(a.Name, "/"))
			return tools.Action{Run: func(context.Context, tools.Runtime) (tools.Output, error) { return out, nil }}, err
		}),
	}
}

func (p *Project) skillOutput(name string) (out tools.Output, err error) {
	var names []string
	for _, skill := range p.forModel() {
		if skill.Name == name {
			out.Advise(skillHeader(name, skill.Dir))
			out.Text += strings.ReplaceAll(skill.body, skillDirVariable, skill.Dir)
			return out, nil
		}
		names = append(names, skill.Name)
	}
	return out, tools.Advise(fmt.Errorf("there is no skill %q to load", name), "the skills are: "+cmp.Or(strings.Join(names, ", "), "none"))
}

func skillHeader(name, dir string) string {
	return fmt.Sprintf("Skill %s. Its relative paths start at %s\n\n", name, dir)
}
