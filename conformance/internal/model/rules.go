package model

import (
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg" // for DecodeConfig
	_ "image/png"
	"strings"

	"github.com/tidwall/gjson"
)

// Claude is a model that the server holds to Anthropic's rules, in Messages.
const Claude = "claude-sonnet-5-5"

// modelFaults lists how the request breaks the rules of the model that it names.
func (r Request) modelFaults(seen prefixes) []string {
	switch {
	case r.Model == Claude && r.Dialect == Messages:
		return r.claudeFaults(seen)
	case strings.Contains(r.Model, "kimi") && hasRefWithSiblings(r.Get("tools")):
		return []string{"a $ref does not stand alone"}
	}
	return nil
}

func (r Request) claudeFaults(seen prefixes) (faults []string) {
	switch thinking := r.Get("thinking"); thinking.Get("type").Str {
	case "disabled", "enabled":
		faults = append(faults, "thinking cannot be disabled, nor given a budget")
	case "between_tools":
	default:
		if thinking.Get("display").Str != "summarized" {
			faults = append(faults, "thinking would be hidden")
		}
	}
	digests, reply := r.digests(), 0
	for i, item := range r.Items {
		if r.beginsReply(i) {
			reply = i
		}
		if _, answered := seen[digests[reply]]; item.Kind == Reasoning && !answered {
			faults = append(faults, fmt.Sprintf("item %d is bound to a different conversation", i))
		}
		if item.Kind != Image {
			continue
		}
		size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(item.Text)))
		if err == nil && max(size.Width, size.Height) > 8000 {
			faults = append(faults, fmt.Sprintf("item %d has a side of more than 8000 pixels", i))
		}
	}
	return faults
}

func hasRefWithSiblings(v gjson.Result) (found bool) {
	members := v.Map()
	if found = members["$ref"].Type == gjson.String && len(members) > 1; found || v.Type != gjson.JSON {
		return found
	}
	v.ForEach(func(_, member gjson.Result) bool {
		found = hasRefWithSiblings(member)
		return !found
	})
	return found
}
