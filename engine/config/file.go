package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"sluice/engine/config/internal/tree"
	"sluice/engine/internal/textfile"
)

// The files that a project, or the home folder, may hold.
const (
	projectName     = ".sluice/config.yaml"
	claudeName      = ".claude/settings.json"
	claudeLocalName = ".claude/settings.local.json"
	mcpName         = ".mcp.json"
)

// A file is a place where settings may be, and what was last found there.
type file struct {
	path   string
	format format
	// inProject marks a file that anyone may have written.
	inProject bool
	// required marks a file that the user asked for by name.
	required bool
	// base is where the file's relative paths start.
	base string

	content
	// good is the latest text that had no fault, if hasGood.
	good    string
	hasGood bool
	// excused says that sluice has started, so that a fault can no longer stop it.
	excused bool
}

// content is a file's text, which is empty if it is absent, or why it cannot be read.
type content struct {
	text, unreadable string
	// empty tells a file with no text from one that is absent.
	empty bool
}

type format uint8

const (
	ownFormat    format = iota // config.yaml, profiles and patches
	claudeFormat               // .claude/settings.json
	mcpFormat                  // .mcp.json
	keysFormat                 // keys.yaml
	memoryFormat               // what the user trusted and granted in a project
)

// files lists where the settings for a project's folders may be, weakest first.
func (s Source) files(folders []string) []file {
	dir, root := s.ConfigDir(), folders[0]
	var files []file
	add := func(f file) {
		// In the home folder, the user's own files would pass for a project's as well.
		same := func(own file) bool {
			return !own.inProject && filepath.Base(own.path) == filepath.Base(f.path) && realPath(own.path) == realPath(f.path)
		}
		if f.path != "" && (!f.inProject || !slices.ContainsFunc(files, same)) {
			files = append(files, f)
		}
	}
	if s.Profile != "" {
		path := filepath.Join(profilesName, s.Profile+".yaml")
		add(file{path: under(dir, path), base: root, required: true})
	}
	add(file{path: under(s.Home(), claudeName), format: claudeFormat, base: under(s.Home(), ".claude")})
	add(file{path: under(dir, userName), base: root})
	add(file{path: under(dir, keysName), format: keysFormat})
	for _, project := range memories(root) {
		add(file{path: s.memoryPath(project), format: memoryFormat, base: root})
	}
	for _, folder := range folders {
		add(file{path: filepath.Join(folder, mcpName), format: mcpFormat, base: folder, inProject: true})
		add(file{path: filepath.Join(folder, claudeName), format: claudeFormat, base: folder, inProject: true})
		add(file{path: filepath.Join(folder, claudeLocalName), format: claudeFormat, base: folder, inProject: true})
		add(file{path: filepath.Join(folder, projectName), base: folder, inProject: true})
	}
	for _, patch := range s.Patches {
		add(file{path: s.absolute(patch), base: root, required: true})
	}
	return files
}

func (f *file) read() content {
	text, err := textfile.Read(f.path)
	pathErr, _ := errors.AsType[*fs.PathError](err)
	// A folder that is closed to the user counts as empty.
	closed := pathErr != nil && pathErr.Op == "stat" && errors.Is(err, fs.ErrPermission)
	switch {
	case err == nil, !f.required && (closed || textfile.Absent(err)):
		return content{text: text, empty: err == nil && text == ""}
	case pathErr != nil:
		return content{unreadable: fmt.Sprintf("%s: %v", f.path, pathErr.Err)}
	}
	return content{unreadable: err.Error()}
}

func (f *file) newLayer() layer {
	return layer{path: f.path, found: f.content != content{} && f.format != keysFormat && f.format != memoryFormat}
}

// decode reads text as this file's format. Beside an error it returns what it could make out.
func (f *file) decode(text string, env environ) (layer, error) {
	d := decoder{layer: f.newLayer(), file: f, env: env}
	parse, decode := tree.YAML, d.settings
	switch f.format {
	case claudeFormat:
		parse, decode = tree.JSON, d.claudeSettings
	case mcpFormat:
		parse, decode = tree.JSON, d.mcpServers
	case keysFormat:
		decode = d.keyFile
	case memoryFormat:
		decode = d.memory
	}
	if text == "" {
		return d.layer, nil
	}
	var root *tree.Node
	root, d.err = parse(text)
	decode(root)
	if d.err != nil {
		return d.layer, fmt.Errorf("%s:%w", f.path, d.err)
	}
	return d.layer, nil
}

// layer decodes the file as it is now or, if that fails, as it last was when it did not.
func (f *file) layer(env environ) (layer, error) {
	l, err := f.decode(f.text, env)
	if f.unreadable != "" {
		err = errors.New(f.unreadable)
	}
	if err != nil && f.hasGood {
		l, _ = f.decode(f.good, env)
	}
	return l, err
}
