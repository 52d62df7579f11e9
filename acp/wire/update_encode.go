package wire

import (
	"encoding/json"

	"sluice/engine/event/rawjson"
)

// An object is a buffer that ends in an open JSON object. Updates are written
// through it because they are the hot path: a chunk goes out for every token,
// and a card may hold a whole file.
type object []byte

func beginObject(out []byte) object { return append(out, '{') }

func (o object) end() []byte { return append(o, '}') }

// key begins a member, whose value the caller appends. The name needs no escaping.
func (o object) key(name string) object {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(append(append(o, '"'), name...), '"', ':')
}

func (o object) text(name, value string) object { return rawjson.AppendString(o.key(name), value) }

// optional leaves out an empty value.
func (o object) optional(name, value string) object {
	if value == "" {
		return o
	}
	return o.text(name, value)
}

// value adds a small or rare member, through encoding/json.
func (o object) value(name string, value any) object {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value is one of this package's structs of strings and finite numbers
	}
	return append(o.key(name), data...)
}

// orEmpty makes a required list encode as [] rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
