package terms

import (
	"slices"
	"strings"

	"sluice/engine/config"
)

// A Model is a wish, which the session's provider may not be able to meet.
type Model struct {
	// Name is an id, or a word in one, such as sonnet. It is empty for the session's model.
	Name string
	// AnyProvider lets it be another provider's, if it says whose. A project has no say in where its code is sent.
	AnyProvider bool
}

// Among picks the model from the choices on offer. If none fits, it returns the current one and false.
func (m Model) Among(settings config.Settings, current string, choices []string) (choice string, found bool) {
	if m.Name == "" {
		return current, true
	}
	name, _, _ := strings.Cut(strings.ToLower(m.Name), "[") // as in opus[1m]
	provider, partial := settings.Describe(current).Provider, ""
	for _, choice := range slices.Concat([]string{current}, choices) {
		c := settings.Describe(choice)
		id, same := strings.ToLower(c.Model), c.Provider == provider
		switch {
		case same && id == name, (same || m.AnyProvider) && strings.EqualFold(c.Provider+"/"+id, name):
			return choice, true
		case same && partial == "" && strings.Contains(words(id), words(name)):
			partial = choice
		}
	}
	if partial == "" {
		return current, false
	}
	return partial, true
}

// words sets an id's parts between dashes, so that only whole ones match.
func words(id string) string {
	return "-" + strings.Join(strings.FieldsFunc(id, func(r rune) bool { return strings.ContainsRune("-/:.@", r) }), "-") + "-"
}
