package body

import (
	"bytes"

	"github.com/valyala/fastjson"
)

// withLoneRefs removes what stands beside each $ref below the root, which Moonshot refuses.
func withLoneRefs(schema []byte) []byte {
	if !bytes.Contains(schema, []byte(`"$ref"`)) {
		return schema
	}
	root, err := fastjson.ParseBytes(schema)
	if err != nil {
		return schema
	}
	var strip func(*fastjson.Value)
	strip = func(v *fastjson.Value) {
		for _, element := range v.GetArray() {
			strip(element)
		}
		var names []string
		v.GetObject().Visit(func(name []byte, member *fastjson.Value) {
			names = append(names, string(name))
			strip(member)
		})
		if v == root || v.GetStringBytes("$ref") == nil { // a property may be called $ref
			return
		}
		for _, name := range names {
			if name != "$ref" {
				v.Del(name)
			}
		}
	}
	strip(root)
	return Text(root)
}
