package project

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errUnclosed = errors.New("its front matter has no closing --- line")

// frontMatter maps each top-level key to its value as written.
//
// People write `hint: [title] [body]` and `description: Use when: x`, which
// are not YAML. So entries are split by indentation, and YAML is asked only
// about a value that is quoted or a block.
type frontMatter map[string]string

// splitFrontMatter parts a file into its front matter, if any, and its body.
func splitFrontMatter(text string) (frontMatter, string, error) {
	text = strings.TrimSpace(text)
	opening, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(opening) != "---" {
		return nil, text, nil
	}
	end := 0
	for line := range strings.Lines(rest) {
		if mark := strings.TrimRight(line, " \t\n"); mark == "---" || mark == "..." {
			return splitEntries(rest[:end]), strings.TrimSpace(rest[end+len(line):]), nil
		}
		end += len(line)
	}
	return nil, "", errUnclosed
}

func splitEntries(text string) frontMatter {
	entries := frontMatter{}
	key, start, end, margin := "", 0, 0, len(text)
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		name, value, isEntry := strings.Cut(content, ":")
		name = strings.Trim(name, "\"' \t")
		end += len(line)
		switch {
		case indent <= margin && strings.HasPrefix(content, "#"):
			key = ""
		case indent <= margin && isEntry && !strings.ContainsAny(name, " \t"):
			key, start, margin = strings.ToLower(name), end-len(value), indent
		}
		if key != "" {
			entries[key] = text[start:end]
		}
	}
	return entries
}

// text returns a value on one line.
func (f frontMatter) text(key string) string {
	value := strings.TrimSpace(f[key])
	if len(value) > 1 && value[0] == '"' && strings.IndexAny(value[1:], `"\`) == len(value)-2 && value[len(value)-1] == '"' {
		return oneLine(value[1 : len(value)-1]) // the common case, at a fraction of a parser's cost
	}
	if value != "" && strings.Contains(`"'|>`, value[:1]) {
		var entry struct{ Value string }
		if yaml.Unmarshal([]byte("value: "+value), &entry) == nil {
			return oneLine(entry.Value)
		}
		if header, block, ok := strings.Cut(value, "\n"); ok && strings.Trim(header, "|>+- ") == "" {
			value = block // indented with tabs, say
		}
	}
	return oneLine(value)
}

// word returns a value in which # can only start a comment.
func (f frontMatter) word(key string) string {
	value, _, _ := strings.Cut(f.text(key), " #")
	return value
}

// flag returns a yes-or-no value, or fallback if it is neither.
func (f frontMatter) flag(key string, fallback bool) bool {
	switch strings.ToLower(f.word(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return fallback
}
