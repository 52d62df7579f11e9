package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
)

// LanguageServers says which language servers may run.
type LanguageServers struct {
	// Off turns off those that sluice knows by itself. Named holds only what stronger layers have added since.
	Off bool
	// Named are those of the settings, weakest first.
	Named []LanguageServer
}

// A LanguageServer is a program that speaks LSP on its standard input and output.
type LanguageServer struct {
	Name string
	// Command is empty for a name that is turned off.
	Command string
	Args    []string
	Env     map[string]string
	// Languages maps each extension that it serves, in lower case and with its dot, to LSP's id for the language. "" is the usual id.
	Languages map[string]string
	// InitializationOptions and Settings are JSON, or empty.
	InitializationOptions, Settings string
}

// languageServers decodes servers by name, in the shape of a plugin's .lsp.json.
func (d *decoder) languageServers(n *tree.Node) {
	if d.isOff(n) {
		d.add(entry{name: "language_servers", value: n, apply: func(s *Settings) { s.LanguageServers = LanguageServers{Off: true} }})
		return
	}
	for _, field := range d.fields(n) {
		server, unusable := d.languageServer(field)
		origin := d.origin(field)
		d.add(entry{name: "language_servers." + tree.Quote(field.Key), value: field, apply: func(s *Settings) {
			if unusable != nil {
				s.Warnings = append(s.Warnings, fmt.Sprintf("%s: the language server %s is left out: %v", origin, nameOf(field), unusable))
				return
			}
			others := slices.DeleteFunc(s.LanguageServers.Named, func(other LanguageServer) bool { return other.Name == server.Name })
			s.LanguageServers.Named = slices.Clip(append(others, server))
		}})
	}
}

// isOff reports whether n is the word off, which stands in the place of a map.
func (d *decoder) isOff(n *tree.Node) bool {
	if n.Kind == tree.Text && d.word(n) != "off" && d.word(n) != "false" {
		d.fail(n, `%s must be off, or hold "name: value" pairs`, nameOf(n))
	}
	return n.Kind == tree.Text
}

func (d *decoder) languageServer(n *tree.Node) (server LanguageServer, unusable error) {
	if server.Name = n.Key; d.isOff(n) {
		return server, nil
	}
	d.fields(n, "command", "args", "extensions", "env", "extensionToLanguage", "initializationOptions", "settings")
	expand := func(n *tree.Node) string {
		text, err := d.expand(n)
		unusable = cmp.Or(unusable, err)
		return text
	}
	server.Command, server.Env, server.Languages = strings.TrimSpace(expand(n.Get("command"))), map[string]string{}, map[string]string{}
	for _, arg := range d.items(n.Get("args")) {
		server.Args = append(server.Args, expand(arg))
	}
	for _, field := range d.fields(n.Get("env")) {
		server.Env[field.Key] = expand(field)
	}
	if d.plugin != nil {
		d.addPluginEnv(server.Env)
	}
	for _, item := range d.items(n.Get("extensions")) {
		server.Languages[extension(d.raw(item))] = ""
	}
	for _, field := range d.fields(n.Get("extensionToLanguage")) {
		server.Languages[extension(field.Key)] = strings.TrimSpace(d.raw(field))
	}
	server.InitializationOptions, server.Settings = d.plainJSON(n.Get("initializationOptions")), d.plainJSON(n.Get("settings"))
	if unusable == nil && (server.Command == "" || len(server.Languages) == 0) {
		if unusable = errors.New("it needs a command and extensions, such as {command: zls, extensions: [.zig]}"); d.strict() {
			d.fail(n, "the language server %s: %v", nameOf(n), unusable)
		}
	}
	return server, unusable
}

// extension takes zig, .zig and *.zig alike.
func extension(text string) string {
	return "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(text), "*."))
}

// plainJSON encodes a value that no provider is sent, and so holds none of their keys.
func (d *decoder) plainJSON(n *tree.Node) string {
	if n.Kind == tree.Null {
		return ""
	}
	defer func(keys []string) { d.requestKeys = keys }(d.requestKeys)
	return string(d.appendJSON(nil, n))
}
