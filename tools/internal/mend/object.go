package mend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event/rawjson"
)

// maxMembers bounds the work of comparing names. A larger object is data, and is left as it is.
const maxMembers = 128

// An Object is a JSON object that keeps its members' order and text.
type Object struct {
	members []member
	source  string // its text, or "" once it has changed
}

type member struct {
	name  string
	value gjson.Result
}

func parse(text string) (gjson.Result, bool) {
	if rawjson.Check(text) != nil || !gjson.Valid(text) {
		return gjson.Result{}, false
	}
	return gjson.Parse(text), true
}

// parseObject reports false for anything but an object of modest size with no key twice.
func parseObject(text string) (Object, bool) {
	value, ok := parse(text)
	if !ok || !value.IsObject() {
		return Object{}, false
	}
	o := Object{source: text}
	for key, value := range value.ForEach {
		if o.has(key.Str) || len(o.members) == maxMembers {
			return Object{}, false
		}
		o.members = append(o.members, member{key.Str, value})
	}
	return o, true
}

func (o *Object) has(name string) bool {
	return slices.ContainsFunc(o.members, func(m member) bool { return m.name == name })
}

func (o *Object) index(name string) int {
	name = fold(name)
	return slices.IndexFunc(o.members, func(m member) bool { return fold(m.name) == name })
}

// Get returns a member's value, which does not exist if there is no such member.
func (o *Object) Get(name string) gjson.Result {
	if i := o.index(name); i >= 0 {
		return o.members[i].value
	}
	return gjson.Result{}
}

// Int returns a member that is a whole number, or a string that holds one.
func (o *Object) Int(name string) (int64, bool) {
	value, ok := parse(o.Get(name).String())
	return value.Int(), ok && value.Type == gjson.Number && value.Num == float64(int32(value.Num))
}

// Take removes a member if its value reads as given, in any case, and reports whether it did.
func (o *Object) Take(name, value string) bool {
	found := o.Get(name)
	if !found.Exists() || !strings.EqualFold(found.String(), value) {
		return false
	}
	o.Remove(name)
	return true
}

// Remove removes the named members.
func (o *Object) Remove(names ...string) {
	o.removeIf(func(m member) bool { return among(m.name, names) })
}

func (o *Object) removeIf(unwanted func(member) bool) {
	before := len(o.members)
	if o.members = slices.DeleteFunc(o.members, unwanted); len(o.members) < before {
		o.source = ""
	}
}

// Set gives a member a value: a string, a boolean, an integer or a [gjson.Result].
func (o *Object) Set(name string, value any) {
	if i := o.index(name); i >= 0 {
		o.put(i, name, encode(value))
	} else {
		o.members, o.source = append(o.members, member{name, gjson.Parse(encode(value))}), ""
	}
}

// Replace is [Object.Set] in place of the member old, unless the object already says otherwise.
func (o *Object) Replace(old, name string, value any) {
	if have := o.Get(name); !have.Exists() || have.Raw == encode(value) {
		o.Remove(old)
		o.Set(name, value)
	}
}

// Spread puts the members of an object in place of the member old, unless a name would clash.
func (o *Object) Spread(old string, object gjson.Result) {
	inner, ok := parseObject(object.Raw)
	if ok && !slices.ContainsFunc(inner.members, func(m member) bool { return o.index(m.name) >= 0 }) {
		o.Remove(old)
		o.members, o.source = append(o.members, inner.members...), ""
	}
}

func (o *Object) put(i int, name, value string) {
	if m := o.members[i]; m.name != name || m.value.Raw != value {
		o.members[i], o.source = member{name, gjson.Parse(value)}, ""
	}
}

func (o *Object) clone() Object { return Object{slices.Clone(o.members), o.source} }

func (o *Object) text() string {
	if o.source != "" {
		return o.source
	}
	members := make([]string, len(o.members))
	for i, m := range o.members {
		members[i] = quote(m.name) + ":" + m.value.Raw
	}
	return "{" + strings.Join(members, ",") + "}"
}

func encode(value any) string {
	switch v := value.(type) {
	case string:
		return quote(v)
	case gjson.Result:
		return v.Raw
	}
	return fmt.Sprint(value)
}

func quote(s string) string { return string(rawjson.AppendString(nil, s)) }
