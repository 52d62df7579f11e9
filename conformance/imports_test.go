package conformance

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers says what each package, with all that lies beneath it, may import besides its own.
// The longest name that fits applies.
var layers = map[string][]string{
	".":            {"acp", "mapping", "coalesce", "engine", "tools"},
	"acp":          {"mapping", "coalesce", "engine", "tools"},
	"acp/wire":     {"engine/event"}, // mapping imports it, and must stay pure
	"mapping":      {"engine/event", "acp/wire"},
	"coalesce":     {"engine/event"},
	"engine":       {"tools"},
	"engine/event": {},
	"tools":        {"engine/event"},
	"conformance":  {"acp", "mapping", "coalesce", "engine", "tools"},
}

func mayImport(importer, imported string) bool {
	layer := importer
	for layers[layer] == nil {
		layer = path.Dir(layer)
	}
	return slices.ContainsFunc(append([]string{layer}, layers[layer]...), func(allowed string) bool {
		return strings.HasPrefix(imported+"/", allowed+"/")
	})
}

// It reads the files itself, so that those of every operating system count.
func TestImportsFollowTheLayers(t *testing.T) {
	t.Parallel()
	repository, edges := os.DirFS(".."), 0
	must(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			full, _ := strconv.Unquote(spec.Path.Value)
			if imported, ours := strings.CutPrefix(full, "sluice/"); ours {
				if edges++; !mayImport(path.Dir(name), imported) {
					t.Errorf("%s may not import %s", name, imported)
				}
			}
		}
		return nil
	}))
	if edges == 0 {
		t.Error("no imports were found")
	}
}

func TestLayersForbid(t *testing.T) {
	for _, edge := range [][2]string{
		{"engine/llm/chat", "acp/wire"}, {"engine", "mapping"}, {"engine/event/rawjson", "engine/llm"}, {"tools/builtin", "engine"},
		{"mapping", "acp"}, {"mapping", "engine/eventful"}, {"coalesce", "mapping"}, {"acp/cli", "conformance/internal/model"},
	} {
		if mayImport(edge[0], edge[1]) {
			t.Errorf("%s may import %s", edge[0], edge[1])
		}
	}
}

func TestTopLevelIsFixed(t *testing.T) {
	fixed := []string{"go.mod", "go.sum", "main.go", "acp", "mapping", "coalesce", "engine", "tools", "conformance", "README.md", "docs"}
	built := []string{"sluice", "sluice.exe", "dist"}
	entries, err := os.ReadDir("..")
	must(t, err)
	for _, entry := range entries {
		name := entry.Name()
		if name[0] != '.' && !slices.Contains(fixed, name) && !slices.Contains(built, name) && !slices.Contains([]string{".test", ".prof"}, path.Ext(name)) {
			t.Errorf("%s does not belong at the top level", name)
		}
	}
}
