package project

import (
	"errors"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var errUnclosed = errors.New("its front matter has no closing --- line")

// frontMatter maps each top-level key, as [plainKey] has it, to its field.
//
// People write `hint: [title] [body]` and `description: Use when: x`, which
// are not YAML. So entries are split by indentation, and YAML is asked only
// about a value that is quoted or a block.
type frontMatter map[string]field

// A field is a key and its value, as written.
type field struct {
	name, value string
	line        int // in the file
}

// plainKey makes one key of maxTurns, max-turns and max_turns.
func plainKey(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "")
}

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
	var value strings.Builder
	key, margin, start, number := "", len(text), 0, 1
	for line := range strings.Lines(text) {
		number++
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		name, rest, isEntry := strings.Cut(content, ":")
		name = strings.Trim(name, "\"' \t\u00a0")
		switch {
		case indent <= margin && strings.HasPrefix(content, "#"):
			continue
		case indent <= margin && isEntry && !strings.ContainsAny(name, " \t"):
			key, line, margin, start = name, rest, indent, number
			value.Reset()
		}
		if value.WriteString(line); key != "" {
			entries[plainKey(key)] = field{key, value.String(), start}
		}
	}
	return entries
}

// text returns a value on one line.
func (f frontMatter) text(key string) string {
	value := strings.TrimSpace(f[plainKey(key)].value)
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

// list returns a value's items, which commas or lines part. That serves for YAML's two kinds
// of list, for a string of several, and for what is neither, such as [*.go, *.mod].
func (f frontMatter) list(key string) []string { return splitList(f[plainKey(key)].value, false) }

// words is list for items that spaces part too.
func (f frontMatter) words(key string) []string { return splitList(f[plainKey(key)].value, true) }

func splitList(value string, atSpaces bool) (items []string) {
	var item strings.Builder
	end := func() {
		text := strings.TrimSpace(item.String())
		if rest, ok := strings.CutPrefix(text, "-"); ok && (rest == "" || unicode.IsSpace([]rune(rest)[0])) {
			text = strings.TrimSpace(rest)
		}
		text = strings.ReplaceAll(strings.TrimSpace(strings.Trim(text, `"'“”‘’`)), `\"`, `"`)
		if strings.Trim(text, "|>+-~") != "" && text != "null" { // or else it is YAML's, and no item
			items = append(items, text)
		}
		item.Reset()
	}
	depth, comment, last := 0, false, ' '
	for i, r := range value {
		switch comment = comment && r != '\n' || r == '#' && depth == 0 && unicode.IsSpace(last); {
		case comment:
		case depth == 0 && (r == ',' || r == '\n' || r == ']'):
			end()
		case depth == 0 && r == '[' && items == nil && strings.TrimSpace(item.String()) == "":
		case depth == 0 && atSpaces && unicode.IsSpace(r):
			if !strings.HasPrefix(strings.TrimLeft(value[i:min(i+8, len(value))], " "), "(") { // Bash (ls) must not become all of Bash
				end()
			}
		default:
			if item.WriteRune(r); strings.ContainsRune("({[", r) {
				depth++
			} else if strings.ContainsRune(")}]", r) {
				depth = max(depth-1, 0)
			}
		}
		last = r
	}
	end()
	return items
}
