// Package config turns files, variables and flags into [Settings].
//
// Every source of settings is a layer, and a layer is a list of entries, each of
// which knows where it was written and how to apply itself. [Live.Load] reads the
// files; one pure function, merge, decodes them and applies the entries, weakest
// first. The same entries are what --dump-config prints and what a user is shown
// before trusting a project.
//
// docs/settings.md describes the files.
package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"sluice/engine/journal"
	"sluice/tools"
)

// Version is sluice's version. Releases set it with -ldflags.
var Version = "0.2.0"

// DefaultWindow is the context size, in tokens, to assume when nothing tells the true one.
const DefaultWindow = 128_000

// A Source is what the process was started with.
type Source struct {
	Environ []string
	// Profile names a file in the profiles folder; Patches are paths.
	Profile string
	Patches []string
	// Model, Mode, Effort and MaxCost are the flags of those names.
	Model, Mode, Effort, MaxCost string
}

// The entries of [Source.ConfigDir].
const (
	userName     = "config.yaml"
	keysName     = "keys.yaml"
	profilesName = "profiles"
	projectsName = "projects"
)

var errNoHome = errors.New("there is no folder to save in: set HOME or SLUICE_HOME")

// Getenv returns a variable of Environ, or "".
func (s Source) Getenv(name string) string { return environ(s.Environ).get(name) }

// Home returns the user's home folder, or "" if the environment names none.
func (s Source) Home() string {
	if runtime.GOOS == "windows" {
		return s.folder("USERPROFILE")
	}
	return s.folder("HOME")
}

// ConfigDir returns the folder of the user's settings, or "" if there is no home.
func (s Source) ConfigDir() string { return s.ownDir("XDG_CONFIG_HOME", "APPDATA", ".config") }

// SessionsDir returns the folder of the journals, or "" if there is no home.
func (s Source) SessionsDir() string {
	return under(s.ownDir("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state"), "sessions")
}

// TokensDir returns the folder of MCP servers' OAuth tokens, or "" if there is no home.
func (s Source) TokensDir() string {
	return under(s.ownDir("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state"), "mcp-tokens")
}

func (s Source) ownDir(xdg, windows, unix string) string {
	if dir := s.Getenv("SLUICE_HOME"); dir != "" {
		return s.absolute(dir)
	}
	base := s.folder(xdg)
	switch {
	case base != "":
	case runtime.GOOS == "windows":
		base = s.folder(windows)
	case runtime.GOOS == "darwin":
		base = under(s.Home(), "Library/Application Support")
	default:
		base = under(s.Home(), unix)
	}
	return under(base, "sluice")
}

// folder ignores a relative value, which would put the user's files in whatever project is open.
func (s Source) folder(variable string) string {
	if dir := s.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return ""
}

// absolute also expands ~, since editors start sluice without a shell.
func (s Source) absolute(path string) string {
	path = expandHome(path, s.Home())
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func expandHome(path, home string) string {
	if home != "" && (path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// under is [filepath.Join], except that nothing lies under a folder that is unknown.
func under(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// Protected lists the files and folders that decide what sluice may do in cwd,
// whether or not they exist. [Settings.Protected] adds those of plugins.
func (s Source) Protected(cwd string) []string { return s.Open(cwd).protected }

// protected has the sessions too: a journal holds its session's mode, and hooks leave scripts there.
func (s Source) protected(folders []string, files []file) []string {
	dir, home := s.ConfigDir(), s.Home()
	paths := append(s.Secrets(), under(dir, profilesName), under(dir, projectsName), s.SessionsDir(),
		under(home, claudeLocalName), under(home, pluginsName), under(home, installedName))
	for _, folder := range folders {
		for _, name := range []string{filepath.Dir(projectName), mcpName, claudeName, claudeLocalName} {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	for _, f := range files {
		paths = append(paths, f.path)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// Secrets lists the files that hold keys, the folder of stored contents, which may, and that of tokens.
func (s Source) Secrets() []string {
	path := under(s.ConfigDir(), keysName)
	if path == "" {
		return nil
	}
	secrets := []string{path, path + draftSuffix}
	if dir := s.SessionsDir(); dir != "" {
		secrets = append(secrets, journal.Store{Dir: dir}.ContentsDir(), s.TokensDir())
	}
	return secrets
}

// projectFolders lists the folders from the git root down to cwd, or else cwd alone.
func (s Source) projectFolders(cwd string) []string {
	cwd = realPath(s.absolute(cwd))
	root, _ := tools.GitRoot(cwd, realPath(s.Home()))
	return tools.Folders(root, cwd)
}

// realPath follows the links in a path that exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}
