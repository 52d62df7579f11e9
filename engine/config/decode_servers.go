package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sluice/engine/config/internal/tree"
)

// MCP servers have one shape in sluice's files and in other tools'.

// servers leaves out, with a warning, a server that cannot be started as
// things stand: editors often run sluice with fewer variables than a shell has.
func (d *decoder) servers(n *tree.Node) {
	for _, field := range d.fields(n) {
		server, unusable := d.server(field)
		origin := d.origin(field)
		d.add(entry{name: serverEntry(server.Name), value: field, apply: func(s *Settings) {
			s.Servers = slices.DeleteFunc(s.Servers, func(other Server) bool { return other.Name == server.Name })
			if unusable != "" {
				s.Warnings = append(s.Warnings, fmt.Sprintf("%s: the MCP server %s is left out: %s", origin, nameOf(field), unusable))
				return
			}
			s.Servers = append(s.Servers, server)
		}})
	}
}

func serverEntry(name string) string { return "mcp_servers." + tree.Quote(name) }

func (d *decoder) server(n *tree.Node) (server Server, unusable string) {
	alwaysLoad := d.key("always_load", "alwaysLoad")
	d.fields(n, "command", "args", "env", "url", "headers", "type", "oauth", alwaysLoad)
	expand := func(n *tree.Node) string {
		text, err := d.expand(n)
		if err != nil {
			unusable = cmp.Or(unusable, err.Error())
		}
		return text
	}
	table := func(n *tree.Node) map[string]string {
		values := map[string]string{}
		for _, field := range d.fields(n) {
			values[field.Key] = expand(field)
		}
		return values
	}
	server = Server{
		Name: n.Key, Transport: d.word(n.Get("type")),
		Command: expand(n.Get("command")), Env: table(n.Get("env")),
		URL: expand(n.Get("url")), Headers: table(n.Get("headers")),
	}
	for _, arg := range d.items(n.Get("args")) {
		server.Args = append(server.Args, expand(arg))
	}
	d.recently(n.Get(alwaysLoad), func(n *tree.Node) { server.AlwaysLoad = d.flag(n) })
	d.recently(n.Get("oauth"), func(n *tree.Node) { d.oauth(n, &server, expand) })
	if d.plugin != nil { // rules and matchers that were written for Claude Code know it by this name
		server.Name = "plugin_" + d.plugin.Name + "_" + n.Key
		d.addPluginEnv(server.Env)
	}
	if err := server.resolveTransport(); err != nil && unusable == "" {
		if unusable = err.Error(); d.strict() {
			d.fail(n, "the MCP server %s: %v", nameOf(n), err)
		}
	}
	return server, unusable
}

// resolveTransport works out the transport, and checks that the server has what that needs.
func (s *Server) resolveTransport() error {
	switch {
	case s.Transport == "" && s.URL == "":
		s.Transport = "stdio"
	case s.Transport == "" && s.Command == "", s.Transport == "streamable-http":
		s.Transport = "http"
	}
	switch s.Transport {
	case "":
		return errors.New("it has both a command and a url")
	case "stdio":
		if s.Command == "" {
			return errors.New("it needs a command or a url")
		}
	case "http", "sse":
		if _, err := webURL(s.URL); err != nil {
			return fmt.Errorf("its url %w", err)
		}
	default:
		return errors.New("its type must be one of stdio, http, sse")
	}
	return nil
}
