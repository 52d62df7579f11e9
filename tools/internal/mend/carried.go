package mend

import "github.com/tidwall/gjson"

// Carried returns the call inside arguments of the form {"name": …, "arguments": {…}}.
// A model may also put the inner arguments beside the name, or give none.
func Carried(arguments string) (name, inner string, ok bool) {
	o, ok := Tool{}.unwrap(arguments)
	key := o.first("toolname", "tool", "name") // "name" comes last, as it may be an inner argument
	if !ok || key < 0 || o.members[key].value.Type != gjson.String {
		return "", "", false
	}
	named := o.members[key]
	o.removeIf(func(m member) bool { return m.name == named.name })
	key = o.first(wrappers...)
	if key < 0 {
		return named.value.Str, o.text(), true
	}
	wrapper := o.members[key]
	o.removeIf(func(m member) bool { return m.name == wrapper.name || asksNothing(m) })
	if wrapper.value.Type == gjson.Null {
		wrapper.value.Raw = "{}"
	}
	return named.value.Str, wrapper.value.Raw, len(o.members) == 0
}

// first returns the index of the first of the names that the object has, or -1.
func (o *Object) first(names ...string) int {
	for _, name := range names {
		if i := o.index(name); i >= 0 {
			return i
		}
	}
	return -1
}
