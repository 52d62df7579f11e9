package policy

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"sluice/engine/event"
	"sluice/engine/policy/internal/rule"
	"sluice/engine/policy/internal/shell"
	"sluice/tools"
)

// maxReach is how many files are looked at to judge one command.
const maxReach = 200_000

// A reach puts the files that one script may use through the path check.
type reach struct {
	*files
	// guarded says that the sandbox keeps the script from denied and secret files,
	// so that only those that it names outright are worth a refusal.
	guarded bool
	// budget is how many more files may be looked at. Below zero, some were not.
	budget int
}

// restrictFiles says what limits a script's use of files, or abstains.
func (f *files) restrictFiles(script shell.Script, guarded bool) (verdict tools.Verdict) {
	if f.Mode == event.ModeFull && len(f.read().restricting)+len(f.write().restricting) == 0 {
		return verdict
	}
	named := slices.Clone(script.Redirects)
	for c := range script.All() {
		named = append(named, c.Files()...)
	}
	r := reach{files: f, guarded: guarded, budget: maxReach}
	for _, file := range named {
		for _, path := range file.Paths(&r.budget) {
			if verdict = stricter(verdict, r.restrictUse(file, path)); verdict.Ruling == tools.Deny {
				return verdict
			}
		}
	}
	if r.budget < 0 {
		verdict = stricter(verdict, f.byMode(tools.Ask, "This command reaches too many files to check them against the rules."))
	}
	return verdict
}

func (r *reach) restrictUse(file shell.File, path string) tools.Verdict {
	named, target := filepath.Clean(path), rule.Real(path)
	if file.Use == shell.Writes {
		return r.restrictWrite(file, named, target)
	}
	info, err := os.Stat(path)
	if err != nil {
		return tools.Verdict{} // most arguments are not files at all
	}
	verdict := r.restrict(tools.Read, named, target)
	if file.Use == shell.Reads || !info.IsDir() || verdict.Ruling == tools.Deny {
		return verdict
	}
	for _, secret := range resolveAll(r.Secret) {
		if !r.guarded && tools.Within(target, secret) && exists(secret) {
			verdict = stricter(verdict, r.restrict(tools.Read, secret, secret))
		}
	}
	names := r.beneath(target)
	if file.Use == shell.Tracked {
		names = r.tracked(target, ".")
	}
	found, name := r.firstBeneath(r.read().restricting, names, named, target)
	return stricter(verdict, found.reached(file, "read", name, "Name narrower folders, or use the grep tool, which passes over such files."))
}

func (r *reach) restrictWrite(file shell.File, named, target string) tools.Verdict {
	if file.Doubtful && r.guarded {
		return tools.Verdict{}
	}
	restrict := func(named, target string) tools.Verdict {
		if file.Doubtful {
			return first(r.write().restricting, named, target).reached(file, "change", named, "")
		}
		return r.restrict(tools.Write, named, target)
	}
	verdict := restrict(named, target)
	for _, c := range file.Copies(named, &r.budget) {
		to := rule.Real(c.To)
		found, name := r.firstBeneath(r.write().restricting, r.beneath(c.From), c.To, to)
		verdict = stricter(verdict, stricter(restrict(c.To, to), found.reached(file, "change", name, "Copy the other files by name.")))
	}
	return verdict
}

// firstBeneath finds the strictest rule on the files of these names in a folder, and a file that it covers.
func (r *reach) firstBeneath(rules []pathRule, names iter.Seq[string], named, target string) (found restriction, file string) {
	if r.guarded && within(r.roots(), target) {
		rules = slices.DeleteFunc(slices.Clone(rules), func(rule pathRule) bool { return rule.Ruling == tools.Deny })
	}
	if len(rules) == 0 {
		return found, ""
	}
	var resolver rule.Resolver
	for name := range names {
		if next := first(rules, filepath.Join(named, name), resolver.Real(filepath.Join(target, name))); next.Ruling > found.Ruling {
			if found, file = next, filepath.Join(named, name); found.Ruling == rules[0].Ruling {
				break
			}
		}
	}
	return found, file
}

// beneath yields the names of the files in a folder, at any depth.
func (r *reach) beneath(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, entry := range r.walk(dir) {
			if !entry.IsDir() && !yield(name) {
				return
			}
		}
	}
}

func (r *reach) walk(dir string) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) {
		// What cannot be listed here, the command cannot list either.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if r.budget--; r.budget < 0 || err == nil && !yield(name, entry) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// reached explains a restriction on a file that a command does not name, but would come to.
// Unlike a plain denial, it invites another way: the rest of what the command wanted is not forbidden.
func (r restriction) reached(through shell.File, verb, path, advice string) tools.Verdict {
	if r.Ruling != tools.Deny || through.Doubtful {
		return r.mayApply(fmt.Sprintf("the command could %s %s", verb, path))
	}
	return denial(event.ByRule, fmt.Sprintf("This command could also %s %s, which the user's rule %s forbids.", verb, path, r.rule), advice)
}

// grantsRedirects reports whether a tool could open each of the script's redirected files unasked.
func (f *files) grantsRedirects(script shell.Script) bool {
	budget := maxReach
	for _, file := range script.Redirects {
		kind := tools.Read
		if file.Use == shell.Writes {
			kind = tools.Write
		}
		paths := file.Paths(&budget)
		if !file.Name.Known() || len(paths) == 0 || budget < 0 {
			return false
		}
		for _, path := range paths {
			if f.grant(kind, path, rule.Real(path)).Ruling != tools.Allow {
				return false
			}
		}
	}
	return true
}
