package textcall

import (
	"strings"
	"testing"
)

func isRead(name string) bool { return name == "read" }

const bare = `{"name": "read", "arguments": {"file_path": "f"}}`

var calls = map[string]string{
	"Hermes":         "<tool_call>\n" + bare + "\n</tool_call>",
	"Hermes, open":   "<tool_call>" + bare,
	"Qwen":           "<tool_call>\n<function=write>\n<parameter=content>\n```go\n`x\n</parameter>\n</function>\n</tool_call>",
	"Qwen, bare":     "<function=read>\n<parameter=file_path>f</parameter>\n</function>",
	"GLM":            "<tool_call>read\n<arg_key>file_path</arg_key>\n<arg_value>f</arg_value>\n</tool_call>",
	"Claude":         "<function_calls>\n<invoke name=\"read\">\n</invoke>\n</function_calls>",
	"Mistral":        "[TOOL_CALLS] [" + bare + "]",
	"Mistral, newer": `[TOOL_CALLS]read[ARGS]{"file_path": "f"}`,
	"Llama":          `<|python_tag|>read.call(file_path="f")`,
	"Llama, Python":  `[read(file_path="f"), read(file_path="g")]`,
	"DeepSeek":       "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"Kimi":           "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{}<|tool_call_end|>",
	"Harmony":        `<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"file_path":"f"}<|call|>`,
	"Harmony, bare":  `assistantcommentary to=functions.read json{"file_path":"f"}`,
	"Cline":          "<read>\n<path>f</path>\n</read>",
	"ReAct":          "Action: read\nAction Input: {\"file_path\": \"f\"}",
	"Gemini":         `print(default_api.read(file_path="f"))`,
	"JSON":           bare,
	"JSON, twice":    bare + "; " + bare,
	"JSON, wrapped":  "{\n  \"tool_calls\": [{\"function\": " + bare + "}]\n}",
}

func TestACallIsToldFromTalkOfOne(t *testing.T) {
	for form, call := range calls {
		for text, want := range map[string]bool{
			call:                                                    true,
			"I will read `f`.\n\n" + call + "\n":                    true,
			"```\nx\n```\nNow the file.\n" + call:                   true,
			"Here:\n\n````\n" + call + "\n````":                     false,
			"Such a call looks like this:\n" + call:                 false,
			call + "\n\nThat is the form.":                          false,
			"It said:\n> " + strings.ReplaceAll(call, "\n", "\n> "): false,
		} {
			if Ends(text, isRead) != want {
				t.Errorf("%s: want %v for %q", form, want, text)
			}
		}
	}
	for text, want := range map[string]bool{
		"```json\n" + bare + "\n```":                                       true,
		"I will read it.\n\n```json\n" + bare + "\n```":                    true,
		"Next:\n```tool_code\n" + calls["Gemini"] + "\n```":                true,
		"For example:\n```json\n" + bare + "\n```":                         false,
		"The file has:\n```json\n{\"name\": \"read\"}\n```":                false,
		"Action: wait\nAction Input: {}":                                   false,
		"Reading it: " + bare:                                              true,
		"":                                                                 false,
		"Models wrap calls in <tool_call> tags (mostly)":                   false,
		"The parser takes `<function=read>` and gives {}":                  false,
		`{"name": "Ada", "arguments": {}}`:                                 false,
		`{"name": "read", "version": "1.0"}`:                               false,
		`{"name": "read", "description": "Reads.", "parameters": {"a":1}}`: false,
		"<ul>\n<li>a</li>\n</ul>":                                          false,
	} {
		if Ends(text, isRead) != want {
			t.Errorf("want %v for %q", want, text)
		}
	}
}

func FuzzEnds(f *testing.F) {
	for _, call := range calls {
		f.Add(call)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if Ends(text, isRead) && Ends(text+"\nThat is all.", isRead) {
			t.Errorf("%q counts though prose follows it", text)
		}
		if len(withoutCode(text)) != len(text) {
			t.Errorf("blanking moves the text of %q", text)
		}
	})
}
