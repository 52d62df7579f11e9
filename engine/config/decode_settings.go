package config

import (
	"slices"
	"strings"

	"sluice/engine/config/internal/tree"
	"sluice/tools"
)

// settings decodes sluice's own format.
func (d *decoder) settings(root *tree.Node) {
	names := append(optionNames(""), "providers", "permissions", "hooks", "mcp_servers", "language_servers", "sandbox", "encodings", "check")
	for _, n := range d.fields(root, names...) {
		switch n.Key {
		case "providers":
			d.providers(n)
		case "permissions":
			d.permissions(n)
		case "hooks":
			d.hooks(n)
		case "mcp_servers":
			d.servers(n)
		case "language_servers":
			d.languageServers(n)
		case "sandbox":
			d.sandbox(n)
		case "check":
			d.checks(n)
		case "encodings":
			d.encodings(n)
		case "retry", "subagents":
			for _, field := range d.fields(n, optionNames(n.Key+".")...) {
				d.option(n.Key+"."+field.Key, field)
			}
		default:
			d.option(n.Key, n)
		}
	}
}

// mcpServers decodes .mcp.json.
func (d *decoder) mcpServers(root *tree.Node) {
	d.fields(root, "mcpServers")
	d.servers(root.Get("mcpServers"))
}

// optionNames lists the names that may come next after prefix.
func optionNames(prefix string) (names []string) {
	for _, o := range options() {
		if rest, ok := strings.CutPrefix(o.name, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func (d *decoder) option(name string, n *tree.Node) {
	for _, o := range options() {
		if o.name == name {
			d.parse(n, func(text string) error {
				e, err := o.entry(text)
				e.value = n
				d.add(e)
				return err
			})
		}
	}
}

// entry checks a value for the option, and returns the entry that sets it.
func (o option) entry(text string) (entry, error) {
	apply := func(s *Settings) { _ = o.set(s, text) } // checked below
	return entry{name: o.name, value: textNode(text), apply: apply}, o.set(new(Settings), text)
}

func textNode(text string) *tree.Node { return &tree.Node{Kind: tree.Text, Text: text} }

func (d *decoder) encodings(n *tree.Node) {
	for _, field := range d.fields(n) {
		encoding, err := tools.ParseEncoding(field.Key, d.text(field), d.file.base)
		if err != nil {
			d.fail(field, "%v", err)
			continue
		}
		d.add(entry{name: "encodings." + tree.Quote(field.Key), adds: true, value: field, apply: func(s *Settings) {
			s.Encodings = append(s.Encodings, encoding)
		}})
	}
}

func (d *decoder) providers(n *tree.Node) {
	if d.file.inProject {
		d.fail(n, "a project cannot set providers, since they decide where a key is sent; move this to your own %s", userName)
		return
	}
	for _, field := range d.fields(n) {
		p := d.provider(field)
		d.add(entry{name: "providers." + p.id, value: field, apply: func(s *Settings) { s.providers.put(p) }})
	}
}

func (d *decoder) provider(n *tree.Node) provider {
	d.fields(n, "preset", "base_url", "dialect", "key_env", "key_command", "models", "headers", "body")
	if n.Key == "" || n.Key == envProvider || strings.ContainsAny(n.Key, "/ \t\n") {
		d.fail(n, "a provider cannot be called %s: choose a word other than %q, without a slash", tree.Quote(n.Key), envProvider)
	}
	p := provider{id: n.Key, flavor: presetNamed(n.Key).ID, models: d.models(n.Get("models"))}
	d.parse(n.Get("preset"), func(text string) error {
		var ids []string
		for _, preset := range sharedPresets() {
			ids = append(ids, preset.ID)
		}
		return oneOf(&p.flavor, text, ids)
	})
	d.parse(n.Get("base_url"), func(text string) error { return baseURL(&p.baseURL, text) })
	d.parse(n.Get("dialect"), func(text string) error { return oneOf(&p.dialect, text, dialects()) })
	if name := d.raw(n.Get("key_env")); isVariable(name) {
		p.keyVariables = []string{name}
		d.keyVariables = append(d.keyVariables, name)
	} else if name != "" {
		d.fail(n.Get("key_env"), "key_env must be the bare name of a variable, such as MY_API_KEY")
	}
	if p.keyCommand = strings.TrimSpace(d.raw(n.Get("key_command"))); p.keyCommand != "" && p.keyVariables != nil {
		d.fail(n.Get("key_command"), "give key_command or key_env, not both")
	}
	d.noteQueryKeys(p.baseURL)
	p.headers, p.body = d.requestHeaders(n.Get("headers")), d.requestBody(n.Get("body"))
	if p = p.withDefaults(); p.baseURL == "" {
		d.fail(n, "provider %s needs a base_url", tree.Quote(n.Key))
	}
	return p
}

// models decodes a list of names, or a map from names to limits and prices.
func (d *decoder) models(n *tree.Node) (models []model) {
	if n.Kind != tree.Map {
		for _, item := range d.items(n) {
			d.parse(item, func(id string) error { models = append(models, model{id: id}); return nil })
		}
		return models
	}
	for _, field := range n.Children {
		m := model{id: field.Key}
		d.fields(field, "context_window", "max_output", "price")
		m.price = d.price(field.Get("price"))
		d.parse(field.Get("context_window"), func(text string) error { return number(&m.window, text, 1) })
		d.parse(field.Get("max_output"), func(text string) error { return number(&m.maxOutput, text, 1) })
		models = append(models, m)
	}
	return models
}
