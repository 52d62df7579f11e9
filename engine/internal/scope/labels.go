package scope

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice/engine/event/snippet"
	"sluice/tools"
)

// maxName is how many bytes of a path or a host fit on a button.
const maxName = 40

// alwaysLabel says in plain words what the rules that an "always" would store are about.
func alwaysLabel(call tools.Call, rules []string, cwd string) string {
	var verbs, names []string
	for _, rule := range rules {
		tool, pattern, _ := strings.Cut(rule, "(")
		pattern = strings.TrimSuffix(pattern, ")")
		switch tool {
		case "Bash":
			return "Always allow this command in this project"
		case "WebFetch":
			return "Always allow fetching from " + snippet.Ends(strings.TrimPrefix(pattern, "domain:"), maxName)
		case "Edit":
			verbs, names = append(verbs, "editing"), append(names, pattern)
		case "Read":
			verbs, names = append(verbs, "reading"), append(names, pattern)
		default:
			return "Always allow this tool in this project"
		}
	}
	verb := strings.Join(distinct(verbs), " and ")
	if names = distinct(names); len(names) > 1 {
		return fmt.Sprintf("Always allow %s these %d files", verb, len(names))
	}
	return "Always allow " + verb + " " + shortPath(targetOf(call, names[0]), cwd)
}

// familyLabel names the commands that rules such as Bash(go test:*) cover.
func familyLabel(rules []string) string {
	var families []string
	for _, rule := range rules {
		families = append(families, strings.TrimSuffix(strings.TrimPrefix(rule, "Bash("), ":*)")+" …")
	}
	return "Always allow " + strings.Join(families, " and ")
}

// targetOf returns the path that a rule's pattern quotes, be it from the project's root.
func targetOf(call tools.Call, pattern string) string {
	bare := strings.NewReplacer(`\`, "", "/", "", ":", "").Replace
	if i := slices.IndexFunc(call.Needs, func(n tools.Need) bool { return strings.HasSuffix(bare(n.Target), bare(pattern)) }); i >= 0 {
		return call.Needs[i].Target
	}
	return pattern
}

// shortPath is relative if it can be, and keeps the end of a long path.
func shortPath(path, cwd string) string {
	path = withRelativePaths(path, cwd)
	if runes := []rune(path); len(runes) > maxName {
		return "…" + string(runes[len(runes)-maxName:])
	}
	return path
}

// Relative shortens a path that is under the session's folder.
func (s *Scope) Relative(path string) string { return withRelativePaths(path, s.Cwd) }

// withRelativePaths shortens each word of text that is a path under cwd.
func withRelativePaths(text, cwd string) string {
	return strings.ReplaceAll(" "+text, " "+cwd+string(filepath.Separator), " ")[1:]
}

// trustTitle names the settings that a trust would put in force. Each item starts with a setting's name.
func trustTitle(items []string) string {
	var settings []string
	for _, item := range items {
		name, _, _ := strings.Cut(item, ":")
		name, _, _ = strings.Cut(name, ".")
		settings = append(settings, name)
	}
	return "Trust this project's " + strings.Join(distinct(settings), ", ") + "?"
}

func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
