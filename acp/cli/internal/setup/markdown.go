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
		c.fail("files", "%v", err)
		return
	}
	short := strings.NewReplacer(cwd+string(os.PathSeparator), "").Replace
	files, problems := engine.Survey(src, cwd)
	for _, file := range files {
		subject, notes := strings.Replace(file.Kind, "instructions", "prompt", 1), short(strings.Join(file.Notes, "; "))
		switch {
		case file.Use == "":
			c.note(subject, "%s is not in force: %s", short(file.Path), notes)
		case notes != "":
			c.note(subject, "%s (%s): %s", short(file.Path), file.Use, notes)
		default:
			c.ok(subject, "%s (%s)", short(file.Path), file.Use)
		}
	}
	for _, problem := range problems {
		c.note("files", "%s", short(problem))
	}
}
