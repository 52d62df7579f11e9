package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"sluice/engine/llm"
)

// ErrNoProvider means that the user has yet to set up a provider, a key or a
// model. It comes wrapped with what to do.
var ErrNoProvider = errors.New("no model is set up")

// envProvider is the id of the provider at SLUICE_BASE_URL.
const envProvider = "env"

type provider struct {
	id, baseURL, dialect, flavor string
	// keyVariables may hold its key; if it has any, it needs a key.
	keyVariables []string
	// models has the default first.
	models []model
	// defined tells a provider that the user set up from a bare preset.
	defined bool
	// ownAddress and ownDialect tell the user's words from a preset's.
	ownAddress, ownDialect bool
	// headers, body and bearer are as in [llm.Endpoint].
	headers, body string
	bearer        bool
	keyCommand    string
	// fault is why it cannot be used as the environment has set it up.
	fault error
}

type model struct {
	id                string
	window, maxOutput int
	price             *Price
}

// withDefaults fills in from the preset that p names or whose address it has.
// A preset's key variables come only with the preset's own address.
func (p provider) withDefaults() provider {
	p.ownAddress, p.ownDialect = p.baseURL != "", p.dialect != ""
	p.baseURL = cmp.Or(p.baseURL, presetNamed(p.flavor).BaseURL)
	owner := findPreset(func(preset Preset) bool { return preset.serves(p.baseURL) })
	preset := presetNamed(cmp.Or(p.flavor, owner.ID))
	p.flavor, p.dialect = preset.ID, cmp.Or(p.dialect, preset.Dialect, "chat")
	if p.keyVariables == nil && p.keyCommand == "" {
		p.keyVariables = owner.KeyVariables
	}
	if p.models == nil && preset.Model != "" {
		p.models = []model{{id: preset.Model}}
	}
	return p
}

// providers is all that choosing a model depends on.
type providers struct {
	// list has the providers that layers define, then the other presets.
	list []provider
	// asked holds each layer's choice of model, weakest first.
	asked []string
	// dialect is SLUICE_DIALECT, which applies to the default provider.
	dialect string
	// home is the id of the default provider, if there is one.
	home     string
	env      environ
	keys     []storedKey
	keysPath string
}

func (ps *providers) put(p provider) {
	p.defined = true
	ps.list = append(slices.DeleteFunc(ps.list, func(other provider) bool { return other.id == p.id }), p)
}

func (ps *providers) named(id string) (provider, bool) {
	if i := slices.IndexFunc(ps.list, func(p provider) bool { return p.id == id }); i >= 0 {
		return ps.list[i], true
	}
	return provider{}, false
}

// split takes "provider/model" apart. Model ids have slashes too, so only a provider's id counts.
func (ps *providers) split(choice string) (p provider, id string, ok bool) {
	name, id, _ := strings.Cut(choice, "/")
	if p, ok = ps.named(name); !ok {
		return p, choice, false
	}
	return p, id, true
}

// key returns p's key and where it came from.
func (ps *providers) key(p provider) (key, origin string) {
	variables, stored := p.keyVariables, ps.storedKey(p)
	switch {
	case p.keyCommand != "":
		return "", "the output of key_command"
	case p.id == envProvider:
		variables = append([]string{"SLUICE_API_KEY"}, variables...)
	case stored != "" && p.id != p.flavor && slices.Equal(variables, presetNamed(p.flavor).KeyVariables):
		variables = nil // a second account with a provider: the usual variable is the first one's
	}
	for _, name := range variables {
		if key := strings.TrimSpace(ps.env.get(name)); key != "" {
			return key, name
		}
	}
	if stored == "" {
		return "", ""
	}
	return stored, ps.keysPath
}

// storedKey returns the key that was stored for p, if p is still at the same address.
func (ps *providers) storedKey(p provider) string {
	for _, stored := range ps.keys {
		if stored.baseURL == p.baseURL && (stored.provider == p.id || p.id == envProvider) {
			return stored.key
		}
	}
	return ""
}

func (ps *providers) usable(p provider) bool {
	key, _ := ps.key(p)
	return p.baseURL != "" && (key != "" || p.keyVariables == nil)
}

// settle adds the presets once the layers have spoken, and returns the default choice.
func (ps *providers) settle() string {
	for _, preset := range sharedPresets() {
		if _, ok := ps.named(preset.ID); !ok {
			ps.list = append(ps.list, provider{id: preset.ID, flavor: preset.ID}.withDefaults())
		}
	}
	for i, p := range ps.list {
		ps.list[i] = ps.viaGateway(p)
	}
	p, id := ps.preferred()
	ps.home = p.id
	return p.choice(p.orDefault(id))
}

// preferred returns the default provider, and the model asked of it if any.
func (ps *providers) preferred() (provider, string) {
	var id string
	if len(ps.asked) > 0 {
		id = ps.asked[len(ps.asked)-1]
	}
	if p, ok := ps.named(envProvider); ok {
		return p, id
	}
	if p, id, ok := ps.split(id); ok {
		return p, id
	}
	// A bare name means the provider that lists it, or the one that a weaker layer chose, or the first.
	var candidates []provider
	for _, choice := range slices.Backward(ps.asked) {
		if p, _, ok := ps.split(choice); ok {
			candidates = append(candidates, p)
		}
	}
	for _, p := range ps.list {
		if ps.usable(p) && (p.models != nil || p.defined) {
			candidates = append(candidates, p)
		}
	}
	if len(candidates) == 0 {
		return provider{}, ""
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(p provider) bool { return p.model(id).id != "" }))], id
}

// model returns the listed model with this id, or the zero model.
func (p provider) model(id string) model {
	if i := slices.IndexFunc(p.models, func(m model) bool { return m.id == id }); i >= 0 {
		return p.models[i]
	}
	return model{}
}

// orDefault returns id or, if that is empty, the provider's first model.
func (p provider) orDefault(id string) string {
	if id == "" && len(p.models) > 0 {
		return p.models[0].id
	}
	return id
}

func (p provider) choice(id string) string {
	if p.id == envProvider || id == "" {
		return id
	}
	return p.id + "/" + id
}

// resolve returns the provider and model that a choice names.
func (s Settings) resolve(choice string) (provider, string) {
	choice = cmp.Or(choice, s.Model)
	home, _ := s.providers.named(s.providers.home)
	p, id, ok := s.providers.split(choice)
	if !ok || home.id == envProvider && choice == s.Model {
		p, id = home, choice
	}
	if p.id == home.id {
		p.dialect = cmp.Or(s.providers.dialect, p.dialect)
	}
	return p, p.orDefault(id)
}

// Endpoint says how to reach a choice of model; "" is the default. It fills in
// everything but the effort, and reads stored keys afresh.
func (s Settings) Endpoint(choice string) (llm.Endpoint, error) {
	keys := file{path: s.providers.keysPath, format: keysFormat}
	keys.content = keys.read()
	if l, err := keys.layer(nil); err == nil {
		s.providers.keys = l.keys
	}
	return s.endpoint(s.resolve(choice))
}

// endpoint returns as much as is known even when something is missing.
func (s Settings) endpoint(p provider, id string) (llm.Endpoint, error) {
	key, origin := s.providers.key(p)
	endpoint := llm.Endpoint{
		Provider: p.id, Dialect: p.dialect, BaseURL: p.baseURL, Flavor: p.flavor, Key: key,
		Model: id, MaxOutput: p.model(id).maxOutput, Silence: s.silence, UserAgent: "sluice/" + Version,
		Headers: p.headers, Body: p.body, Bearer: p.bearer,
	}
	if p.keyCommand != "" { // in the settings' folder, so that no project's file is run
		endpoint.KeySource = keyCommandFor(p.keyCommand, filepath.Dir(s.providers.keysPath), s.withLoginPath)
	}
	var advice string
	switch {
	case p.fault != nil:
		return llm.Endpoint{}, p.fault
	case p.id == "":
		advice = "run `sluice login`, or set a provider's key variable (such as ANTHROPIC_API_KEY or OPENAI_API_KEY), or SLUICE_BASE_URL and SLUICE_MODEL"
	case p.baseURL == "":
		advice = fmt.Sprintf("%s has no address; run `sluice login`, or give it a base_url in the settings", p.id)
	case !s.providers.usable(p):
		advice = fmt.Sprintf("%s needs a key; run `sluice login`, or set %s", p.baseURL, p.keyVariables[0])
	case id == "":
		advice = fmt.Sprintf("%s needs a model's name; set SLUICE_MODEL, or run `sluice login`", p.baseURL)
	case !isKey(key):
		return llm.Endpoint{}, fmt.Errorf("the key in %s %w", origin, errOddKey)
	default:
		return endpoint, nil
	}
	return endpoint, fmt.Errorf("%w: %s", ErrNoProvider, advice)
}

var errOddKey = errors.New("has a line break or another character that no key has; copy it again")

func isKey(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII })
}

// KeyOrigin names the variable or file that a choice's key comes from, or is "" if it has none.
func (s Settings) KeyOrigin(choice string) string {
	p, _ := s.resolve(choice)
	_, origin := s.providers.key(p)
	return origin
}

// Choices lists the default model, then the other models of every provider that is ready for use.
func (s Settings) Choices() []string {
	var choices []string
	if s.Model != "" {
		choices = append(choices, s.Model)
	}
	for _, p := range s.providers.list {
		if p.id == envProvider || !s.providers.usable(p) {
			continue
		}
		for _, m := range p.models {
			if choice := p.choice(m.id); !slices.Contains(choices, choice) {
				choices = append(choices, choice)
			}
		}
	}
	return choices
}

// Window returns the context size that the user set for a choice, or 0.
func (s Settings) Window(choice string) int {
	p, id := s.resolve(choice)
	return cmp.Or(s.window, p.model(id).window)
}
