package builtin

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sluice/tools"
)

func TestGrepAndGlob(t *testing.T) {
	f := newFilesFixture(t, nil)
	for name, content := range map[string]string{
		".gitignore": "build/\n", "a.go": numberedLines(12), "a_test.go": "needle\n", "app.config": "needle\n",
		"build/out.go": "needle\n", "src/b.go": "Needle\r\n", "src/deep/c.ts": inUTF16("a needle\n"), "z.bin": "needle\x00",
		"min.js": strings.Repeat("é", 5000) + "haystack" + strings.Repeat("é", 5000),
	} {
		f.put(name, content)
	}
	f.mayRead = func(path string) bool { return path != f.path("app.config") }
	for _, c := range []struct {
		tool string
		args fileArgs
		want string
	}{
		{"grep", fileArgs{"pattern": "(?i)needle$"}, "a_test.go\n1:needle\n\nsrc/b.go\n1:Needle\n\nsrc/deep/c.ts\n1:a needle\n"},
		{"grep", fileArgs{"pattern": "eedle", "glob": "!*_test.go", "files_only": true}, "src/b.go\nsrc/deep/c.ts\n"},
		{"grep", fileArgs{"pattern": "eedle", "path": "build"}, "build/out.go\n1:needle\n"},
		{"grep", fileArgs{"pattern": "eedle", "glob": "src/*.{go,ts}"}, "src/b.go\n1:Needle\n"},
		{"grep", fileArgs{"pattern": "<(1|3|12)>", "path": "a.go", "context": 1},
			"a.go\n1:line <1>\n2-line <2>\n3:line <3>\n4-line <4>\n--\n11-line <11>\n12:line <12>\n"},
		{"grep", fileArgs{"pattern": "haystack"}, "min.js\n1:[...]" + strings.Repeat("é", 50) + "haystack" + strings.Repeat("é", 146) + "[...]\n"},
		{"glob", fileArgs{"pattern": "*.go"}, "a.go\na_test.go\nsrc/b.go\n"},
		{"glob", fileArgs{"pattern": "./*.go"}, "a.go\na_test.go\n"},
		{"glob", fileArgs{"pattern": "**/*.ts"}, "src/deep/c.ts\n"},
		{"glob", fileArgs{"pattern": "*/*.go"}, "src/b.go\n"},
		{"glob", fileArgs{"pattern": "src/"}, "src/b.go\nsrc/deep/c.ts\n"},
		{"glob", fileArgs{"pattern": "{src,build}/b.go"}, "src/b.go\n"},
		{"glob", fileArgs{"pattern": filepath.ToSlash(f.path("src/*"))}, "src/b.go\n"},
		{"glob", fileArgs{"pattern": "*.config"}, "No files match."},
	} {
		f.says(c.tool, c.args, filepath.FromSlash(c.want))
	}
	f.refuses("grep", fileArgs{"pattern": "f("}, "missing closing )")
	f.refuses("grep", fileArgs{"pattern": "x", "path": "nowhere"}, "nowhere")
	f.refuses("glob", fileArgs{"pattern": "[a"}, "not a valid glob")
	f.refuses("glob", fileArgs{"pattern": strings.Repeat("{a,b}", 40)}, "alternatives")
}

func TestSearchesStopAtTheirLimits(t *testing.T) {
	f := newFilesFixture(t, nil)
	for i := range maxGlobFiles + 1 {
		f.put(strconv.Itoa(1000+i), "x\n"+strings.Repeat("y", 300)+"\n")
	}
	for _, c := range []struct{ tool, pattern, end string }{
		{"glob", "*", "1499\n[There is more after these 500 files"},
		{"grep", "x", "1249\n1:x\n[There is more after these 250 matches"},
		{"grep", "y", "y\n[There is more after these 99 matches"},
	} {
		if got := f.must(c.tool, fileArgs{"pattern": c.pattern}).Text; !strings.Contains(got, c.end) || len(got) > tools.MaxResult {
			t.Errorf("%v gave %d bytes that end %q", c, len(got), got[len(got)-100:])
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		action, _ := f.prepare(c.tool, fileArgs{"pattern": c.pattern})
		if _, err := action.Run(ctx, tools.Runtime{}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled, %s gave %v", c.tool, err)
		}
	}
}
