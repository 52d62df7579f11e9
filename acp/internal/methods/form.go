package methods

import "encoding/json"

// FormResult answers a form. Its action is "accept", with content, or "decline" or "cancel".
type FormResult struct {
	Action  string               `json:"action"`
	Content map[string]FormValue `json:"content,omitempty"`
}

// A FormValue is the answer to one property, which the protocol writes as a list or as a single value.
type FormValue []string

// UnmarshalJSON takes a number or a boolean as its text.
func (v *FormValue) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[', '{', 'n':
		return json.Unmarshal(data, (*[]string)(v))
	case '"':
		*v = make(FormValue, 1)
		return json.Unmarshal(data, &(*v)[0])
	}
	*v = FormValue{string(data)}
	return nil
}
