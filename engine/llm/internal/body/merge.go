package body

import "github.com/tidwall/gjson"

// Merge puts the user's fields, a JSON object, at the start of a body, in place
// of any of the same names. One that is null is left out.
func Merge(body []byte, fields string) []byte {
	if fields == "" {
		return body
	}
	out, taken := append(make(Buffer, 0, len(body)+len(fields)), '{'), map[string]bool{}
	add := func(name, value gjson.Result) bool {
		if !taken[name.Str] && value.Type != gjson.Null {
			out.Next(name.Raw).Raw(":").Raw(value.Raw)
		}
		taken[name.Str] = true
		return true
	}
	gjson.Parse(fields).ForEach(add)
	gjson.ParseBytes(body).ForEach(add)
	return *out.Raw("}")
}
