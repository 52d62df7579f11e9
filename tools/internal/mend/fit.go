package mend

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
)

// remarks are arguments in which a model explains itself, whatever the tool.
var remarks = []string{"explanation", "justification", "rationale", "thought", "task_progress"}

// defaults holds common options, by their folded names, each with the value that
// asks for nothing. False is not that for every option: think of overwrite.
var defaults = map[string]string{
	"append": "false", "background": "false", "dryrun": "false", "force": "false", "login": "false",
	"multiline": "false", "noignore": "false", "recursive": "false", "runinbackground": "false",
	"requiresapproval": "false", "requireuserapproval": "false", "tty": "false", "verbose": "false",
	"respectgitignore": "true", "encoding": "utf-8", "subagenttype": "general-purpose",
}

// A fitter brings values into the form that a tool's schema asks for.
type fitter struct {
	root      *schema // nil if the schema cannot be used
	spellings map[string][]string
	ignored   []string
}

func (t Tool) fitter() fitter {
	f := fitter{spellings: t.Traits.Spellings.Args, ignored: t.Ignored}
	if resolved := resolve(t.Schema); resolved != nil {
		f.root = resolved.Schema()
	}
	return f
}

// Fit mends arguments by a schema alone.
func Fit(schema, arguments json.RawMessage) json.RawMessage {
	f := Tool{ToolSpec: event.ToolSpec{Schema: schema}}.fitter()
	return json.RawMessage(f.object(string(arguments), f.root))
}

func (f fitter) object(text string, s *schema) string {
	if o, ok := parseObject(text); ok {
		return f.members(o, s)
	}
	return text
}

func (f fitter) members(o Object, s *schema) string {
	if s == nil {
		return o.text()
	}
	f.respell(&o, s)
	f.prune(&o, s)
	for i, m := range o.members {
		o.put(i, m.name, f.value(m.value, s.Properties[m.name]))
	}
	return o.text()
}

// respell gives an object's members the schema's names.
func (f fitter) respell(o *Object, s *schema) {
	if isMap(s) {
		return
	}
	for i, m := range o.members {
		if own := f.ownName(m.name, s); own != "" && !o.has(own) {
			o.put(i, own, m.value.Raw)
		}
	}
}

// prune removes the members that say nothing. Where the schema allows others than its own, they are the tool's affair.
func (f fitter) prune(o *Object, s *schema) {
	before := o.clone()
	o.removeIf(func(m member) bool {
		if property := s.Properties[m.name]; property != nil {
			return !slices.Contains(s.Required, m.name) && isOmission(m.value, formsOf(f.root, property))
		}
		if !isClosed(s) {
			return false
		}
		own := f.ownName(m.name, s)
		repeats := slices.ContainsFunc(before.members, func(other member) bool { return other.name == own && other.value.Raw == m.value.Raw })
		return own != "" && repeats || among(m.name, f.ignored) || asksNothing(m)
	})
}

// ownName returns the one property that a name can mean, or "".
func (f fitter) ownName(name string, s *schema) (own string) {
	if s.Properties[name] != nil {
		return name
	}
	for property := range s.Properties {
		if among(name, []string{property}) || among(name, f.spellings[property]) {
			if own != "" {
				return ""
			}
			own = property
		}
	}
	return own
}

// isOmission reports whether a value stands for leaving an argument out. A null
// that the schema allows does not, as it may mean "clear this".
func isOmission(value gjson.Result, forms []form) bool {
	return forms != nil && len(matching(forms, value)) == 0 && (value.Type == gjson.Null || value.Raw == `""`)
}

func asksNothing(m member) bool {
	usual, known := defaults[fold(m.name)]
	return known && strings.EqualFold(m.value.String(), usual) || among(m.name, remarks) ||
		slices.Contains([]string{"null", `""`, "[]", "{}"}, m.value.Raw)
}

// value returns the text of a value that fits s, or else the text that it had.
func (f fitter) value(value gjson.Result, s *schema) string {
	forms := formsOf(f.root, s)
	if forms != nil && len(matching(forms, value)) == 0 {
		value = convert(value, forms)
	}
	switch forms = matching(forms, value); {
	case len(forms) != 1:
		return value.Raw
	case value.IsObject():
		return f.object(value.Raw, forms[0].schema)
	case value.IsArray():
		return f.list(value, forms[0].Items)
	}
	return choice(value, forms[0].Enum)
}

func (f fitter) list(list gjson.Result, item *schema) string {
	var items []string
	changed := false
	for _, value := range list.ForEach {
		fitted := f.value(value, item)
		items, changed = append(items, fitted), changed || fitted != value.Raw
	}
	if !changed {
		return list.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

// choice corrects the case, and the marks between words, of one of a fixed set of strings.
func choice(value gjson.Result, allowed []any) string {
	words := strings.NewReplacer("-", "_", " ", "_")
	var found []string
	for _, option := range allowed {
		if s, ok := option.(string); ok && value.Type == gjson.String && strings.EqualFold(words.Replace(s), words.Replace(value.Str)) {
			found = append(found, s)
		}
	}
	if len(found) != 1 || found[0] == value.Str {
		return value.Raw
	}
	return quote(found[0])
}

// convert returns the first reading of a value that has one of the forms, or else the value.
func convert(value gjson.Result, forms []form) gjson.Result {
	for _, text := range readings(value) {
		if read, ok := parse(text); ok && read.Type != gjson.Null && len(matching(forms, read)) > 0 {
			return read
		}
	}
	return value
}

// readings lists, as JSON, what a value of the wrong type may stand for.
func readings(value gjson.Result) []string {
	alone := "[" + value.Raw + "]"
	switch text := strings.TrimSpace(value.Str); {
	case value.Type == gjson.Null:
		return nil
	case value.IsObject():
		return []string{alone}
	case value.IsArray():
		if items := value.Array(); len(items) == 1 {
			return []string{items[0].Raw}
		}
		return nil
	case value.Type != gjson.String:
		return []string{quote(value.Raw), alone}
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return []string{strings.ToLower(text), alone}
	case text == "" || strings.ContainsAny(text, ",;[{ \t\n"): // it may be several items, or none
		return []string{text}
	default:
		return []string{text, alone}
	}
}
