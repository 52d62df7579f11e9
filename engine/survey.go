package engine

import (
	"fmt"

	"sluice/engine/config"
	"sluice/engine/internal/project"
	"sluice/engine/internal/scope"
)

// A MarkdownFile is one that was written for the model, and what sluice makes of it.
type MarkdownFile struct {
	// Kind is "instructions", "rule", "skill", "command" or "agent".
	Kind, Path string
	// Use is the file's name, or when it applies. It is empty if the file is not in force at all.
	Use string
	// Notes say what of it is not in force, and why.
	Notes []string
}

// Survey lists the files that a session in the absolute folder cwd would find, and says,
// a line each, what could not be read in full. It runs nothing and opens no connection.
func Survey(source config.Source, cwd string) (files []MarkdownFile, problems []string) {
	live := source.Open(cwd)
	settings, _ := live.Load() // without them there are no plugins or models, but the rest is still there
	found, problems := scope.LoadProject(source, settings, cwd).Survey(func(d *project.Definition) (notes []string) {
		if d.Consent != "" && !live.Trusts(d.Consent) {
			notes = append(notes, "its allowed-tools wait for your trust, which is asked when you type "+d.Title())
		}
		if _, found := d.Terms.Model.Among(settings, settings.Model, settings.Choices()); !found {
			notes = append(notes, fmt.Sprintf("model: %s is not in the settings, so the session's is used unless its server lists one", d.Terms.Model.Name))
		}
		return notes
	})
	for _, file := range found {
		files = append(files, MarkdownFile{string(file.Kind), file.Path, file.Use, file.Notes})
	}
	return files, problems
}
