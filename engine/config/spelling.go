package config

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event"
	"sluice/engine/internal/wordlist"
)

// respelt warns of a rule that cannot match what its writer meant, and returns the rules to use beside it.
// Only a restriction is mended, and only in its pattern: a guess must not grant, and a host may have a tool of any name.
func (d *decoder) respelt(item *tree.Node, rule Rule, restricts bool) []Rule {
	family, known := ruleNames()[strings.ToLower(rule.Tool)]
	if !known && !strings.HasPrefix(rule.Tool, "mcp__") {
		if meant := nearestTool(rule.Tool); meant != "" {
			d.warn(item, "%s names none of sluice's tools; did you mean %s?", rule, Rule{Tool: meant, Pattern: rule.Pattern})
		} else if d.strict() && unicode.IsUpper(rune(rule.Tool[0])) && !strings.Contains(rule.Tool, "*") {
			d.warn(item, "%s names none of sluice's tools; most rules start with Bash, Read, Edit or WebFetch", rule)
		} else if !d.strict() && !strings.Contains(rule.Tool, "*") {
			d.skip(item, "%s names none of sluice's tools", rule)
		}
		return nil
	}
	if !known && rule.Pattern != "" && rule.Pattern != "*" {
		d.warn(item, "%s can never match, as a rule for an MCP tool takes no pattern; write %s", rule, rule.Tool)
		return nil
	}
	patterns := d.meant(family, rule.Pattern)
	if len(patterns) == 0 || slices.Equal(patterns, []string{rule.Pattern}) {
		return nil
	}
	var mended []Rule
	var texts []string
	for _, pattern := range patterns {
		mended = append(mended, Rule{Tool: rule.Tool, Pattern: pattern, Base: rule.Base})
		texts = append(texts, mended[len(mended)-1].String())
	}
	if !restricts {
		d.warn(item, "%s can never match; write %s", rule, strings.Join(texts, " and "))
		return nil
	}
	d.warn(item, "%s can never match; write %s, which sluice uses meanwhile", rule, strings.Join(texts, " and "))
	return mended
}

// checkToolNames warns of a name in a hook's matcher that is a slip for a tool's, and so matches nothing.
func (d *decoder) checkToolNames(matcher *tree.Node) {
	if strings.ContainsAny(matcher.Text, `\.+*?()[]{}^$`) {
		return
	}
	for name := range strings.FieldsFuncSeq(matcher.Text, func(r rune) bool { return strings.ContainsRune("|, ", r) }) {
		meant := nearestTool(name)
		if strings.HasPrefix(meant, "mcp__") && strings.Count(meant, "__") == 1 {
			meant += "__.*"
		}
		if _, own := ruleNames()[name]; meant != "" && meant != name && !own && !strings.Contains(strings.TrimPrefix(name, "mcp__"), "__") {
			d.warn(matcher, "the matcher %s names none of sluice's tools; did you mean %s?", tree.Quote(name), meant)
		}
	}
}

// maxListed is the most patterns that are made out in one rule's parentheses.
const maxListed = 16

// meant returns what a pattern was most likely meant to be: several, if it is a list.
func (d *decoder) meant(family event.Family, pattern string) (patterns []string) {
	var items []string
	var mend func(string) string
	switch family {
	case event.FamilyRead, event.FamilyEdit:
		items, mend = []string{pattern}, d.meantPath
		// A name may have a comma too, but then more words than a list's items do.
		if list := strings.Split(pattern, ", "); !strings.Contains(pattern, "{") && !slices.ContainsFunc(list, isPhrase) {
			items = list
		}
	case event.FamilyBash:
		items, mend = strings.Split(strings.ReplaceAll(pattern, ":*,", ":*\x00"), "\x00"), meantCommand
	case event.FamilyFetch:
		items, mend = strings.Split(pattern, ","), meantDomain
	}
	for _, item := range items {
		if item = mend(item); item != "" && len(items) <= maxListed {
			patterns = append(patterns, item)
		}
	}
	return patterns
}

func isPhrase(item string) bool {
	return strings.Contains(strings.TrimSpace(item), " ") || !strings.ContainsAny(item, "./*")
}

// unquoted drops quotes that enclose the whole of a pattern.
func unquoted(pattern string) string {
	for _, quote := range []string{`"`, "'", "`"} {
		if parts := strings.Split(pattern, quote); len(parts) == 3 && parts[0] == "" && parts[2] == "" {
			return parts[1]
		}
	}
	return pattern
}

func (d *decoder) meantPath(path string) string {
	path = strings.TrimSuffix(unquoted(strings.TrimSpace(path)), ":*")
	if windowsPath().MatchString(path) {
		path = strings.ReplaceAll(path, `\`, "/")
	}
	if len(path) > 2 && path[1:3] == ":/" {
		return "//" + strings.ToLower(path[:1]) + path[2:]
	}
	for _, variable := range []string{"$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(path, variable); ok {
			return "~/" + rest
		}
	}
	// One slash starts from the project, which hardly has its own path inside it.
	for _, dir := range []string{d.file.base, d.env.get("HOME")} {
		if dir = filepath.ToSlash(dir); strings.Count(dir, "/") > 1 && strings.HasPrefix(path+"/", dir+"/") {
			return "/" + path
		}
	}
	return path
}

// windowsPath matches a backslash that can only be meant to part folders.
var windowsPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\\w|\w\\\*\*$`) })

func meantCommand(pattern string) string {
	command := unquoted(strings.TrimSpace(pattern))
	if head, ok := strings.CutSuffix(command, ": *"); ok {
		command = head + ":*"
	}
	// A command's words are compared with one space between them, but for an exact rule.
	if strings.HasSuffix(command, "*") && !strings.HasSuffix(command, `\*`) && !strings.ContainsAny(command, "'\"\n") {
		command = strings.Join(strings.Fields(command), " ")
	}
	if command == strings.TrimSpace(pattern) && !strings.HasSuffix(command, ":*") {
		return pattern // the space around a command does not count
	}
	return command
}

func meantDomain(pattern string) string {
	given := strings.TrimSpace(strings.TrimPrefix(pattern, "domain:"))
	host := unquoted(strings.TrimSpace(strings.TrimPrefix(unquoted(given), "domain:")))
	_, address, hasScheme := strings.Cut(host, "://")
	if !hasScheme {
		address = host
	}
	if u, err := url.Parse("//" + address); err == nil && (strings.Count(u.Host, ":") < 2 || u.Host[0] == '[') {
		host = u.Hostname()
	}
	if host == given && pattern == strings.TrimLeft(pattern, " ") || host == "" {
		return pattern
	}
	return "domain:" + host
}

// ruleNames leads from each name that a rule may give a built-in tool, in lower case, to the tool's family.
var ruleNames = sync.OnceValue(func() map[string]event.Family {
	names := map[string]event.Family{}
	for name, traits := range event.BuiltinTraits() {
		for _, name := range append([]string{name}, traits.Aliases...) {
			names[strings.ToLower(name)] = traits.Family
		}
	}
	return names
})

// nearestTool returns the tool that a name is a slip or another agent's word for, or "".
func nearestTool(name string) string {
	plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
	for tool, others := range map[string]string{
		"Bash": "bash shell terminal command runshellcommand", "Read": "read readfile", "Edit": "edit editfile", "Write": "write writefile",
		"WebFetch": "webfetch fetch", "Grep": "grep", "Glob": "glob", "Skill": "skill", "Task": "task",
	} {
		if wordlist.Has(others, plain) || oneSlipApart(plain, strings.ToLower(tool)) {
			return tool
		}
	}
	if parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("_:.", r) }); len(parts) > 1 && strings.EqualFold(parts[0], "mcp") {
		return strings.TrimSuffix(fmt.Sprintf("mcp__%s__%s", parts[1], strings.Join(parts[2:], "_")), "__")
	}
	return ""
}

// oneSlipApart reports whether a letter added, dropped, changed or swapped with the next makes a of b.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) < 2 && len(b) < 2 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
