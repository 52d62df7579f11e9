package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The variables that the makers' SDKs read.
const (
	anthropicGateway = "ANTHROPIC_BASE_URL"
	anthropicToken   = "ANTHROPIC_AUTH_TOKEN" // goes as a bearer token
	openAIGateway    = "OPENAI_BASE_URL"
)

// viaGateway moves a preset to the address that its maker's SDK would use. That
// variable and the key's are a pair: a key meant for a gateway must not reach
// the maker, nor a stored key the gateway.
func (ps *providers) viaGateway(p provider) provider {
	variable := map[string]string{"anthropic": anthropicGateway, "openai": openAIGateway}[p.flavor]
	address, preset := strings.TrimSpace(ps.env.get(variable)), presetNamed(p.flavor)
	if variable == "" || address == "" || p.ownAddress || !slices.Equal(p.keyVariables, preset.KeyVariables) {
		return p
	}
	moved := p
	if _, origin := ps.key(p); p.flavor == "anthropic" && origin != ps.keysPath && ps.env.get(anthropicToken) != "" {
		moved.keyVariables, moved.bearer = []string{anthropicToken}, true
	} else if !slices.Contains(p.keyVariables, origin) {
		return p
	}
	if err := baseURL(&moved.baseURL, address); err != nil {
		moved.fault = fmt.Errorf("%s %w", variable, err)
		return moved
	}
	if path, query, hasQuery := strings.Cut(moved.baseURL, "?"); p.flavor == "anthropic" && !strings.HasSuffix(path, "/v1") {
		if moved.baseURL = path + "/v1"; hasQuery { // this SDK adds the version itself
			moved.baseURL += "?" + query
		}
	}
	owner := findPreset(func(other Preset) bool { return other.serves(moved.baseURL) })
	if moved.flavor = owner.ID; p.flavor == "openai" && !p.ownDialect {
		moved.dialect = cmp.Or(owner.Dialect, "chat")
	}
	return moved
}
