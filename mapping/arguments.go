package mapping

import (
	"path/filepath"
	"strconv"
	"strings"

	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/mapping/partialjson"
)

// args are a call's arguments, whole or in part, with what it takes to read them.
type args struct {
	*event.Traits
	tool, cwd string
	fields    *partialjson.Parser
}

// field returns nothing for the key "", which is that of a role that the tool lacks.
// A call is not mended until it is whole, so the argument may have another spelling.
func (a args) field(key string) (field partialjson.Field) {
	if key == "" {
		return field
	}
	field = a.fields.Field(key)
	for _, spelling := range a.Spellings.Args[key] {
		if field == (partialjson.Field{}) {
			field = a.fields.Field(spelling)
		}
	}
	return field
}

// soFar returns as much of a string as has arrived.
func (a args) soFar(key string) string {
	if field := a.field(key); field.IsString {
		return field.Text
	}
	return ""
}

// whole returns a string once all of it has arrived.
func (a args) whole(key string) string {
	if field := a.field(key); field.IsString && field.Whole {
		return field.Text
	}
	return ""
}

// line returns a line number once all of it has arrived, and else 0.
func (a args) line(key string) int {
	field := a.field(key)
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
