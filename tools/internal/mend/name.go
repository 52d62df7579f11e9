package mend

import (
	"slices"
	"strings"
	"unicode"
)

// Find returns the one tool that a name can mean. Tools' own names come before their other ones.
func Find(tools []Tool, name string) (Tool, bool) {
	for _, means := range []func(Tool) bool{
		func(t Tool) bool { return t.Name == name },
		func(t Tool) bool { return fold(t.Name) == fold(bare(name)) },
		func(t Tool) bool { return among(bare(name), t.otherNames()) },
	} {
		if i := slices.IndexFunc(tools, means); i >= 0 {
			return tools[i], !slices.ContainsFunc(tools[i+1:], means)
		}
	}
	return Tool{}, false
}

func (t Tool) otherNames() []string {
	names := slices.Concat(t.Traits.Aliases, t.Traits.Spellings.Names)
	if qualified, ok := strings.CutPrefix(t.Name, "mcp__"); ok {
		_, own, _ := strings.Cut(qualified, "__")
		names = append(names, qualified, own)
	}
	return names
}

// bare strips what chat templates leave around a name, as in "functions.read:0" and "read<|channel|>commentary".
func bare(name string) string {
	name, _, _ = strings.Cut(name, "<|")
	for _, namespace := range []string{"functions.", "functions/", "tools.", "default_api.", "default_api:"} {
		name = strings.TrimPrefix(name, namespace)
	}
	if before, index, ok := strings.Cut(name, ":"); ok && strings.Trim(index, "0123456789") == "" {
		return before
	}
	return name
}

// fold drops case and punctuation, so that filePath, file_path and File-Path are one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func among(name string, names []string) bool {
	name = fold(name)
	return name != "" && slices.ContainsFunc(names, func(other string) bool { return fold(other) == name })
}
