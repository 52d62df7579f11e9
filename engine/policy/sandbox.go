package policy

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/engine/internal/fileindex"
	"sluice/engine/policy/internal/rule"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// credentials are where, in the home folder, other programs keep theirs. Package
// managers' own files, such as .npmrc, are left out: an install needs them.
var credentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token",
	".password-store", ".docker/config.json", ".config/gcloud", ".config/gh", ".config/git/credentials",
	".local/share/keyrings", ".claude/.credentials.json", ".codex/auth.json", "Library/Keychains",
}

// startup are the files in the home folder that name programs to run. They matter if it is writable.
var startup = []string{".profile", ".bash_profile", ".bashrc", ".zshenv", ".zprofile", ".zshrc", ".config/fish", ".gitconfig", ".config/git"}

// SandboxRules returns the files that a sandboxed command must not see or change,
// and the repositories' folders that it needs to write in. The indexes keep the
// matches of the Read and the Edit rules from one command to the next.
func (p Policy) SandboxRules(ctx context.Context, readOnly bool, read, edit *fileindex.Index) (rules sandbox.Rules, err error) {
	f := p.files()
	rules = sandbox.Rules{ReadOnly: readOnly, Secret: p.Secret}
	if rules.Hidden, err = f.denied(ctx, event.FamilyRead, read); err != nil {
		return rules, err
	}
	for _, path := range f.inHome(credentials) {
		// Only a rule that names them opens them, not one for the whole of home or for all reading.
		if allowed := first(f.read().allowed, path, rule.Real(path)); allowed.Ruling == tools.Abstain || f.coversHome(allowed.rule) {
			rules.Hidden = append(rules.Hidden, path)
		}
	}
	if readOnly {
		return rules, nil
	}
	if rules.Protected, err = f.denied(ctx, event.FamilyEdit, edit); err != nil {
		return rules, err
	}
	rules.Protected = slices.Concat(rules.Protected, p.Protected, f.inHome(startup))
	for _, root := range f.roots() {
		writable, protected := gitFiles(root, rule.Real(p.Home))
		rules.Writable, rules.Protected = append(rules.Writable, writable...), append(rules.Protected, protected...)
	}
	return rules, nil
}

// inHome returns those of the names that exist in the home folder, and that the user is not working in.
func (f *files) inHome(names []string) (paths []string) {
	for _, name := range names {
		path := filepath.Join(f.Home, name)
		holds := func(root string) bool { return tools.Within(rule.Real(path), root) }
		if f.Home != "" && exists(path) && !slices.ContainsFunc(f.roots(), holds) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *files) coversHome(r config.Rule) bool {
	return r.Pattern == "" || rule.Granting(r.Pattern, f.anchors(r)).Covers(filepath.Join(rule.Real(f.Home), ".any"))
}

// denied lists what a family's deny rules cover: the paths that they spell out, and what their wildcards match now.
func (f *files) denied(ctx context.Context, family event.Family, index *fileindex.Index) (paths []string, err error) {
	var query fileindex.Query
	var searches []rule.Search
	for _, r := range f.Rules.Deny {
		if !f.inFamily(r, family) || r.Pattern == "" { // a rule with no pattern is about the tool
			continue
		}
		search := rule.Searching(r.Pattern, f.anchors(r))
		if search.Depth == 0 {
			paths = append(paths, search.Starts...)
			continue
		}
		if search.Depth == rule.AnyDepth {
			search.Starts = f.narrowed(search.Starts)
		}
		searches, query.Roots = append(searches, search), append(query.Roots, search.Starts...)
		query.Key += fmt.Sprintf("%q %q ", r.Pattern, r.Base)
	}
	query.Enter = func(dir string) bool {
		return filepath.Base(dir) != ".git" && slices.ContainsFunc(searches, func(s rule.Search) bool { return s.Enters(dir) })
	}
	query.Match = func(dir, name string) bool {
		return slices.ContainsFunc(searches, func(s rule.Search) bool { return s.Finds(dir, name) })
	}
	found, err := index.Find(ctx, query)
	return append(paths, found...), err
}

// narrowed puts the workspace in place of the home folder or one above it, which would take too long to search.
func (f *files) narrowed(starts []string) (narrow []string) {
	for _, start := range starts {
		if filepath.Dir(start) != start && !tools.Within(start, rule.Real(f.Home)) {
			narrow = append(narrow, start)
			continue
		}
		for _, root := range f.roots() {
			if tools.Within(start, root) {
				narrow = append(narrow, root)
			}
		}
	}
	return narrow
}
