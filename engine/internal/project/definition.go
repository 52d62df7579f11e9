package project

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/engine/config"
	"sluice/engine/internal/realpath"
	"sluice/engine/internal/terms"
	"sluice/tools"
)

// A Definition is a skill, a command or an agent, as its file has it now.
type Definition struct {
	*Entry
	// Terms are what the file asks for. If there is a Consent, their allow rules and hooks wait for it.
	Terms terms.Terms
	// ReadOnly says that an agent is to change nothing.
	ReadOnly bool
	// Consent identifies a file whose allow rules or hooks need the user's trust. A change to those or to its text makes another.
	Consent string
	// Warnings say, a sentence each, which of the file's safeguards are not in force.
	Warnings []string

	notes     []string // what else is not in force
	body      string
	skills    []*Entry // that an agent starts with
	variables map[string]string
}

// honoured has the keys that sluice acts on in each kind of file, and inert those that ask for nothing.
var (
	honoured = map[Kind]string{
		Skill:   "argument-hint disable-model-invocation user-invocable allowed-tools disallowed-tools model effort hooks",
		Command: "argument-hint disable-model-invocation allowed-tools disallowed-tools model effort hooks",
		Agent:   "tools disallowedTools model effort maxTurns skills permissionMode readonly hooks",
	}
	inert = "name description title license compatibility metadata version author authors category tags keywords id color"
)

// Open reads an entry's file for use in a session.
func (p *Project) Open(e *Entry, sessionID string) (*Definition, error) {
	meta, body, err := e.from.readTemplate(e.Path)
	if err != nil {
		return nil, errors.New(leftOut(e.Path, err))
	}
	d := &Definition{Entry: e, body: body, variables: map[string]string{projectVariable: p.boundary.root, sessionVariable: sessionID}}
	if e.from.kind == Skill {
		d.variables[skillVariable] = filepath.Dir(e.Path)
		if own := meta.word("name"); own != "" && own != strings.TrimPrefix(e.Name, e.from.plugin.name+":") {
			d.note("it is named after its folder, not %.80q", own)
		}
	}
	if from := e.from.plugin; from.name != "" {
		d.variables[pluginVariable], d.variables[dataVariable] = from.dir, from.data
		if strings.Contains(body, "${user_config.") {
			d.note("the plugin's options are not filled into its text")
		}
	}
	d.readModel(meta)
	if err := d.readTools(meta); err != nil {
		return nil, errors.New(leftOut(e.Path, err))
	}
	if e.from.kind == Agent {
		d.readAgent(meta, p.Skills)
	}
	d.readHooks(meta, p.decodeHooks)
	d.readOthers(meta)
	if d.Terms.NeedTrust() && p.mayHaveWritten(e) {
		name, _ := filepath.Rel(p.boundary.root, e.Path) // so that it holds in the project's other worktrees
		d.Consent = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{name, meta[plainKey("allowed-tools")].value, meta["hooks"].value, body})))
	}
	return d, nil
}

// mayHaveWritten reports whether the project's authors or the model could have written a file.
// The user's own are among those when they lie in the workspace, as in a repository of dotfiles.
func (p *Project) mayHaveWritten(e *Entry) bool {
	holds := func(dir string) bool { return tools.Within(realpath.Of(dir), realpath.Of(e.Path)) }
	return e.from.root != "" || holds(p.boundary.root) || slices.ContainsFunc(p.writable, holds)
}

// Title is how the definition is named in a sentence.
func (d *Definition) Title() string {
	if d.from.kind == Command {
		return "the command /" + d.Name
	}
	return fmt.Sprintf("the %s %s", d.from.kind, d.Name)
}

func (d *Definition) readModel(meta frontMatter) {
	if name := meta.word("model"); !strings.EqualFold(name, "inherit") && name != "" {
		d.Terms.Model = terms.Model{Name: name, AnyProvider: d.from.root == ""}
	}
	if effort := strings.ToLower(meta.word("effort")); slices.Contains(config.Efforts(), effort) {
		d.Terms.Effort = effort
	} else if effort != "" && effort != "inherit" {
		d.note("effort: %s is not one of %s", effort, strings.Join(config.Efforts(), ", "))
	}
}

func (d *Definition) readAgent(meta frontMatter, skills Catalog) {
	for _, name := range meta.words("skills") {
		if e := cmp.Or(skills.Find(d.from.plugin.name+":"+name), skills.Find(name)); e != nil {
			d.skills = append(d.skills, e)
		} else {
			d.note("skills: there is no %s", name)
		}
	}
	if limit := meta.word("maxTurns"); limit != "" {
		if d.Terms.MaxSteps, _ = strconv.Atoi(limit); d.Terms.MaxSteps <= 0 {
			d.warn("maxTurns: %s is not a number above 0", limit)
		}
	}
	d.ReadOnly = meta.flag("readonly", false) // as Cursor has it
	switch mode := meta.word("permissionMode"); {
	case strings.EqualFold(mode, "plan"):
		d.ReadOnly = true
	case mode != "":
		d.note("permissionMode: %s does not apply, as a subagent has the session's mode", mode)
	}
}

// readOthers names the keys that sluice does not act on.
func (d *Definition) readOthers(meta frontMatter) {
	known := strings.Fields(plainKey(honoured[d.from.kind] + " " + inert))
	var others []string
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		switch {
		case slices.Contains(known, key):
		case key == "isolation":
			d.warn("isolation does not apply, so it works in the session's own folder")
		case d.from.kind == Agent && strings.Contains(key, "tool"):
			d.warn("%s neither limits nor allows anything in an agent, whose keys are tools and disallowedTools", meta[key].name)
		case key == "context" && meta.word(key) == "fork":
			d.warn("context: fork does not apply, so it runs in this conversation and with its tools")
		default:
			others = append(others, meta[key].name)
		}
	}
	if others != nil {
		d.note("sluice does not act on %s", strings.Join(others, ", "))
	}
}

func (d *Definition) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *Definition) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// Prompt returns an agent's prompt, followed by the skills that it starts with.
func (p *Project) Prompt(agent *Definition) string {
	parts := []string{agent.fill(agent.body)}
	for _, e := range agent.skills {
		if skill, err := p.Open(e, agent.variables[sessionVariable]); err == nil {
			parts = append(parts, skill.header()+skill.fill(skill.body))
		}
	}
	return strings.Join(parts, "\n\n")
}
