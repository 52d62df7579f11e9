package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
)

// Claude Code installs plugins, and lists them in a file of its own.
const (
	pluginsName   = ".claude/plugins"
	installedName = pluginsName + "/installed_plugins.json"
	manifestName  = ".claude-plugin/plugin.json"
)

// A Plugin is a Claude Code plugin that is installed and enabled. Its hooks and servers are among the settings' own.
type Plugin struct {
	// Name goes before the names of its parts, as in name:skill.
	Name string
	// Dir is its folder, ${CLAUDE_PLUGIN_ROOT}. Data is ${CLAUDE_PLUGIN_DATA}, which may not exist yet.
	Dir, Data string
	// Skills, Commands and Agents are the folders or single files that may hold those, as absolute paths.
	Skills, Commands, Agents []string

	// options are the values of ${user_config.NAME}.
	options map[string]string
	// bin is the folder of its programs, if it has one.
	bin string
}

// Env lists the variables that the plugin's programs are given, as NAME=value.
func (p *Plugin) Env() []string {
	env := []string{"CLAUDE_PLUGIN_ROOT=" + p.Dir, "CLAUDE_PLUGIN_DATA=" + p.Data}
	for _, name := range slices.Sorted(maps.Keys(p.options)) {
		env = append(env, "CLAUDE_PLUGIN_OPTION_"+strings.ToUpper(name)+"="+p.options[name])
	}
	return env
}

const optionPrefix = "${user_config."

// fill replaces the plugin's placeholders in text.
func (p *Plugin) fill(text string) (string, error) {
	if p == nil || !strings.Contains(text, "${") {
		return text, nil
	}
	pairs := []string{"${CLAUDE_PLUGIN_ROOT}", p.Dir, "${CLAUDE_PLUGIN_DATA}", p.Data}
	for name, value := range p.options {
		pairs = append(pairs, optionPrefix+name+"}", value)
	}
	text = strings.NewReplacer(pairs...).Replace(text)
	if _, rest, unset := strings.Cut(text, optionPrefix); unset {
		name, _, _ := strings.Cut(rest, "}")
		return "", fmt.Errorf("the plugin's option %s is not under pluginConfigs in ~/%s", tree.Quote(name), claudeName)
	}
	return text, nil
}

// A pluginReader finds the plugins that the settings enable, and decodes their files.
// No fault in one stops sluice, as the user did not write them.
type pluginReader struct {
	home, project string
	env           environ
	read          func(path string) content
	layers        []layer
}

// plugins returns a layer for each file that it read. With none enabled it reads nothing.
func (r pluginReader) plugins(chosen switches) []layer {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(chosen.plugins)), func(id string) bool { return !chosen.plugins[id] })
	if len(ids) == 0 || r.home == "" {
		return nil
	}
	list, installed := r.open(filepath.Join(r.home, installedName), nil)
	for _, id := range ids {
		dir := r.folderOf(installed.Get("plugins").Get(id))
		switch {
		case dir == "":
			list.skip(installed, "the plugin %s is enabled, but not installed for this project; install it with Claude Code", tree.Quote(id))
		case !isDir(dir):
			list.warn(installed.Get("plugins").Get(id), "the plugin %s is left out: its folder, %s, is missing", tree.Quote(id), dir)
		default:
			r.plugin(id, dir, chosen.pluginOptions[id])
			list.add(entry{name: "installed." + tree.Quote(id), value: &tree.Node{Kind: tree.Text, Text: dir, Line: installed.Get("plugins").Get(id).Line}})
		}
	}
	for _, n := range installed.Get("plugins").Children {
		if !chosen.plugins[n.Key] {
			list.skip(n, "the plugin %s is not enabled here, by enabledPlugins", nameOf(n))
		}
	}
	list.found = true
	r.keep(list)
	return r.layers
}

// folderOf picks, among a plugin's installations, the one for this project, or else the user's.
func (r *pluginReader) folderOf(n *tree.Node) (dir string) {
	installs := n.Children
	if n.Kind == tree.Map { // the list's first format
		installs = []*tree.Node{n}
	}
	for _, install := range installs {
		path, project := expandHome(install.Get("installPath").Text, r.home), install.Get("projectPath").Text
		switch {
		case !filepath.IsAbs(path):
		case project == "":
			dir = filepath.Clean(path)
		case slices.Contains(memories(r.project), realPath(project)):
			return filepath.Clean(path)
		}
	}
	return dir
}

func (r *pluginReader) plugin(id, dir string, options map[string]string) {
	p := &Plugin{Dir: dir, Data: filepath.Join(r.home, pluginsName, "data", plainName(id)), options: map[string]string{}}
	d, manifest := r.open(filepath.Join(dir, manifestName), p)
	d.manifest(manifest, id)
	maps.Copy(p.options, options)
	r.part(d, manifest.Get("hooks"), "hooks/hooks.json", (*decoder).hooks)
	r.part(d, manifest.Get("mcpServers"), mcpName, (*decoder).servers)
	r.part(d, manifest.Get("lspServers"), ".lsp.json", (*decoder).languageServers)
	if bin := filepath.Join(dir, "bin"); isDir(bin) {
		p.bin = bin
	}
	d.add(entry{name: pluginPrefix + p.Name, value: textNode(id), apply: func(s *Settings) { s.Plugins = slices.Clip(append(s.Plugins, *p)) }})
	if !d.found {
		d.path, d.found = dir, true
	}
	r.keep(d)
}

// pluginPrefix starts the name of each entry that is a plugin.
const pluginPrefix = "plugins."

// manifest gives the plugin its name, its options' defaults and the places of its Markdown files.
func (d *decoder) manifest(root *tree.Node, id string) {
	d.fields(root, "name", "skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "userConfig",
		"displayName", "version", "author", "homepage", "repository", "license", "keywords", "category", "metadata", "defaultEnabled")
	p := d.plugin
	name, _, _ := strings.Cut(id, "@")
	p.Name = plainName(cmp.Or(strings.TrimSpace(root.Get("name").Text), name))
	for _, option := range root.Get("userConfig").Children {
		if preset := option.Get("default"); preset.Kind == tree.Text {
			p.options[option.Key] = preset.Text
		}
	}
	// Its skills add to the usual ones, while its commands and agents replace them.
	p.Skills = p.withUsual(d.pluginPaths(listed(root.Get("skills"))), "skills")
	if p.Commands = d.pluginPaths(listed(root.Get("commands"))); p.Commands == nil {
		p.Commands = p.withUsual(nil, "commands")
	}
	if p.Agents = d.pluginPaths(listed(root.Get("agents"))); p.Agents == nil {
		p.Agents = p.withUsual(nil, "agents")
	}
}

func (p *Plugin) withUsual(paths []string, usual string) []string {
	if path := filepath.Join(p.Dir, usual); !slices.Contains(paths, path) {
		return append(paths, path)
	}
	return paths
}

// part decodes a plugin's hooks or servers: those in a field of its manifest, in the files named there, and in the usual file.
func (r *pluginReader) part(manifest *decoder, field *tree.Node, usual string, decode func(*decoder, *tree.Node)) {
	// They may be written with or without the field's name around them.
	unwrapped := func(n *tree.Node) *tree.Node {
		if inner := n.Get(field.Key); inner.Kind != tree.Null {
			return inner
		}
		return n
	}
	var named []string
	for _, n := range listed(field) {
		if n.Kind == tree.Map {
			decode(manifest, unwrapped(n))
		} else {
			named = append(named, manifest.pluginPaths([]*tree.Node{n})...)
		}
	}
	for _, path := range manifest.plugin.withUsual(named, usual) {
		d, root := r.open(path, manifest.plugin)
		if !d.found && slices.Contains(named, path) {
			manifest.warn(field, "%s is missing", path)
		}
		decode(d, unwrapped(root))
		r.keep(d)
	}
}

// open parses a file that may be absent, and returns its decoder.
func (r *pluginReader) open(path string, p *Plugin) (*decoder, *tree.Node) {
	f := &file{path: path, format: claudeFormat, base: r.project, content: r.read(path)}
	d := &decoder{layer: f.newLayer(), file: f, env: r.env, plugin: p}
	root, err := tree.JSON(f.text)
	if err != nil { // a hook that is cut short may have lost its condition
		d.err, root = err, &tree.Node{Line: 1}
	}
	if f.unreadable != "" {
		d.warnings = append(d.warnings, f.unreadable)
	}
	return d, root
}

func (r *pluginReader) keep(d *decoder) {
	if d.err != nil {
		d.warnings = append(d.warnings, strings.Map(printable, fmt.Sprintf("%s:%v (the file is not in force)", d.file.path, d.err)))
		d.entries = slices.DeleteFunc(d.entries, func(e entry) bool { return !strings.HasPrefix(e.name, pluginPrefix) })
	}
	r.layers = append(r.layers, d.layer)
}

// pluginPaths decodes paths, each of which must be within the plugin.
func (d *decoder) pluginPaths(items []*tree.Node) (paths []string) {
	for _, item := range items {
		if path := strings.TrimPrefix(item.Text, "${CLAUDE_PLUGIN_ROOT}/"); filepath.IsLocal(path) {
			paths = append(paths, filepath.Join(d.plugin.Dir, path))
		} else {
			d.warn(item, "%s is not a path within the plugin", item)
		}
	}
	return paths
}

// listed takes a lone value for a list of one.
func listed(n *tree.Node) []*tree.Node {
	if n.Kind == tree.List || n.Kind == tree.Null {
		return n.Children
	}
	return []*tree.Node{n}
}

// plainName keeps to the characters that the name of a folder or of a tool can always have.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, name)
}

// addPluginEnv gives one of a plugin's servers the plugin's variables, beside its own.
func (d *decoder) addPluginEnv(env map[string]string) {
	for _, pair := range append(d.plugin.Env(), projectVariable+"="+d.file.base) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = cmp.Or(env[name], value)
	}
}

// withPluginPrograms puts plugins' programs last on the PATH, so that none hides one of the user's.
func (s Settings) withPluginPrograms(env environ) environ {
	for _, p := range s.Plugins {
		if path := env.get("PATH"); p.bin != "" && path != "" {
			env = append(env, "PATH="+path+string(filepath.ListSeparator)+p.bin)
		}
	}
	return env
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
