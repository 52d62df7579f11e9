package config

import (
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
)

// maxChecks keeps the end of a turn, and its receipt, short.
const maxChecks = 20

// checks decodes a list of commands, or just one. Their variables are left to the shell.
func (d *decoder) checks(n *tree.Node) {
	items := []*tree.Node{n}
	switch {
	case n.Kind == tree.Null:
		return
	case n.Kind != tree.Text:
		items = d.items(n)
	case slices.Contains([]string{"off", "false", "no", "none"}, d.word(n)):
		items = nil
	case slices.Contains([]string{"on", "true", "yes"}, d.word(n)): // the programs true and yes would prove nothing
		d.fail(n, "check must name the commands to run, such as [make test]")
	}
	var commands []string
	for _, item := range items {
		if command := strings.TrimSpace(d.raw(item)); command != "" && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
		if len(commands) > maxChecks {
			d.fail(n, "check has more than %d commands; put them in a script", maxChecks)
			return
		}
	}
	d.add(entry{name: "check", value: n, apply: func(s *Settings) { s.Checks = slices.Clip(commands) }})
}
