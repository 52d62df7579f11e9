package setup

import (
	"os"
	"path/filepath"
	"strings"

	"sluice/engine"
	"sluice/engine/config"
)

// markdown lists the instructions, rules, skills, commands and agents, and what of them is not in force.
func (c *checkup) markdown(src config.Source) {
	cwd, err := filepath.Abs(".")
	if err != nil {
		c.fail("markdown", "%v", err)
		return
	}
	short := strings.NewReplacer(cwd+string(os.PathSeparator), "").Replace
	for _, file := range engine.MarkdownReports(src, cwd) {
		switch path, skipped := short(file.Path), short(strings.Join(file.Skipped, "; ")); {
		case path == "":
			c.note("markdown", "%s", skipped)
		case file.InForce == "":
			c.note("markdown", "%s is not in force: %s", path, skipped)
		case skipped != "":
			c.note("markdown", "%s: %s; %s", path, file.InForce, skipped)
		default:
			c.ok("markdown", "%s: %s", path, file.InForce)
		}
	}
}
