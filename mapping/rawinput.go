package mapping

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"sluice/engine/event/rawjson"
)

// maxInputDepth keeps a whole message within the 128 levels that Zed's JSON reader takes.
const maxInputDepth = 100

// rawInput returns arguments as JSON that any editor reads as the tool does: on
// one line, with each key once and no stray surrogate. Text that cannot be given
// that form is sent as a string.
func rawInput(arguments string) json.RawMessage {
	if rawjson.Check(arguments) == nil {
		decoder := json.NewDecoder(strings.NewReader(arguments))
		decoder.UseNumber()
		var value, more any
		if decoder.Decode(&value) == nil && decoder.Decode(&more) == io.EOF && readable(value, 0) {
			text, _ := rawjson.Marshal(value) // what was decoded can be encoded
			return text
		}
	}
	return rawjson.AppendString(nil, arguments)
}

// readable reports whether editors can take a value's depth and its numbers.
func readable(value any, depth int) bool {
	var members []any
	switch v := value.(type) {
	case json.Number:
		if _, err := v.Float64(); err != nil {
			return false
		}
	case []any:
		members = v
	case map[string]any:
		members = slices.Collect(maps.Values(v))
	}
	return depth <= maxInputDepth && !slices.ContainsFunc(members, func(member any) bool { return !readable(member, depth+1) })
}
