package ondemand

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"sluice/tools"
)

const (
	// maxDefined is how many tools a search by keywords defines. It only names the other matches.
	maxDefined = 5
	// maxDefinitions and maxListed bound an answer's two parts, in bytes.
	maxDefinitions = 12 << 10
	maxListed      = 4 << 10
	maxTerms       = 32
)

// answer is what find_tools says to a query.
func answer(set []tools.Tool, query string) string {
	if len(set) == 0 {
		return "No MCP server has any tools at present."
	}
	found := named(set, query)
	wanted := len(found)
	if wanted == 0 {
		found, wanted = rank(set, query), maxDefined
	}
	if len(found) == 0 {
		return "Nothing matches. The tools are: " + list(namesOf(set), maxListed) + "."
	}
	var text strings.Builder
	for i, tool := range found {
		definition := fmt.Sprintf("%s\n%s\nArguments: %s\n\n", tool.Name, tool.Description, tool.Schema)
		if i == wanted || i > 0 && text.Len()+len(definition) > maxDefinitions {
			fmt.Fprintf(&text, "Other matches, which you can ask for by name: %s.", list(namesOf(found[i:]), maxListed))
			break
		}
		text.WriteString(definition)
	}
	return strings.TrimSpace(text.String())
}

// named returns the tools that a query names, if it holds nothing else. A name may lack its server.
func named(set []tools.Tool, query string) (found []tools.Tool) {
	query = strings.TrimPrefix(strings.TrimSpace(query), "select:") // as other agents' models write it
	for _, name := range terms(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		before := len(found)
		for _, tool := range set {
			// A plain word is a keyword, even if it happens to be a name.
			if tool.Name == name || strings.ContainsAny(name, "_-") && strings.HasSuffix(tool.Name, "__"+name) {
				found = append(found, tool)
			}
		}
		if len(found) == before {
			return nil
		}
	}
	return found
}

// rank returns the tools that match any word of a query, best first. As in BM25, a rare word
// counts for more. A word may be part of a longer one, which serves camelCase and scripts without spaces.
func rank(set []tools.Tool, query string) []tools.Tool {
	type candidate struct {
		tools.Tool
		name, description, schema string
		score                     float64
	}
	all := make([]candidate, len(set))
	for i, tool := range set {
		all[i] = candidate{tool, strings.ToLower(strings.TrimPrefix(tool.Name, "mcp__")), strings.ToLower(tool.Description), strings.ToLower(string(tool.Schema)), 0}
	}
	for _, word := range terms(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word = stem(word); len(word) < 2 {
			continue
		}
		weights, matches := make([]float64, len(all)), 0.0
		for i, c := range all {
			switch {
			case strings.Contains(c.name, word): // the shorter the name, the more of it the word is
				weights[i] = 3 + float64(len(word))/float64(len(c.name))
			case strings.Contains(c.description, word):
				weights[i] = 1
			case strings.Contains(c.schema, word):
				weights[i] = 0.5
			default:
				continue
			}
			matches++
		}
		rarity := math.Log(1 + (float64(len(all))-matches+0.5)/(matches+0.5))
		for i, weight := range weights {
			all[i].score += weight * rarity
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	var found []tools.Tool
	for _, c := range all {
		if c.score > 0 {
			found = append(found, c.Tool)
		}
	}
	return found
}

// terms returns the first distinct parts of a query.
func terms(query string, isSeparator func(rune) bool) (distinct []string) {
	for term := range strings.FieldsFuncSeq(query, isSeparator) {
		if len(distinct) < maxTerms && !slices.Contains(distinct, term) {
			distinct = append(distinct, term)
		}
	}
	return distinct
}

// stem drops an English ending, so that "issues" finds create_issue.
func stem(word string) string {
	for _, ending := range []string{"ing", "ies", "ed", "es", "s"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 {
			return rest
		}
	}
	return word
}

func namesOf(set []tools.Tool) []string {
	names := make([]string, len(set))
	for i, tool := range set {
		names[i] = tool.Name
	}
	return names
}
