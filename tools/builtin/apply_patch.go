package builtin

import (
	"errors"
	"slices"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/patch"
	"sluice/tools/builtin/internal/workspace"
	"sluice/tools/internal/mend"
)

type patchArgs struct {
	Patch string `json:"patch"`
}

func (f *Files) patchTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: "apply_patch",
			Description: "Change several places or files at once, all or nothing. Give hunks in file order, with about 3 lines of context.\n" +
				"*** Begin Patch\n*** Update File: path\n*** Move to: optional new path\n@@ optional earlier line, as an anchor\n context\n-old\n+new\n" +
				"*** Add File: path\n+line\n*** Delete File: path\n*** End Patch",
			Schema: tools.SchemaOf[patchArgs](),
			Traits: event.Traits{
				Kind: event.ToolEdit, Effect: event.EffectRecorded, Family: event.FamilyEdit,
				Title: "Patch", Args: event.ArgRoles{Patch: "patch"},
				Spellings: event.Spellings{
					Names: []string{"patch"},
					Args:  map[string][]string{"patch": {"input", "patchText", "diff"}},
				},
			},
		},
		Mending: mend.Rules{
			Ignored: []string{"description"}, Translate: translatePatch,
			Advice: map[string]string{"workdir": "give the patch's paths from the working folder"},
		},
		Prepare: tools.Typed(f.preparePatch),
	}
}

// A patching is a patch whose paths have been located.
type patching struct {
	sections []patch.Section
	needs    []tools.Need
	// paths has each file once; byName and byReal give its index there.
	paths          []workspace.Path
	byName, byReal map[string]int
}

func (f *Files) preparePatch(args patchArgs) (tools.Action, error) {
	sections, err := patch.Parse(args.Patch)
	if err != nil {
		return tools.Action{}, err
	}
	p := patching{sections: sections, byName: map[string]int{}, byReal: map[string]int{}}
	for _, section := range sections {
		// A moved file is made before it is removed, so that a crash cannot lose it.
		if section.MoveTo != "" {
			if _, err := p.locate(section.MoveTo, f.workspace.Locate); err != nil {
				return tools.Action{}, err
			}
		}
		path, err := p.locate(section.Path, f.workspace.Find)
		if err != nil {
			return tools.Action{}, err
		}
		if (section.Op == patch.Delete || section.MoveTo != "") && path.IsLink() {
			return tools.Action{}, tools.Advise(errors.New(section.Path+" is a symbolic link"), "remove or move it with bash")
		}
		if section.Op == patch.Update {
			p.need(path.Need(tools.Read))
		}
	}
	call := revision{files: f, paths: p.paths, revise: p.revise}
	return call.action(p.needs...), nil
}

func (p *patching) locate(name string, resolve func(string) (workspace.Path, error)) (workspace.Path, error) {
	path, err := resolve(name)
	if err != nil {
		return path, err
	}
	if _, known := p.byReal[path.Real]; !known {
		p.byReal[path.Real] = len(p.paths)
		p.paths = append(p.paths, path)
	}
	p.byName[name] = p.byReal[path.Real]
	p.need(path.Need(tools.Write))
	return path, nil
}

func (p *patching) need(need tools.Need) {
	if !slices.Contains(p.needs, need) {
		p.needs = append(p.needs, need)
	}
}

var errFileExists = tools.Advise(errors.New("already exists"), "update it, or delete it earlier in the patch")

// revise goes through the sections in order, so each sees what the earlier ones left.
func (p *patching) revise(edits []workspace.Edit) (string, error) {
	var report []string
	for _, section := range p.sections {
		edit := &edits[p.byName[section.Path]]
		switch {
		case section.Op == patch.Add && edit.To.Exists:
			return "", edit.From.Fault(errFileExists)
		case section.Op == patch.Add:
			note, err := replaceText(edit, section.Content)
			if err != nil {
				return "", err
			}
			report = append(report, "Added "+edit.From.Short+note)
		case !edit.To.Exists:
			return "", edit.From.Fault(errNoFile)
		case section.Op == patch.Delete:
			edit.To = workspace.State{}
			report = append(report, "Deleted "+edit.From.Short)
		default:
			done, err := p.update(section, edit, edits)
			if err != nil {
				return "", err
			}
			report = append(report, done)
		}
	}
	return strings.Join(report, "\n"), nil
}

func (p *patching) update(section patch.Section, edit *workspace.Edit, edits []workspace.Edit) (string, error) {
	if len(section.Hunks) > 0 {
		if err := rewriteText(edit, func(s string) (string, error) { return patch.Apply(s, section.Hunks) }); err != nil {
			return "", err
		}
	}
	if section.MoveTo == "" || p.byName[section.MoveTo] == p.byName[section.Path] {
		return "Updated " + edit.From.Short, nil
	}
	target := &edits[p.byName[section.MoveTo]]
	if target.To.Exists {
		return "", target.From.Fault(errFileExists)
	}
	target.To, edit.To = edit.To, workspace.State{}
	return "Moved " + edit.From.Short + " to " + target.From.Short, nil
}
