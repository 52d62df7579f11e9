package policy

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"sluice/engine/event/snippet"
	"sluice/engine/policy/internal/rule"
	"sluice/engine/policy/internal/shell"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// grantLook lets a command that only reads run unasked, in a sandbox that stops all else.
// With no sandbox, it must be one that cannot be a wrong guess.
func (c command) grantLook() tools.Verdict {
	look, ok := c.look(c.Commands)
	if !ok || c.Opaque || c.unconfined || len(c.Commands) == 0 || slices.ContainsFunc(c.Redirects, mayWrite) {
		return tools.Verdict{}
	}
	confined := c.sandboxKind() != sandbox.None
	if !confined && look.Risk != shell.NoRisk {
		return tools.Verdict{}
	}
	verdict := c.byMode(tools.Allow, "")
	if reason := c.whyNotFree(append(look.Files, c.Redirects...)); reason != "" {
		if verdict, ok = c.grantByRules(); !ok {
			verdict = c.unsureOfText(reason)
		}
	}
	verdict.Sandboxed, verdict.ReadOnly = confined, confined
	return verdict
}

// mayWrite reports whether a redirection does, or might do, more than read a file that it names.
func mayWrite(file shell.File) bool { return file.Use == shell.Writes || !file.Name.Known() }

// maxPart is how many bytes of a command's part a denial quotes.
const maxPart = 80

// grantInPlan lets a command look, and no more. An allow rule can only widen what it looks at.
func (c command) grantInPlan() tools.Verdict {
	if verdict := c.grantLook(); verdict.Ruling != tools.Abstain {
		return verdict
	}
	for _, part := range c.Commands { // so that the model need not guess which to leave out
		if _, ok := part.Look(); !ok && len(c.Commands) > 1 && !c.Opaque {
			return deniedInPlan(fmt.Sprintf("this command, as its part %q may do more than read", snippet.Ends(spell(part.Assigns, part.Words, written), maxPart)))
		}
	}
	if c.Opaque || c.Variables {
		return deniedInPlan("this command: with syntax such as a loop, a variable or {a,b}, it may do more than read")
	}
	return deniedInPlan("this command, which may do more than read")
}

// look joins what some parts of the command read, if that is all that they do.
func (c command) look(parts []shell.Command) (all shell.Look, ok bool) {
	for _, part := range parts {
		look, ok := part.Look()
		if !ok || c.Variables {
			return shell.Look{}, false
		}
		all.Files, all.Risk = append(all.Files, look.Files...), max(all.Risk, look.Risk)
	}
	return all, true
}

// harmless reports whether parts may go along, unconfined, with others that the user allows.
// Git may: its configuration is the user's own, and protected.
func (c command) harmless(parts []shell.Command) bool {
	look, ok := c.look(parts)
	return ok && look.Risk <= shell.GitConfig && !slices.ContainsFunc(parts, c.leavesWorkspace) && c.whyNotFree(look.Files) == ""
}

// leavesWorkspace reports whether part is a cd that may lead out, be it to a folder that can be read.
func (c command) leavesWorkspace(part shell.Command) bool {
	if part.Program() != "cd" {
		return false
	}
	budget := maxReach
	return slices.ContainsFunc(shell.File{Name: part.Args()[0], Dirs: part.Dirs}.Paths(&budget), func(path string) bool {
		return !within(c.roots(), rule.Real(filepath.Clean(path)))
	})
}

// whyNotFree tells the user why some of the files cannot be read unasked. It is empty if all can.
func (f *files) whyNotFree(files []shell.File) string {
	r := reach{files: f, budget: maxReach}
	for _, file := range files {
		for _, path := range file.Paths(&r.budget) {
			if reason := r.whyNotRead(file.Use, path); reason != "" {
				return reason
			}
		}
	}
	if r.budget < 0 {
		return "This command reaches too many files to tell whether all are in the workspace."
	}
	return ""
}

func (r *reach) whyNotRead(use shell.Use, path string) string {
	named, target := filepath.Clean(path), rule.Real(path)
	if named == "/dev/null" || named == "/dev/fd/63" {
		return ""
	}
	if verdict := r.grant(tools.Read, named, target); verdict.Ruling != tools.Allow {
		return verdict.Reason
	}
	switch use {
	case shell.Follows:
		for name, entry := range r.walk(target) {
			if entry.Type()&fs.ModeSymlink == 0 {
				continue
			}
			if reason := r.whyNotRead(shell.Reads, filepath.Join(target, name)); reason != "" {
				return reason
			}
		}
	case shell.History: // which no sandbox can hide
		if found, name := r.firstBeneath(r.read().restricting, r.tracked(target, ":/"), named, target); found.Ruling != tools.Abstain {
			return fmt.Sprintf("Git could show %s, which the rule %s covers.", name, found.rule)
		}
	}
	return ""
}
