package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/tools/process"
)

// knownLanguageServers need no setting. Of those with one name, the first that is installed serves.
func knownLanguageServers() []LanguageServer {
	serving := func(extensions string) map[string]string {
		languages := map[string]string{}
		for extension := range strings.FieldsSeq(extensions) {
			languages[extension] = ""
		}
		return languages
	}
	scripts, python := serving(".ts .tsx .mts .cts .js .jsx .mjs .cjs"), serving(".py .pyi")
	return []LanguageServer{
		// With a delay, gopls answers for the changed package first, and for its users a second later.
		{Name: "gopls", Command: "gopls", Languages: serving(".go"), Settings: `{"gopls":{"diagnosticsDelay":"0s"}}`},
		{Name: "typescript", Command: "tsc", Args: []string{"--lsp", "--stdio"}, Languages: scripts},
		{Name: "typescript", Command: "tsgo", Args: []string{"--lsp", "--stdio"}, Languages: scripts},
		{Name: "typescript", Command: "typescript-language-server", Args: []string{"--stdio"}, Languages: scripts,
			InitializationOptions: `{"disableAutomaticTypingAcquisition":true}`},
		{Name: "pyright", Command: "pyright-langserver", Args: []string{"--stdio"}, Languages: python},
		{Name: "pyright", Command: "basedpyright-langserver", Args: []string{"--stdio"}, Languages: python},
		{Name: "clangd", Command: "clangd", Languages: serving(".c .h .cc .cpp .cxx .hh .hpp .hxx")},
		{Name: "rust-analyzer", Command: "rust-analyzer", Languages: serving(".rs"), Env: map[string]string{"RUSTUP_AUTO_INSTALL": "0"}},
	}
}

// All lists the servers that are not off, in the order in which they are tried for a file.
func (l LanguageServers) All() []LanguageServer {
	all := slices.Clone(l.Named)
	slices.Reverse(all)
	for _, known := range knownLanguageServers() {
		if !l.Off && !slices.ContainsFunc(l.Named, func(named LanguageServer) bool { return named.Name == known.Name }) {
			all = append(all, known)
		}
	}
	return slices.DeleteFunc(all, func(server LanguageServer) bool { return server.Command == "" })
}

// Find returns the path of the server's program. A relative one starts from the project. A bare name is
// looked for on env's PATH, and then where installers put such programs without adding the folder to it.
func (s LanguageServer) Find(project string, env []string) (string, error) {
	command := s.Command
	if command != filepath.Base(command) && !filepath.IsAbs(command) {
		command = filepath.Join(project, command)
	}
	folders := []string{s.Env["PATH"], environ(env).get("PATH")}
	for _, folder := range []string{"go/bin", ".cargo/bin", ".local/bin"} {
		folders = append(folders, under(environ(env).get("HOME"), folder))
	}
	path, err := process.LookPath(command, []string{"PATH=" + strings.Join(append(folders, "/opt/homebrew/bin"), string(filepath.ListSeparator))})
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot find the program %s", s.Command)
	case s.Command == "tsc" && typeScriptVersion(path) < 7:
		return "", errors.New("tsc is a language server only from TypeScript 7 on")
	}
	return path, nil
}

// typeScriptVersion returns the major version of the package that tsc belongs to, or 0.
func typeScriptVersion(tsc string) int64 {
	target, _ := filepath.EvalSymlinks(tsc)
	for _, manifest := range []string{"../../package.json", "../node_modules/typescript/package.json"} { // the second is npm's on Windows
		data, _ := os.ReadFile(filepath.Join(target, manifest))
		if gjson.GetBytes(data, "name").Str == "typescript" {
			major, _, _ := strings.Cut(gjson.GetBytes(data, "version").Str, ".")
			return gjson.Parse(major).Int()
		}
	}
	return 0
}
