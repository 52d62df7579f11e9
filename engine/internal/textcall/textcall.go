// Package textcall tells when a model has written a tool call as text, as happens
// when a server's parser misses the model's own markup for calls.
//
// It only recognises. Nothing is ever run from text, which may be quoted from anywhere.
package textcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// Ends reports whether text ends in an attempt at a call. A model stops after a call
// to wait for the result, so one that it goes on from is only being discussed. So
// is one that is set as code or a quotation, or is introduced as an example.
// Small models do fence a call, though, so a block that is all the text or ends it as JSON counts.
// The forms that have no markup of their own count only if isTool knows the name.
func Ends(text string, isTool func(name string) bool) bool {
	text = unfence(strings.TrimSpace(text))
	if !strings.ContainsAny(text[max(len(text)-1, 0):], ">}])") {
		return false
	}
	p, prose := patterns(), withoutCode(text)
	meant := func(start []int) bool { return start != nil && !p.example.MatchString(lastLine(prose[:start[0]])) }
	if start := p.markup.FindStringIndex(prose); start != nil {
		return meant(start) && p.end.MatchString(text)
	}
	if start := p.named.FindStringIndex(prose); meant(start) {
		opening := prose[start[0]:start[1]]
		name := opening[1:strings.IndexAny(opening, "(>")]
		if isTool(name) && (strings.HasSuffix(text, ")]") || strings.HasSuffix(text, "</"+name+">")) {
			return true
		}
	}
	if found := p.plain.FindStringSubmatchIndex(prose); meant(found) && isTool(prose[max(found[2], found[4]):max(found[3], found[5])]) {
		return true
	}
	start := p.json.FindStringIndex(prose)
	return meant(start) && isJSONCall(text[start[0]:], isTool)
}

type patternSet struct{ markup, end, named, plain, json, example, span *regexp.Regexp }

var patterns = sync.OnceValue(func() patternSet {
	return patternSet{
		markup: regexp.MustCompile(strings.Join([]string{
			`(?i:<(?:\w+:)?(?:tool_?calls?|function_calls?|tool_use)>)\s*(?:[<{\[]|[\w.-]+\s*[<{(])`, // Hermes, GLM, MiniMax
			`<function=[\w.-]+>|<(?:\w+:)?invoke name="`,                                             // Qwen, Llama, Claude
			`\[TOOL_CALLS\]\s*(?:\[|[\w.-]+\s*[\[{])`,                                                // Mistral
			`<\|python_tag\|>\s*[\w{]`,                                                               // Llama
			`<[|｜]tool[▁_]calls?[▁_](?:section_)?(?:begin|start)[|｜]>|<｜DSML｜`,                       // DeepSeek, Kimi
			`<\|tool_call\|?>|<start_function_call>`,                                                 // Granite, Gemma
			`\S* ?to=functions\.[\w-]+[^{\n]{0,80}\s*\{`,                                             // Harmony
		}, "|")),
		end:     regexp.MustCompile(`(?:>|\}\s*\]?|["']\)|\)\])$`),
		named:   regexp.MustCompile(`(?m)^(?:\[[\w.]+\(\w+=|<\w+>\s*<\w+>)`),                                         // Llama's Python, Cline's XML
		plain:   regexp.MustCompile(`(?m)^(?:Action: *(\w+)\s+Action Input:\s*\{|(?:print\()?default_api\.(\w+)\()`), // ReAct, Gemini
		json:    regexp.MustCompile(`(?m)^(?:\[\s*)?\{\s*"|\{"(?:name|type)":`),
		example: regexp.MustCompile(`(?i)\b(?:(?:for|an|this) example|example:|for instance|e\.g\.|looks? like|like (?:this|so)|such as|written as)`),
		span:    regexp.MustCompile("`+[^`]*`+"),
	}
})

// unfence opens a code block that is the whole text, or that ends it and is marked as a call's language.
func unfence(text string) string {
	if _, body, _ := strings.Cut(text, "\n"); strings.HasPrefix(text, "```") {
		if body, after, _ := strings.Cut(body, "\n```"); after == "" {
			return strings.TrimSpace(body)
		}
	}
	rest, closed := strings.CutSuffix(text, "\n```")
	if start := strings.LastIndex(rest, "\n```"); closed && start >= 0 {
		language, body, _ := strings.Cut(rest[start+len("\n```"):], "\n")
		if slices.Contains([]string{"json", "tool_call", "tool_code"}, strings.TrimSpace(language)) {
			return rest[:start] + "\n" + strings.TrimSpace(body)
		}
	}
	return text
}

// withoutCode blanks Markdown's code and quotations, and leaves all else in its place.
func withoutCode(text string) string {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	var out strings.Builder
	fence := ""
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		trimmed := strings.TrimSpace(content)
		marks := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		quoted := fence != "" || strings.HasPrefix(line, ">") || strings.HasPrefix(line, "    ") && strings.HasSuffix(out.String(), "\n\n")
		if fence == "" && len(marks) >= 3 && !strings.Contains(trimmed[len(marks):], "`") {
			fence, quoted = marks, true
		} else if marks == trimmed && strings.HasPrefix(marks, fence) {
			fence = ""
		}
		if quoted {
			out.WriteString(blank(content) + line[len(content):])
		} else {
			out.WriteString(patterns().span.ReplaceAllStringFunc(line, blank))
		}
	}
	return out.String()
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// isJSONCall reports whether text is one or more calls in JSON, and nothing else.
func isJSONCall(text string, isTool func(string) bool) bool {
	var first json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&first) != nil || rawjson.CheckDepth(first) != nil {
		return false
	}
	if rest := strings.TrimLeft(text[decoder.InputOffset():], " \r\n;,"); rest != "" && rest[0] != '{' && rest[0] != '<' {
		return false
	}
	call := gjson.ParseBytes(first)
	for _, wrapper := range []string{"tool_calls", "tool_call", "function_call", "0", "function"} {
		if inner := call.Get(wrapper); inner.Type == gjson.JSON {
			call = inner
		}
	}
	namesTool := func(key string) bool { return isTool(call.Get(key).Str) }
	has := func(key string) bool { return call.Get(key).Exists() }
	return slices.ContainsFunc([]string{"name", "tool", "tool_name", "function"}, namesTool) &&
		slices.ContainsFunc([]string{"arguments", "parameters", "args", "input"}, has) &&
		!has("description") // which would make it a tool's definition
}
