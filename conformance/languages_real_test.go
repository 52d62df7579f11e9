//go:build unix

package conformance

import (
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// A realProject has a library with the function greet and an old error, and a user of that function.
type realProject struct {
	program, install string
	settings         string
	files            map[string]string
	library, user    string
	// A type error comes of replacing good with bad in the library.
	good, bad, says string
}

func realProjects() map[string]realProject {
	typescript := realProject{
		program: "tsc", install: "npm install -g typescript@7", library: "lib.ts", user: "main.ts", good: `"hello"`, bad: "42", says: "not assignable",
		files: map[string]string{
			"tsconfig.json": `{"compilerOptions": {"strict": true, "lib": ["es5"]}}`,
			"lib.ts":        "export function greet(): string {\n  return \"hello\";\n}\nexport const old = missing;\n",
			"main.ts":       "import { greet } from \"./lib\";\n\nexport const words = [\"🙂\", greet()];\n",
		},
	}
	older := typescript
	older.program, older.install = "typescript-language-server", "npm install -g typescript-language-server@5 typescript@5"
	older.settings = "language_servers: {typescript: {command: typescript-language-server, args: [--stdio], extensions: [ts]}}"
	return map[string]realProject{
		"typescript": typescript, "typescript-language-server": older,
		"gopls": {
			program: "gopls", install: "micromamba install -c conda-forge gopls", library: "lib.go", user: "main.go", good: `"hello"`, bad: "42", says: "cannot use 42",
			files: map[string]string{
				"go.mod":  "module example.com/m\n\ngo 1.22\n",
				"lib.go":  "package m\n\nfunc greet() string {\n\treturn \"hello\"\n}\n\nvar Old = missing\n",
				"main.go": "package m\n\nvar Words = []string{\"🙂\", greet()}\n",
			},
		},
		"pyright": {
			program: "pyright-langserver", install: "npm install -g pyright", library: "lib.py", user: "main.py", good: `"hello"`, bad: "42", says: "not assignable",
			files: map[string]string{
				"lib.py":  "def greet() -> str:\n    return \"hello\"\n\nold = missing\n",
				"main.py": "from lib import greet\n\nwords = [\"🙂\", greet()]\n",
			},
		},
	}
}

func TestRealLanguageServers(t *testing.T) {
	for name, p := range realProjects() {
		t.Run(name, func(t *testing.T) {
			realProgram(t, p.program, p.install)
			s := &served{undoable: newUndoable(t, editor.Config{Mode: event.ModeFull, Files: p.files, Settings: p.settings})}
			news := s.step(model.Edit(p.library, p.good, p.bad))
			if !strings.HasPrefix(news, p.library+":") || !strings.Contains(news, p.says) || strings.Contains(news, "\n") {
				t.Fatalf("the model is told %q; the notices are %s", news, s.notices())
			}
			equal(t, "the news of the mending", s.step(model.Edit(p.library, p.bad, p.good)), "")
			equal(t, "the news of a harmless change", s.step(model.Edit(p.user, "🙂", "🙂🙂")), "")
			equal(t, "how many are open", s.openCount(), 0)
			contains(t, "the news of a change to what another file uses", s.step(model.Edit(p.library, "greet", "hail")), p.user+":")
			equal(t, "the news of a command that mends it", s.step(model.Bash("sed s/hail/greet/ "+p.library+" > new && mv new "+p.library)), "")
			equal(t, "how many are open then", s.openCount(), 0)
			fresh := "fresh/" + p.library
			contains(t, "the news of a file in a new folder", s.step(model.Write(fresh, p.files[p.library])), fresh+":", "missing")
			s.step(model.Bash("rm -r fresh"))

			contains(t, "the definition", s.result(lspCall("definition", p.user, 3, "greet")), p.library+":", "greet()")
			contains(t, "the references", s.result(lspCall("references", p.user, 3, "greet")), p.library+":", p.user+":3:")

			before, _, _ := strings.Cut(p.files[p.library], "greet")
			equal(t, "the errors", s.step(lspCall("rename", p.library, 1+strings.Count(before, "\n"), "greet", "new_name", "hail")), "")
			renamed := strings.NewReplacer("greet", "hail", "🙂", "🙂🙂")
			s.has(p.library, renamed.Replace(p.files[p.library]), p.user, renamed.Replace(p.files[p.user]))
		})
	}
}
