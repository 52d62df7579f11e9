package config

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"sluice/engine/config/internal/tree"
	"sluice/engine/event/rawjson"
)

// requestHeaders decodes a provider's headers as [llm.Endpoint] takes them.
func (d *decoder) requestHeaders(n *tree.Node) string {
	var lines strings.Builder
	for _, field := range d.fields(n) {
		value := d.text(field)
		if !httpguts.ValidHeaderFieldName(field.Key) || !httpguts.ValidHeaderFieldValue(value) {
			d.fail(field, "header %s has a space in its name, a line break or another character that no header has", tree.Quote(field.Key))
		}
		d.noteKey(field.Key, value)
		if strings.EqualFold(field.Key, "cookie") {
			for cookie := range strings.SplitSeq(value, ";") {
				if _, content, _ := strings.Cut(cookie, "="); len(content) >= longKey {
					d.requestKeys = append(d.requestKeys, content)
				}
			}
		}
		lines.WriteString(field.Key + ": " + value + "\n")
	}
	return lines.String()
}

// noteKey takes the value of a header, a field or a URL's parameter for a key, if its name is that of one.
func (d *decoder) noteKey(name, value string) {
	name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	ends := func(word string) bool { return strings.HasSuffix(name, word) }
	secret := slices.ContainsFunc([]string{"key", "token", "secret", "pass", "password", "auth", "authorization", "jwt"}, ends) && !ends("cachekey")
	if words := strings.Fields(value); secret && len(words) > 0 {
		d.requestKeys = append(d.requestKeys, words[len(words)-1]) // without a scheme such as Bearer
	}
}

// noteQueryKeys looks for keys in a base URL.
func (d *decoder) noteQueryKeys(address string) {
	_, query, _ := strings.Cut(address, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		d.noteKey(name, value)
	}
}

// requestBody decodes a provider's own request fields, as a JSON object or "".
func (d *decoder) requestBody(n *tree.Node) string {
	for _, field := range d.fields(n) {
		if slices.Contains([]string{"model", "stream", "messages", "input", "system", "instructions", "tools"}, field.Key) {
			d.fail(field, "body cannot set %s, which sluice writes itself", field.Key)
		}
	}
	if len(n.Children) == 0 {
		return ""
	}
	return string(d.appendJSON(nil, n))
}

func (d *decoder) appendJSON(out []byte, n *tree.Node) []byte {
	switch plain := strings.ToLower(n.Text); {
	case n.Kind == tree.Null:
		return append(out, "null"...)
	case n.Kind == tree.Text && !n.IsString && json.Valid([]byte(plain)):
		return append(out, plain...)
	case n.Kind == tree.Text:
		text, err := d.expand(n)
		d.check(n, err)
		d.noteKey(n.Key, text)
		return rawjson.AppendString(out, text)
	}
	brackets := "[]"
	if n.Kind == tree.Map {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == tree.Map {
			out = append(rawjson.AppendString(out, child.Key), ':')
		}
		out = d.appendJSON(out, child)
	}
	return append(out, brackets[1])
}
