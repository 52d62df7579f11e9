package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/search"
	"sluice/tools/builtin/internal/text"
	"sluice/tools/builtin/internal/workspace"
	"sluice/tools/internal/mend"
)

const (
	maxGlobFiles = 500
	searchTime   = time.Minute
)

// The advice that ends a search with too many results.
const (
	narrowGlob = "; narrow pattern or path"
	narrowGrep = "; narrow pattern, path or glob"
)

var errNoPattern = errors.New("pattern is empty")

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" description:"Folder to search"`
}

func (f *Files) globTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name:        "glob",
			Description: "Find files by a pattern such as src/**/*.ts. One without a slash matches names at any depth. Skips what .gitignore excludes.",
			Schema:      tools.SchemaOf[globArgs](),
			Traits: event.Traits{
				Kind: event.ToolSearch, Effect: event.EffectNone, Family: event.FamilyRead, Aliases: []string{"Glob"},
				Title: "Find", Args: event.ArgRoles{Subject: "pattern", Path: "path"},
				Spellings: event.Spellings{
					Names: []string{"find", "find_files", "glob_file_search"},
					Args: map[string][]string{
						"pattern": {"glob", "glob_pattern"},
						"path":    {"dir_path", "directory", "target_directory"},
					},
				},
			},
		},
		Mending:    mend.Rules{Ignored: []string{"description"}},
		Concurrent: true,
		Prepare:    tools.Typed(f.prepareGlob),
	}
}

func (f *Files) prepareGlob(args globArgs) (tools.Action, error) {
	if args.Pattern == "" {
		return tools.Action{}, tools.Advise(errNoPattern, "* lists every file")
	}
	scope, err := f.searchScope(cmp.Or(args.Path, "."), args.Pattern)
	if err != nil {
		return tools.Action{}, err
	}
	return scope.action(func(ctx context.Context, run tools.Runtime) (string, error) {
		var out strings.Builder
		count := 0
		for path := range scope.tree.Files(ctx) {
			if !run.MayRead(path) {
				continue
			}
			name := scope.name(path)
			if count == maxGlobFiles || out.Len()+len(name) > pageSize {
				return out.String() + fmt.Sprintf("[There is more after these %d files%s.]\n", count, narrowGlob), nil
			}
			out.WriteString(name + "\n")
			count++
		}
		return cmp.Or(out.String(), "No files match."), ctx.Err()
	}), nil
}

// A searchScope is where grep or glob looks.
type searchScope struct {
	root workspace.Path
	tree search.Tree
}

// searchScope moves the plain folders at the start of a glob into the path, so
// that the folder which is judged is the one which is searched.
func (f *Files) searchScope(name, glob string) (scope searchScope, err error) {
	if base, rest := doublestar.SplitPattern(glob); base != "." && !strings.HasPrefix(glob, "!") {
		if !filepath.IsAbs(base) && base != "~" && !strings.HasPrefix(base, "~/") {
			base = filepath.Join(name, base)
		}
		name, glob = base, "./"+rest
	}
	if scope.root, err = f.workspace.Locate(name); err != nil {
		return scope, err
	}
	scope.tree = search.Tree{Root: scope.root.Real, Top: scope.root.Root}
	if glob != "" {
		scope.tree.Glob, err = search.ParseGlob(glob)
	}
	return scope, err
}

func (s searchScope) action(find func(ctx context.Context, run tools.Runtime) (string, error)) tools.Action {
	return tools.Action{
		Needs: []tools.Need{s.root.Need(tools.Read)},
		Run: func(ctx context.Context, run tools.Runtime) (tools.Output, error) {
			if err := s.root.Check(); err != nil {
				return tools.Output{}, err
			}
			if _, err := os.Lstat(s.root.Real); err != nil {
				return tools.Output{}, s.root.Fault(err)
			}
			limited, stop := context.WithTimeout(ctx, searchTime)
			defer stop()
			// The root itself has been judged already, and perhaps asked about.
			mayRead := run.MayRead
			run.MayRead = func(path string) bool { return path == s.root.Real || mayRead == nil || mayRead(path) }
			found, err := find(limited, run)
			if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
				err = tools.Advise(fmt.Errorf("the search was stopped after %v", searchTime), "narrow its path")
			}
			return tools.Output{Text: found, Advice: []string{narrowGlob, narrowGrep}}, err
		},
	}
}

// name is a found file's path as the model can pass it to read.
func (s searchScope) name(path string) string {
	return text.Show(filepath.Join(s.root.Short, path[len(s.root.Real):]))
}
