package project

import (
	"slices"
	"strings"

	"sluice/engine/event"
)

// An index has the entries of some scans by name. It never changes.
type index struct {
	// Skills and Agents are those that the model may use.
	Skills, Agents Catalog
	// Commands are the Markdown commands and the skills, sorted by name.
	Commands []event.Command

	scans    []*scan
	commands map[string]*Entry
	rules    []*Entry
	hidden   map[*Entry]*Entry // by the entry that has its name
}

// newIndex gives each name to the first entry that claims it.
func newIndex(scans []*scan) *index {
	x := &index{Skills: Catalog{kind: Skill}, Agents: Catalog{kind: Agent}, scans: scans, commands: map[string]*Entry{}, hidden: map[*Entry]*Entry{}}
	skills, agents := map[string]*Entry{}, map[string]*Entry{}
	claim := func(names map[string]*Entry, e *Entry) bool {
		if first, taken := names[e.Name]; taken {
			x.hidden[e] = first
			return false
		}
		names[e.Name] = e
		return true
	}
	for _, s := range scans {
		for _, e := range s.entries {
			switch {
			case s.kind == Rule:
				x.rules = append(x.rules, e)
			case s.kind == Agent && claim(agents, e):
				x.Agents.entries = append(x.Agents.entries, e)
			case s.kind == Command, s.kind == Skill && claim(skills, e):
				if e.forModel {
					x.Skills.entries = append(x.Skills.entries, e)
				}
				if e.forUser && claim(x.commands, e) {
					x.Commands = append(x.Commands, event.Command{Name: e.Name, Description: e.summary, Hint: e.hint})
				}
			}
		}
	}
	slices.SortFunc(x.Commands, func(a, b event.Command) int { return strings.Compare(a.Name, b.Name) })
	return x
}

// Command returns the Markdown command or the skill that the user may type as /name, or nil.
func (x *index) Command(name string) *Entry { return x.commands[name] }
