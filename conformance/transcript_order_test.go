//go:build unix

package conformance

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/editor"
)

// canonicalLines takes timing out of the agent's lines. Which deltas merge depends
// on backlog, and tools run beside the stream and each other, so:
//
//   - a message's neighbouring chunks are joined;
//   - a card's lines are gathered behind its announcement;
//   - a preview is folded into the card's next update;
//   - a list of commands that only repeats the last is dropped;
//   - requests for the editor's files go last, before the next response.
func canonicalLines(lines []editor.Line) string {
	var (
		groups   [][]string
		files    []string
		commands string
		cards    = map[string]int{}          // the index of each card's group
		previews = map[string]gjson.Result{} // by card
	)
	for _, line := range lines {
		text, update, method := line.Text, line.Get("params.update"), line.Get("method").Str
		card := update.Get("toolCallId").Str + line.Get("params.toolCall.toolCallId").Str
		switch kind := update.Get("sessionUpdate").Str; {
		case kind == "available_commands_update":
			if text != commands {
				commands, groups = text, append(groups, []string{text})
			}
		case kind == "tool_call":
			cards[card], groups = len(groups), append(groups, []string{text})
		case kind == "tool_call_update":
			folded := overlay(previews[card], update)
			if previews[card] = folded; update.Get("status").Exists() || update.Get("rawInput").Exists() {
				groups[cards[card]] = append(groups[cards[card]], strings.Replace(text, update.Raw, folded.Raw, 1))
				delete(previews, card)
			}
		case card != "":
			groups[cards[card]] = append(groups[cards[card]], text)
		case strings.HasPrefix(method, "fs/"):
			files = append(files, text)
		case method == "":
			groups, files = append(groups, append(files, text)), nil
			if line.Get("result.modes").Exists() { // a session was opened, so its list is news
				commands = ""
			}
		case len(groups) > 0 && joinChunk(&groups[len(groups)-1][0], update):
		default:
			groups = append(groups, []string{text})
		}
	}
	return strings.Join(slices.Concat(append(groups, files)...), "\n") + "\n"
}

// overlay returns one update with the effect of two.
func overlay(first, second gjson.Result) gjson.Result {
	members := first.Map()
	maps.Copy(members, second.Map())
	var texts []string
	for _, key := range []string{"sessionUpdate", "toolCallId", "name", "title", "kind", "status", "locations", "content", "rawInput", "rawOutput", "_meta"} {
		if value, ok := members[key]; ok {
			texts = append(texts, `"`+key+`":`+value.Raw)
		}
	}
	return gjson.Parse("{" + strings.Join(texts, ",") + "}")
}

// joinChunk adds a chunk's text to a line, if that is a chunk of the same message.
func joinChunk(line *string, chunk gjson.Result) bool {
	earlier, more := gjson.Get(*line, "params.update"), chunk.Get("content.text")
	text := earlier.Get("content.text")
	if !text.Exists() || !more.Exists() || earlier.Get("messageId").Str != chunk.Get("messageId").Str {
		return false
	}
	joined := strings.TrimSuffix(text.Raw, `"`) + more.Raw[1:]
	*line = strings.Replace(*line, `"text":`+text.Raw, `"text":`+joined, 1)
	return true
}
