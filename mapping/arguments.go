package mapping

import (
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event/rawjson"
	"sluice/mapping/partialjson"
)

// arguments are a call's, whole or in part, with what it takes to read them.
type arguments struct {
	tool, cwd string
	fields    *partialjson.Parser
}

// soFar returns as much of a string as has arrived.
func (a arguments) soFar(key string) string {
	if field := a.fields.Field(key); field.IsString {
		return field.Text
	}
	return ""
}

// whole returns a string once all of it has arrived.
func (a arguments) whole(key string) string {
	if field := a.fields.Field(key); field.IsString && field.Whole {
		return field.Text
	}
	return ""
}

// line returns a line number once all of it has arrived, and else 0.
func (a arguments) line(key string) int {
	field := a.fields.Field(key)
	if n, err := strconv.ParseUint(field.Text, 10, 31); err == nil && field.Whole {
		return int(n)
	}
	return 0
}

// absolute returns "" for a path that cannot be made absolute without asking the system.
func absolute(cwd, path string) string {
	const maxPath = 4096 // anything longer names no file, and would be sent again and again
	switch {
	case path == "", len(path) > maxPath, path == "~", strings.HasPrefix(path, "~/"):
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case filepath.IsAbs(cwd):
		return filepath.Join(cwd, path)
	}
	return ""
}

// relative shortens a path that lies under cwd.
func relative(cwd, path string) string {
	if short, err := filepath.Rel(cwd, absolute(cwd, path)); cwd != "" && err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// appendLocation skips a path that an editor could not open.
func appendLocation(list []wire.Location, cwd, path string, line int) []wire.Location {
	if path = absolute(cwd, path); path == "" {
		return list
	}
	return append(list, wire.Location{Path: path, Line: max(line, 0)})
}

// maxInputDepth keeps a whole message within the 128 levels that Zed's JSON reader takes.
const maxInputDepth = 100

// rawInput returns arguments as JSON that any editor reads as the tool does: on
// one line, with each key once and no stray surrogate. Text that cannot be given
// that form is sent as a string.
func rawInput(arguments string) json.RawMessage {
	if rawjson.CheckDepth(arguments) == nil {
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
