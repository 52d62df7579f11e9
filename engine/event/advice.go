package event

import (
	"slices"
	"strings"
)

// Shown returns the result's text for a person: without what was written for the model alone.
func (r ToolResult) Shown() string {
	text := r.Text
	for _, advice := range slices.Backward(r.Advice) {
		if i := strings.LastIndex(text, advice); i >= 0 {
			text = text[:i] + text[i+len(advice):]
		}
	}
	return withoutUnmarkedAdvice(text, r.Outcome != OutcomeOK)
}

// unmarkedAdvice is how each piece of advice begins that is older than
// [ToolResult.Advice], and so is not marked in journals. New advice needs no entry.
var unmarkedAdvice = []string{
	// Refusals.
	" Do not try to reach the same end", " Do not look for a way around it", " Read and search with the file tools",
	" Call it again with arguments", " Call one of: ", " Check its effects before",
	// Errors.
	"; read it again", "; try again", "; glob can find its path", "; read a smaller copy", "; it must match exactly",
	"; add surrounding lines", "; to create or replace", "; use edit", "; use another character", "; ask the user to save it",
	"; update it, or delete it", "; remove or move it with bash", "; add context, or an anchor", "; hunks go in",
	" The nearest lines are:", `; put \ before`, "; to list files", "; * lists every file", "; narrow ",
	"; if it needs longer", "; stop one of ", "; state the whole task", "; the skills are: ",
	// Remarks in brackets.
	" Go on with offset=", "; grep shows the part", "; commands and grep see", " To read or stop one",
	" Do not write that back", "This ran in the sandbox: no network, not even",
}

// withoutUnmarkedAdvice looks only in sluice's own lines, and leaves a tool's output alone.
func withoutUnmarkedAdvice(text string, failed bool) string {
	if header, body, ok := strings.Cut(text, "\n\n"); ok && strings.HasPrefix(header, "Skill ") && strings.Contains(header, ". Its relative paths start at ") {
		text = body
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		own := strings.TrimSuffix(line, "\n")
		lineEnd := line[len(own):]
		remark := strings.HasPrefix(own, "[") && strings.HasSuffix(own, "]")
		failure := failed && (strings.HasPrefix(own, "Error: ") || strings.HasPrefix(own, "Not run: ") || strings.HasPrefix(own, "The agent stopped "))
		if !remark && !failure {
			out.WriteString(line)
			continue
		}
		switch fact := beforeAdvice(own); {
		case fact == own:
			out.WriteString(line)
		case fact == "[":
		case remark:
			out.WriteString(fact + "]" + lineEnd)
		case strings.HasSuffix(own, ":"): // the lines below are part of the advice
			return out.String() + fact
		default:
			out.WriteString(fact + lineEnd)
		}
	}
	return out.String()
}

func beforeAdvice(line string) string {
	for _, start := range unmarkedAdvice {
		line, _, _ = strings.Cut(line, start)
	}
	return line
}
