package project

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sluice/engine/config"
	"sluice/engine/internal/realpath"
)

// unread are the places where other agents keep Markdown that sluice does not read.
const unread = `.claude/output-styles .codex/prompts .codex/skills .cursor/agents .cursor/commands .cursor/skills .gemini/commands GEMINI.md
	.github/agents .github/prompts .github/skills .opencode/agents .opencode/commands .opencode/skills .windsurf/rules`

// Reports describes every file that was found, and then each problem, with no path.
// More is asked what else of each definition is not in force.
func (p *Project) Reports(more func(*Definition) []string) (reports []config.Report) {
	problems := slices.Clone(p.problems)
	for _, path := range p.briefed.paths {
		reports = append(reports, config.Report{Path: path, InForce: "instructions"})
	}
	reports = append(reports, p.briefed.passed...)
	for _, s := range p.scans {
		for _, e := range s.entries {
			first, hidden := p.hidden[e]
			switch {
			case s.kind == Rule:
				reports = append(reports, e.ruleReport())
			case hidden && realpath.Of(first.Path) == realpath.Of(e.Path):
			case hidden:
				reports = append(reports, passedOver(e.Path, fmt.Sprintf("the name %s is taken by %s", e.Name, first.Path)))
			default:
				if d, err := p.Open(e, ""); err != nil {
					problems = append(problems, err.Error())
				} else {
					reports = append(reports, config.Report{Path: e.Path, InForce: d.Title(), Skipped: slices.Concat(d.Warnings, d.notes, more(d))})
				}
			}
		}
		reports = append(reports, s.passed...)
	}
	reports = append(reports, p.unreadReports()...)
	for _, problem := range problems {
		reports = append(reports, config.Report{Skipped: []string{problem}})
	}
	return reports
}

func passedOver(path, why string) config.Report {
	return config.Report{Path: path, Skipped: []string{why}}
}

func (p *Project) unreadReports() (reports []config.Report) {
	for _, dir := range slices.Compact([]string{p.boundary.root, p.boundary.home}) {
		for _, path := range under(dir, strings.Fields(unread)...) {
			linked := p.given[realpath.Of(path)] || slices.ContainsFunc(p.scans, func(s *scan) bool { return realpath.Of(s.path) == realpath.Of(path) })
			if _, err := os.Stat(path); err == nil && !linked {
				reports = append(reports, passedOver(path, "sluice does not look there"))
			}
		}
	}
	return reports
}

func (e *Entry) ruleReport() config.Report {
	report, keys := config.Report{Path: e.Path}, e.from.format.keys()
	meta, _, _ := e.from.readTemplate(e.Path) // it has just been read
	known := strings.Fields(plainKey(strings.Join(keys, " ") + " " + inert))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if !slices.Contains(known, key) {
			report.Skipped = append(report.Skipped, "sluice does not act on "+meta[key].name)
		}
	}
	switch {
	case !e.reach.onRequest():
		report.InForce = "a rule for " + cmp.Or(strings.Join(e.reach.patterns, ", "), "all work")
	case e.description != "":
		report.InForce = "a rule for when its description fits"
	default:
		report.Skipped = append(report.Skipped, "it has neither "+keys[0]+" nor a description, so it applies only when you attach it")
	}
	return report
}
