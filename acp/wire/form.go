package wire

import "sluice/engine/event/rawjson"

// A FormRequest is the params of elicitation/create, for a form that a call puts to the user.
type FormRequest struct {
	SessionID, ToolCallID, Message string
	// Properties are shown in this order.
	Properties []FormProperty
}

// A FormProperty is a text box or, with options, a list to pick from.
type FormProperty struct {
	Name, Title, Description string
	Options                  []FormOption
	Multiple                 bool
}

// A FormOption is one entry of such a list.
type FormOption struct {
	Const       string `json:"const"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
}

// AppendJSON encodes the request. A map would lose the order of its properties.
func (r FormRequest) AppendJSON(out []byte) []byte {
	o := beginObject(out).text("sessionId", r.SessionID).optional("toolCallId", r.ToolCallID).text("mode", "form").text("message", r.Message)
	o = beginObject(beginObject(o.key("requestedSchema")).text("type", "object").key("properties"))
	for i, property := range r.Properties {
		if i > 0 {
			o = append(o, ',')
		}
		o = property.appendJSON(append(rawjson.AppendString(o, property.Name), ':'))
	}
	return append(o, "}}}"...)
}

func (p FormProperty) appendJSON(out []byte) []byte {
	o := beginObject(out).optional("title", p.Title).optional("description", p.Description)
	switch {
	case len(p.Options) == 0:
		return o.text("type", "string").end()
	case p.Multiple:
		return o.text("type", "array").value("items", map[string][]FormOption{"anyOf": p.Options}).end()
	}
	return o.text("type", "string").value("oneOf", p.Options).end()
}
