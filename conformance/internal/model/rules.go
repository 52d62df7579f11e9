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

// Claude is a model that the server holds to Anthropic's rules, in Messages. It is that dialect's default.
const Claude = "claude-sonnet-5-5"

// modelFaults lists how the request breaks the rules of the model that it names.
func (r Request) modelFaults(seen prefixes) []string {
	faults := r.imageFaults()
	switch {
	case r.Model == Claude && r.Dialect == Messages:
		return append(faults, r.claudeFaults(seen)...)
	case strings.Contains(r.Model, "kimi") && hasRefWithSiblings(r.Get("tools")):
		return append(faults, "a $ref does not stand alone")
	}
	return faults
}

// imageFaults holds every model to the strictest provider's limits.
func (r Request) imageFaults() (faults []string) {
	const maxSide, maxBytes = 2000, 5 << 20
	for i, item := range r.Items {
		if item.Kind != Image {
			continue
		}
		encoded := item.Text[strings.IndexByte(item.Text, ',')+1:] // it may be a data URL
		size, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
		if max(size.Width, size.Height) > maxSide || len(encoded) > maxBytes {
			faults = append(faults, fmt.Sprintf("item %d is an image of more than %d pixels a side or %d bytes", i, maxSide, maxBytes))
		}
	}
	return faults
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
