package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
)

// files is the one path check, for tools, searches and commands alike. Each
// part is compiled when it is first needed, as that looks at the disk.
type files struct {
	Policy
	read, write               func() pathRules
	secret, sealed, protected func() rule.Path
	roots, readable           func() []string
	// listed keeps git's answers while a command is judged.
	listed map[gitQuery][]string
}

// pathRules are the rules for one kind of access, the denials first.
type pathRules struct{ restricting, allowed []pathRule }

type pathRule struct {
	restriction
	rule.Path
}

// files makes the path check for the call.
func (p Policy) files() *files {
	f, links := &files{Policy: p, listed: map[gitQuery][]string{}}, new(rule.Resolver)
	f.read = sync.OnceValue(func() pathRules { return f.compile(event.FamilyRead) })
	f.write = sync.OnceValue(func() pathRules { return f.compile(event.FamilyEdit) })
	f.roots = sync.OnceValue(func() []string { return resolveAll(p.Roots) })
	f.readable = sync.OnceValue(func() []string { return resolveAll(p.Readable) })
	f.secret = sync.OnceValue(func() rule.Path { return links.Tree(p.Secret...) })
	f.sealed = sync.OnceValue(func() rule.Path { return links.Tree(p.Sealed...) })
	f.protected = sync.OnceValue(func() rule.Path {
		paths := slices.Clone(p.Protected)
		for _, root := range p.Roots { // these may be links to somewhere that does not look like git's
			paths = append(paths, filepath.Join(root, ".git"), filepath.Join(root, ".git", "hooks"), filepath.Join(root, ".git", "config"))
		}
		return links.Tree(paths...)
	})
	return f
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, rule.Real(path))
		}
	}
	return resolved
}

// compile gathers the rules of the read or the edit family.
func (f *files) compile(family event.Family) (rules pathRules) {
	add := func(to *[]pathRule, ruling tools.Ruling, from []config.Rule, parse func(string, rule.Anchors) rule.Path) {
		for _, r := range from {
			if f.inFamily(r, family) {
				*to = append(*to, pathRule{restriction{ruling, r}, parse(r.Pattern, f.anchors(r))})
			}
		}
	}
	add(&rules.restricting, tools.Deny, f.Rules.Deny, rule.Restricting)
	add(&rules.restricting, tools.Ask, f.Rules.Ask, rule.Restricting)
	add(&rules.allowed, tools.Allow, f.Rules.Allow, rule.Granting)
	return rules
}

func (f *files) anchors(r config.Rule) rule.Anchors {
	return rule.Anchors{Cwd: f.Cwd, Home: f.Home, Base: r.Base, Roots: f.Roots}
}

// first returns the first rule that covers a file, by the path that it was named by or by its real one.
func first(rules []pathRule, named, target string) restriction {
	for _, r := range rules {
		if r.rule.Pattern == "" || r.Covers(target) || named != target && r.Covers(named) {
			return r.restriction
		}
	}
	return restriction{}
}

// judge gives the verdict on a tool's access to a file.
func (f *files) judge(need tools.Need) tools.Verdict {
	named := need.Target
	if need.Named != "" {
		named = filepath.Clean(need.Named)
	}
	verdict := stricter(f.restrict(need.Kind, named, need.Target), f.grant(need.Kind, named, need.Target))
	if need.Kind == tools.Write && exists(need.Target) {
		// A tool that changes a file can also quote it, or move it somewhere readable.
		verdict = stricter(verdict, f.restrict(tools.Read, named, need.Target))
	}
	return verdict
}

// restrict says what limits access to a file, or abstains.
func (f *files) restrict(kind tools.NeedKind, named, target string) tools.Verdict {
	rules, doing := f.read, "reading "
	if kind == tools.Write {
		rules, doing = f.write, "changing "
	}
	if restricting := first(rules().restricting, named, target); restricting.Ruling != tools.Abstain {
		return restricting.verdict(doing + named)
	}
	switch {
	case f.sealed().Covers(filepath.Dir(target)):
		return tools.Verdict{Ruling: tools.Deny, By: event.ByGuard, Detail: target + " holds a sign-in, which is for sluice alone."}
	case f.Mode == event.ModeFull:
	case f.secret().Covers(target):
		return f.byMode(tools.Ask, target+" holds keys.")
	case kind == tools.Write && (inGit(named) || inGit(target)):
		return f.byMode(tools.Ask, target+" belongs to git, which can be made to run programs from there.")
	case kind == tools.Write && (f.protected().Covers(target) || f.protected().Covers(named)):
		return f.byMode(tools.Ask, target+" holds settings that decide what runs on this machine.")
	}
	return tools.Verdict{}
}

// inGit reports whether path is or lies in a .git, under any spelling that a file system takes for it.
func inGit(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		name, _, _ = strings.Cut(name, ":")
		if name = strings.TrimRight(name, ". "); strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1") {
			return true
		}
	}
	return false
}

// grant says what the mode and the allow rules make of access to a file.
func (f *files) grant(kind tools.NeedKind, named, target string) tools.Verdict {
	inside, rules, always := within(f.roots(), target), f.read, config.Rule{Tool: "Read", Pattern: rule.QuotePath(f.Project, target)}
	if kind == tools.Write {
		rules, always.Tool = f.write, "Edit"
	}
	switch {
	case kind == tools.Write && f.Mode == event.ModePlan:
		return deniedInPlan("changing files")
	case f.Mode == event.ModeFull,
		kind == tools.Read && (inside || within(f.readable(), target)),
		inside && (f.Mode == event.ModeEdit || f.Mode == event.ModeAuto):
		return f.byMode(tools.Allow, "")
	}
	if found := first(rules().allowed, target, target); found.Ruling != tools.Abstain {
		return allowedBy(found.rule)
	}
	switch {
	case inside:
		return f.unsure("", always)
	case named != target:
		return f.unsure(fmt.Sprintf("%s leads to %s, outside the workspace.", named, target), always)
	}
	return f.unsure(target+" is outside the workspace.", always)
}

// Filter returns a test of whether a search may show a file: it may not if a
// deny or ask rule covers it, or if it is secret. The test is safe for
// concurrent use, and remembers where folders lead, so it serves one call.
func (p Policy) Filter() func(path string) bool {
	f := p.forCall(tools.Call{Name: grepRule}).files()
	restricting := sync.OnceValue(func() []pathRule {
		// A rule for a whole tool has had its say on the search itself.
		return slices.DeleteFunc(f.read().restricting, func(r pathRule) bool {
			return r.rule.Pattern == "" && (r.Ruling == tools.Ask || toolOf(r.rule) != string(event.FamilyRead))
		})
	})
	var resolver rule.Resolver
	return func(path string) bool {
		if len(restricting()) == 0 && len(p.Secret) == 0 {
			return true
		}
		target := resolver.Real(path)
		return first(restricting(), filepath.Clean(path), target).Ruling == tools.Abstain && !f.secret().Covers(target)
	}
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return tools.Within(dir, path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
