package mend

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An explainer finds the first fault in arguments that the validator refused, and
// words it as the correction. Its methods return "" where they find none.
type explainer struct {
	tool Tool
	root *schema
}

// object looks at the object whose members' paths start with prefix.
func (e explainer) object(prefix string, object gjson.Result, s *schema) string {
	given := map[string]bool{}
	for key, value := range object.ForEach {
		given[key.Str] = true
		property := s.Properties[key.Str]
		if property == nil && isClosed(s) {
			return fmt.Sprintf("%s has no argument %.100q; %s", e.tool.Name, prefix+key.Str, e.advice(key.Str, s))
		}
		if fault := e.value(prefix+key.Str, value, property); fault != "" {
			return fault
		}
	}
	var missing []string
	for _, name := range s.Required {
		if !given[name] {
			missing = append(missing, quote(prefix+name))
		}
	}
	if missing == nil {
		return ""
	}
	return fmt.Sprintf("%s also needs %s", e.tool.Name, list(missing, "and"))
}

func (e explainer) advice(name string, s *schema) string {
	for argument, advice := range e.tool.Advice {
		if fold(argument) == fold(name) {
			return advice
		}
	}
	if len(s.Properties) == 0 {
		return "leave it out"
	}
	return "use only " + list(slices.Sorted(maps.Keys(s.Properties)), "and")
}

var typeWords = map[string]string{
	"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "an object", "null": "null",
}

func (e explainer) value(path string, value gjson.Result, s *schema) string {
	forms := formsOf(e.root, s)
	fitting := matching(forms, value)
	var wanted []string
	switch {
	case len(fitting) > 1:
	case len(fitting) == 0:
		for _, f := range forms {
			wanted = append(wanted, typeWords[f.kind])
		}
	case value.IsObject():
		return e.object(path+".", value, fitting[0].schema)
	case value.IsArray():
		for i, item := range value.Array() {
			if fault := e.value(fmt.Sprintf("%s[%d]", path, i), item, fitting[0].Items); fault != "" {
				return fault
			}
		}
	default:
		wanted = unmet(value, fitting[0].schema)
	}
	if wanted == nil {
		return ""
	}
	return fmt.Sprintf("%q must be %s", path, list(slices.Compact(wanted), "or"))
}

// unmet says what a string or a number of the right type should have been.
func unmet(value gjson.Result, s *schema) (wanted []string) {
	switch isNumber := value.Type == gjson.Number; {
	case s.Enum != nil && !slices.Contains(s.Enum, value.Value()):
		for _, option := range s.Enum {
			if number, ok := option.(float64); ok && math.Abs(number) >= 1<<53 { // it has been rounded
				return []string{"one of the values in the tool's schema"}
			}
			wanted = append(wanted, fmt.Sprintf("%#v", option))
		}
	case isNumber && s.Minimum != nil && value.Num < *s.Minimum:
		wanted = []string{fmt.Sprint("at least ", *s.Minimum)}
	case isNumber && s.Maximum != nil && value.Num > *s.Maximum:
		wanted = []string{fmt.Sprint("at most ", *s.Maximum)}
	}
	return wanted
}

// brokenRule is for the rarer rules. It takes the place and the keyword from the
// validator's trace, since the model has the schema and can look them up.
func brokenRule(trace error) string {
	found := regexp.MustCompile(`^(?:validating (?:\S*/properties/([^\s/]+))?\S*: )+(\w+):`).FindStringSubmatch(trace.Error())
	switch {
	case found == nil:
		return "change the arguments to fit the tool's schema"
	case found[1] == "":
		return fmt.Sprintf("change the arguments to meet the %q rule in the tool's schema", found[2])
	}
	return fmt.Sprintf("change %q to meet its %q rule in the tool's schema", found[1], found[2])
}

func list(items []string, conjunction string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
