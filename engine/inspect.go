package engine

import (
	"context"
	"fmt"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/models"
	"sluice/engine/internal/project"
	"sluice/engine/internal/scope"
	"sluice/engine/internal/slash"
)

// StateOf returns the state in which a session with those events would open, without opening or locking it.
func (e *Engine) StateOf(ctx context.Context, stored []event.Event) (event.State, error) {
	c, picked := scope.Config{Source: e.source, Models: models.Source{Listings: e.listings}}, map[event.Setting]string{}
	for _, each := range stored {
		switch p := each.Payload.(type) {
		case event.Meta:
			c.Cwd = p.Cwd
		case event.SettingChange:
			picked[p.Name] = p.Value
		}
	}
	return scope.StateOf(ctx, c, picked)
}

// MarkdownReports describes the instructions, rules, skills, commands and agents that a session in the absolute folder cwd would find.
// A report with no path is of something that could not be read in full. It runs nothing and opens no connection.
func MarkdownReports(source config.Source, cwd string) []config.Report {
	live := source.Open(cwd)
	settings, _ := live.Load() // without them there are no plugins or models, but the rest is still there
	loaded := scope.Config{Source: source, Cwd: cwd}.LoadProject(live, settings)
	return loaded.Reports(func(d *project.Definition) (notes []string) {
		if loaded.Command(d.Name) == d.Entry && slash.Find(d.Name, loaded).Name != "" {
			notes = append(notes, "you cannot type it, as sluice's own /"+d.Name+" has that name")
		}
		if d.Consent != "" && !live.Trusts(d.Consent) {
			notes = append(notes, "any allowed-tools and hooks in it wait for your trust, which is asked when it is used")
		}
		if _, found := d.Terms.Model.Among(settings, settings.Model, settings.Choices()); !found {
			notes = append(notes, fmt.Sprintf("model: %s is not in the settings, so the session's is used unless its server lists one", d.Terms.Model.Name))
		}
		return notes
	})
}
