package project

import (
	"context"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
)

// SkillToolName is the name of the [SkillTool].
const SkillToolName = "skill"

// SkillTool returns the tool that loads one of the skills. It needs no permission, so it runs
// none of the skill's !`commands`, and whoever opens the skill must not grant what that asks for.
func SkillTool(skills Catalog, open func(context.Context, *Entry) (*Definition, error)) tools.Tool {
	type args struct {
		Name string   `json:"name"`
		_    struct{} `additionalProperties:"true"` // other agents' skills take arguments
	}
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        SkillToolName,
			Description: "Load the instructions of a skill that the system prompt lists.",
			Schema:      tools.SchemaOf[args](),
			Traits: event.Traits{
				Kind: event.ToolRead, Effect: event.EffectNone, Aliases: []string{"Skill"}, Retained: true,
				Title: "Use skill", Args: event.ArgRoles{Subject: "name"},
				Spellings: event.Spellings{Names: []string{"activate_skill"}, Args: map[string][]string{"name": {"skill", "command"}}},
			},
		},
		Concurrent: true,
		Untimed:    true, // opening may ask for trust
		Prepare: tools.Typed(func(a args) (tools.Action, error) {
			name := strings.TrimPrefix(a.Name, "/")
			entry := skills.Find(name)
			if entry == nil && !skills.overflows() {
				return tools.Action{}, tools.Advise(fmt.Errorf("there is no skill %q to load", name), skills.Nearest(name))
			}
			return tools.Action{Run: func(ctx context.Context, _ tools.Runtime) (out tools.Output, err error) {
				if entry == nil { // the prompt has said to search like this
					return tools.Output{Text: "Searched the skills; " + skills.Nearest(name)}, nil
				}
				skill, err := open(ctx, entry)
				if err == nil {
					out.Advise(skill.header())
					out.Text += skill.fill(skill.body)
				}
				return out, err
			}}, nil
		}),
	}
}

// header goes before a skill's text, and is empty for a command.
func (d *Definition) header() string {
	if dir, isSkill := d.variables[skillVariable]; isSkill {
		return fmt.Sprintf("Skill %s. Its relative paths start at %s\n\n", d.Name, dir)
	}
	return ""
}
