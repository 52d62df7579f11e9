package builtin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/builtin/internal/search"
	"sluice/tools/internal/mend"
)

const (
	maxGrepMatches = 250
	maxGrepContext = 20
)

type grepArgs struct {
	Pattern   string  `json:"pattern"`
	Path      string  `json:"path,omitempty" description:"File or folder"`
	Glob      string  `json:"glob,omitempty" description:"Like *.{ts,tsx} or !*_test.go"`
	Context   float64 `json:"context,omitempty" type:"integer" minimum:"0" description:"Lines around each match"`
	FilesOnly bool    `json:"files_only,omitempty"`
}

func (f *Files) grepTool() tools.Tool {
	return tools.Tool{
		ToolSpec: event.ToolSpec{
			Name: "grep",
			Description: "Search file contents, line by line, with an RE2 regular expression; start it with (?i) to ignore case. " +
				"Skips binaries and what .gitignore excludes, unless path names it. Prefer this to grep in bash.",
			Schema: tools.SchemaOf[grepArgs](),
			Traits: event.Traits{
				Kind: event.ToolSearch, Effect: event.EffectNone, Family: event.FamilyRead, Aliases: []string{"Grep"},
				Title: "Search", Args: event.ArgRoles{Subject: "pattern", Path: "path", Glob: "glob"},
				Spellings: event.Spellings{
					Names: []string{"grep_search", "grep_files", "search_files", "search_file_content", "rg"},
					Args: map[string][]string{
						"pattern":    {"query", "regex"},
						"path":       {"dir_path", "directory"},
						"glob":       {"include", "include_pattern", "file_pattern"},
						"context":    {"-C", "context_lines"},
						"files_only": {"names_only"},
					},
				},
			},
		},
		Mending: mend.Rules{
			Ignored: []string{"description", "-n"}, Translate: translateGrep,
			Advice: map[string]string{"type": "give a glob such as *.go", "-A": "use context", "-B": "use context"},
		},
		Concurrent: true,
		Prepare:    tools.Typed(f.prepareGrep),
	}
}

func (f *Files) prepareGrep(args grepArgs) (tools.Action, error) {
	pattern, err := search.Compile(args.Pattern)
	if err != nil {
		return tools.Action{}, tools.Advise(err, `put \ before a character to take it literally (RE2 has no look-around or back-references)`)
	}
	if args.Pattern == "" {
		return tools.Action{}, tools.Advise(errNoPattern, "to list files, use glob")
	}
	scope, err := f.searchScope(cmp.Or(args.Path, "."), args.Glob)
	if err != nil {
		return tools.Action{}, err
	}
	grep := func(run tools.Runtime, tree search.Tree, limit int) search.Grep {
		return search.Grep{
			Tree:      tree,
			Pattern:   pattern,
			Context:   min(wholeNumber(args.Context), maxGrepContext),
			Limit:     limit,
			FirstOnly: args.FilesOnly,
			Encodings: f.workspace.Encodings(),
			MayRead:   run.MayRead,
			Redact:    redactor(run),
		}
	}
	call := finder{none: "No matches.", advice: patternAdvice(args.Pattern), byContent: args.Glob == ""}
	call.holds = func(ctx context.Context, run tools.Runtime, tree search.Tree) bool {
		hits, _ := grep(run, tree, 1).Run(ctx)
		return len(hits) > 0
	}
	call.find = func(ctx context.Context, run tools.Runtime, tree search.Tree) (string, error) {
		most := boundFor(run, maxGrepMatches)
		hits, err := grep(run, tree, most.count+1).Run(ctx) // one more shows that there are more
		found, tooMany := scope.showHits(hits, args, most)
		if strings.Contains(found, "\ufffd") && !run.Nested {
			found += "[\ufffd may stand for text that is not UTF-8, which the user's encodings setting would make searchable.]\n"
		}
		return found, cmp.Or(err, tooMany)
	}
	return scope.action(call), nil
}

// patternAdvice names the habits from other greps that make a pattern match nothing here.
func patternAdvice(pattern string) (advice string) {
	escapes := strings.NewReplacer(`\\`, "", `[^\n]`, "", `\r\n]`, "").Replace(pattern)
	if strings.Contains(escapes, `\|`) {
		advice += "\n[\\| matches a | itself. For alternatives, write a|b.]"
	}
	if strings.Contains(escapes, `\n`) || strings.Contains(escapes, "\n") || strings.Contains(escapes, "(?s)") || strings.Contains(escapes, `[\s\S]`) {
		advice += "\n[A match cannot span lines. Search for one line, with context.]"
	}
	return advice
}

// showHits lists each file's lines under its name, marked as grep -n marks them.
func (s searchScope) showHits(hits []search.Hit, args grepArgs, most bound) (string, error) {
	var out strings.Builder
	matches := 0
	for i, hit := range hits {
		heading := s.name(hit.Path) + "\n"
		if i > 0 && !args.FilesOnly {
			heading = "\n" + heading
		}
		for j, line := range hit.Lines {
			row := heading
			if j > 0 && args.Context > 0 && line.Number > hit.Lines[j-1].Number+1 {
				row = "--\n"
			}
			if !line.Match {
				row += fmt.Sprintf("%d-%s\n", line.Number, line.Text)
			} else if !args.FilesOnly {
				row += fmt.Sprintf("%d:%s\n", line.Number, line.Text)
			}
			if line.Match && matches == most.count || out.Len()+len(row) > most.size {
				return most.passed(out.String(), matches, "matches", narrowGrep)
			}
			if line.Match {
				matches++
			}
			out.WriteString(row)
			heading = ""
		}
	}
	return out.String(), nil
}
