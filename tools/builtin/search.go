package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/tools"
	"sluice/tools/builtin/internal/search"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
)

const (
	searchTime = time.Minute
	// ignoredTime is how long an empty search spends on learning whether ignored files would have matched.
	ignoredTime = time.Second
	maxSkips    = 5
)

// A bound is the most results, and bytes, that a search gives.
type bound struct {
	count, size int
	strict      bool // more is an error, since a script would take a part for the whole
}

// boundFor is count and one page for the model, and far more for a script.
func boundFor(run tools.Runtime, count int) bound {
	if run.Nested {
		return bound{count: 10_000, size: tools.MaxNestedResult, strict: true}
	}
	return bound{count: count, size: pageSize}
}

// passed ends a search that has more results than the count which it has found.
func (b bound) passed(found string, count int, noun, advice string) (string, error) {
	if b.strict {
		return "", fmt.Errorf("there are more than %d %s%s", count, noun, advice)
	}
	return found + fmt.Sprintf("[There is more after these %d %s%s.]\n", count, noun, advice), nil
}

// A searchScope is where grep or glob looks.
type searchScope struct {
	root workspace.Path
	tree search.Tree
}

// searchScope moves the folders at the start of a glob into the path, so
// that the folder which is judged is the one which is searched.
func (f *Files) searchScope(name, glob string) (scope searchScope, err error) {
	if base, rest := doublestar.SplitPattern(glob); base != "." && !strings.HasPrefix(glob, "!") {
		if !filepath.IsAbs(base) && base != "~" && !strings.HasPrefix(base, "~/") {
			base = filepath.Join(name, base)
		}
		name, glob = base, "./"+rest
	}
	if scope.root, err = f.workspace.Find(name); err != nil {
		return scope, err
	}
	// A real folder, such as [lang], is meant even if its name reads as a pattern.
	if first, rest, ok := strings.Cut(strings.TrimPrefix(glob, "./"), "/"); ok && strings.ContainsAny(first, "[]{}") {
		folder := filepath.Join(scope.root.Named, first)
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			return f.searchScope(folder, "./"+rest)
		}
	}
	scope.tree = search.Tree{Root: scope.root.Real, Top: scope.root.Root, Workspace: f.workspace.Roots()}
	if glob != "" {
		scope.tree.Glob, err = search.ParseGlob(glob)
	}
	return scope, err
}

// A finder is what grep and glob each do in a scope.
type finder struct {
	// find returns the results as text, or else "", and holds reports whether there would be any.
	find  func(context.Context, tools.Runtime, search.Tree) (string, error)
	holds func(context.Context, tools.Runtime, search.Tree) bool
	// none stands for no results, and advice follows it.
	none, advice string
	// byContent says that names do not matter, so a link to something else in the scope hides nothing.
	byContent bool
}

func (s searchScope) action(call finder) tools.Action {
	return tools.Action{
		Needs: []tools.Need{s.root.Need(tools.Read)},
		Run: func(ctx context.Context, run tools.Runtime) (tools.Output, error) {
			if err := s.root.Check(); err != nil {
				return tools.Output{}, err
			}
			if _, err := os.Lstat(s.root.Real); err != nil {
				return tools.Output{}, s.root.Fault(err)
			}
			run.MayRead = readableIn(s.root, run)
			return s.run(ctx, run, call)
		},
	}
}

// readableIn judges what is found beneath a path by both of its names, if a link
// led there. The path itself has been judged already, and perhaps asked about.
func readableIn(root workspace.Path, run tools.Runtime) func(string) bool {
	return func(path string) bool {
		if path == root.Real || run.MayRead == nil {
			return true
		}
		linked := root.Named != root.Real && tools.Within(root.Real, path)
		return run.MayRead(path) && (!linked || run.MayRead(filepath.Join(root.Named, path[len(root.Real):])))
	}
}

func (s searchScope) run(ctx context.Context, run tools.Runtime, call finder) (tools.Output, error) {
	var links, ignored []search.Skip
	s.tree.Skipped = func(skip search.Skip) {
		if skip.Link {
			links = append(links, skip)
		} else {
			ignored = append(ignored, skip)
		}
	}
	limited, stop := context.WithTimeout(ctx, searchTime)
	defer stop()
	found, err := call.find(limited, run, s.tree)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = tools.Advise(fmt.Errorf("the search was stopped after %v", searchTime), "narrow its path")
	}
	output := tools.Output{Text: found, Advice: []string{narrowGlob, narrowGrep}}
	if err != nil || run.Nested { // a script would take a remark for a result
		return output, err
	}
	// A rule on all that a folder holds keeps the folder from being named too.
	readable := func(path string, isFolder bool) bool {
		return run.MayRead(path) && (!isFolder || run.MayRead(filepath.Join(path, "*")))
	}
	if found == "" {
		output.Text = call.none
		output.Advise(call.advice)
		brief, stop := context.WithTimeout(ctx, ignoredTime)
		defer stop()
		s.listSkips(&output, "Not searched, as git ignores them", ignored, func(skip search.Skip) bool {
			return readable(skip.Path, skip.Folder) && (call.holds(brief, run, s.tree.Only(skip)) || brief.Err() != nil)
		})
	}
	s.listSkips(&output, "Links not followed", links, func(skip search.Skip) bool {
		target, err := tools.Resolve(skip.Path)
		searched := call.byContent && tools.Within(s.root.Real, target)
		return err == nil && !searched && readable(skip.Path, skip.Folder) && readable(target, skip.Folder)
	})
	return output, ctx.Err()
}

// listSkips adds a line that names the first few skips that matter, if any do.
func (s searchScope) listSkips(output *tools.Output, heading string, skips []search.Skip, matters func(search.Skip) bool) {
	var names []string
	for _, skip := range skips {
		if !matters(skip) {
			continue
		}
		if len(names) == maxSkips {
			names = append(names, "and more")
			break
		}
		name := s.name(skip.Path)
		if skip.Folder {
			name += "/"
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		output.Text = strings.TrimSuffix(output.Text, "\n") + "\n[" + heading + ": " + strings.Join(names, ", ")
		output.Advise("; give one as path to search it")
		output.Text += "]"
	}
}

// name is a found file's path as the model can pass it to read.
func (s searchScope) name(path string) string {
	return text.Show(filepath.Join(s.root.Short, path[len(s.root.Real):]))
}
