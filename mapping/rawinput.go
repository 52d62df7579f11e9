package mapping

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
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
		if decoder.Decode(&value) == nil && decoder.Decode(&more) == io.EOF {
			w := inputWriter{out: make([]byte, 0, len(arguments))}
			if w.write(value, 0); !w.unfit {
				return w.out
			}
		}
	}
	return rawjson.AppendString(nil, arguments)
}

// An inputWriter encodes a decoded value, and notes if an editor might refuse it.
type inputWriter struct {
	out   []byte
	unfit bool
}

func (w *inputWriter) write(value any, depth int) {
	w.unfit = w.unfit || depth > maxInputDepth
	switch v := value.(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case bool:
		w.out = strconv.AppendBool(w.out, v)
	case string:
		w.out = rawjson.AppendString(w.out, v)
	case json.Number:
		_, err := v.Float64()
		w.out, w.unfit = append(w.out, v...), w.unfit || err != nil
	case []any:
		w.out = append(w.out, '[')
		for i, item := range v {
			w.separate(i)
			w.write(item, depth+1)
		}
		w.out = append(w.out, ']')
	case map[string]any:
		w.out = append(w.out, '{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			w.separate(i)
			w.out = append(rawjson.AppendString(w.out, key), ':')
			w.write(v[key], depth+1)
		}
		w.out = append(w.out, '}')
	}
}

func (w *inputWriter) separate(index int) {
	if index > 0 {
		w.out = append(w.out, ',')
	}
}
