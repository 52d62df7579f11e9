package policy

import (
	"fmt"
	"io/fs"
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

// restrictFiles puts the files that a script names through the path check.
func (f *files) restrictFiles(script shell.Script) (verdict tools.Verdict) {
	if f.Mode == event.ModeFull && len(f.read().restricting)+len(f.write().restricting) == 0 {
		return verdict
	}
	named := slices.Clone(script.Redirects)
	for c := range script.All() {
		named = append(named, c.Files()...)
	}
	budget := maxReach
	for _, file := range named {
		for _, path := range file.Paths(&budget) {
			if verdict = stricter(verdict, f.restrictUse(file.Use, path, &budget)); verdict.Ruling == tools.Deny {
				return verdict
			}
		}
	}
	if budget < 0 {
		verdict = stricter(verdict, f.byMode(tools.Ask, "This command reaches too many files to check them against the rules."))
	}
	return verdict
}

func (f *files) restrictUse(use shell.Use, path string, budget *int) tools.Verdict {
	if use == shell.Writes {
		return f.restrict(tools.Write, filepath.Clean(path), rule.Real(path))
	}
	info, err := os.Stat(path)
	if err != nil {
		return tools.Verdict{} // most arguments are not files at all
	}
	named, target := filepath.Clean(path), rule.Real(path)
	verdict := f.restrict(tools.Read, named, target)
	if use == shell.Searches && info.IsDir() && verdict.Ruling != tools.Deny {
		verdict = stricter(verdict, f.restrictBeneath(named, target, budget))
	}
	return verdict
}

// restrictBeneath says what limits access to any of the files in a folder.
func (f *files) restrictBeneath(named, target string, budget *int) (verdict tools.Verdict) {
	for _, secret := range resolveAll(f.Secret) {
		if tools.Within(target, secret) && exists(secret) {
			verdict = stricter(verdict, f.restrict(tools.Read, secret, secret))
		}
	}
	if len(f.read().restricting) == 0 {
		return verdict
	}
	// What cannot be listed here, the command cannot list either.
	_ = fs.WalkDir(os.DirFS(target), ".", func(name string, entry fs.DirEntry, err error) error {
		if *budget--; *budget < 0 {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil
		}
		file := filepath.Join(target, name)
		if entry.Type()&fs.ModeSymlink != 0 {
			file = rule.Real(file)
		}
		found := f.restrict(tools.Read, filepath.Join(named, name), file)
		if found.Ruling > verdict.Ruling {
			verdict = found
		}
		if verdict.Ruling == tools.Deny {
			verdict.Detail = fmt.Sprintf("This command could read every file in %s. Name narrower folders, or use the grep tool, "+
				"which passes over forbidden files. %s", named, verdict.Detail)
			return fs.SkipAll
		}
		return nil
	})
	return verdict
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
