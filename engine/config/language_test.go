//go:build unix

package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestNamedLanguageServersComeFirstAndReplaceKnownOnes(t *testing.T) {
	named := []LanguageServer{{Name: "gopls", Command: "mine"}, {Name: "typescript"}, {Name: "pyright"}, {Name: "zls", Command: "zls"}}
	for off, want := range map[bool][]string{false: {"zls", "mine", "clangd", "rust-analyzer"}, true: {"zls", "mine"}} {
		var got []string
		for _, server := range (LanguageServers{Off: off, Named: named}).All() {
			got = append(got, server.Command)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with off %t, the commands are %q", off, got)
		}
	}
}

func TestFindingALanguageServer(t *testing.T) {
	t.Setenv("PATH", "")
	root := t.TempDir()
	for name, content := range map[string]string{
		"home/go/bin/installed": "", "project/tools/own": "", "5/bin/tsc": "", "7/bin/tsc": "",
		"5/package.json": `{"name": "typescript", "version": "5.9.3"}`, "7/package.json": `{"name": "typescript", "version": "7.1.2"}`,
	} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o700) != nil {
			t.Fatal("cannot write", name)
		}
	}
	for _, c := range []struct{ command, folder, want string }{
		{"installed", "", "home/go/bin/installed"}, {"./tools/own", "", "project/tools/own"}, {"tsc", "7/bin", "7/bin/tsc"},
		{"tsc", "5/bin", ""}, {"absent", "7/bin", ""},
	} {
		path, err := LanguageServer{Command: c.command}.Find(filepath.Join(root, "project"), []string{"HOME=" + root + "/home", "PATH=" + filepath.Join(root, c.folder)})
		if (err != nil) != (c.want == "") || err == nil && path != filepath.Join(root, c.want) {
			t.Errorf("%+v: found %q, %v", c, path, err)
		}
	}
}
