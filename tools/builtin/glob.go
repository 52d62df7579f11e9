package builtin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/search"
	"sluice/tools/internal/mend"
)

const maxGlobFiles = 500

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
	holds := func(ctx context.Context, run tools.Runtime, tree search.Tree) bool {
		for path := range tree.Files(ctx) {
			if run.MayRead(path) {
				return true
			}
		}
		return false
	}
	return scope.action(finder{none: "No files match.", holds: holds, find: func(ctx context.Context, run tools.Runtime, tree search.Tree) (string, error) {
		var out strings.Builder
		count, most := 0, boundFor(run, maxGlobFiles)
		for path := range tree.Files(ctx) {
			if !run.MayRead(path) {
				continue
			}
			name := scope.name(path)
			if count == most.count || out.Len()+len(name) > most.size {
				return most.passed(out.String(), count, "files", narrowGlob)
			}
			out.WriteString(name + "\n")
			count++
		}
		return out.String(), ctx.Err()
	}}), nil
}
