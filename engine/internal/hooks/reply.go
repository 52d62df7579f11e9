package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sluice/engine/event/rawjson"
	"sluice/engine/event/snippet"
	"sluice/engine/internal/textfile"
	"sluice/tools"
)

// maxText is the most of one reason or context that is passed on.
const maxText = 16 << 10

// A reply is what one run of a hook said.
type reply struct {
	// about is the tool's input that the hook was shown, if any.
	about json.RawMessage
	// ruling is Deny for a block. Only the hooks before a call allow or ask.
	ruling          tools.Ruling
	reason, context string
	halt            bool
	haltReason      string
	// input and output replace a tool's, if set.
	input, output json.RawMessage
	// message and failure are for the user.
	message, failure string
}

func blocked(reason string) reply {
	return reply{ruling: tools.Deny, reason: cmp.Or(reason, "The hook gave no reason.")}
}

// printed is the JSON that a hook may print.
type printed struct {
	Continue      any    `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		PermissionDecision       string          `json:"permissionDecision"`
		PermissionDecisionReason string          `json:"permissionDecisionReason"`
		AdditionalContext        string          `json:"additionalContext"`
		UpdatedInput             json.RawMessage `json:"updatedInput"`
		UpdatedToolOutput        json.RawMessage `json:"updatedToolOutput"`
		UpdatedMCPToolOutput     json.RawMessage `json:"updatedMCPToolOutput"`
		// Decision answers a PermissionRequest.
		Decision struct {
			Behavior     string          `json:"behavior"`
			Message      string          `json:"message"`
			Interrupt    bool            `json:"interrupt"`
			UpdatedInput json.RawMessage `json:"updatedInput"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
}

// parseReply reads the stdout of a hook that succeeded.
func parseReply(event string, stdout []byte) reply {
	text := []byte(strings.TrimSpace(textfile.Decode(stdout)))
	object := bytes.HasPrefix(text, []byte("{"))
	if !object || rawjson.Check(text) != nil || !json.Valid(text) {
		switch {
		case event == sessionStart || event == userPromptSubmit:
			return reply{context: clip(string(text))}
		case object:
			return reply{failure: "what it printed is not valid JSON: " + clip(string(text))}
		}
		return reply{}
	}
	// A field of the wrong type is reported, but must not undo a denial beside it.
	var p printed
	err := json.Unmarshal(text, &p)
	answer := p.decision(event)
	if err != nil {
		answer.failure = "part of its reply was not understood: " + err.Error()
	}
	answer.context, answer.message = clip(p.Specific.AdditionalContext), clip(p.SystemMessage)
	answer.halt, answer.haltReason = p.Continue == false, cmp.Or(clip(p.StopReason), "The hook gave no reason.")
	if request := p.Specific.Decision; event == permissionRequest && request.Interrupt && answer.ruling == tools.Deny {
		answer.halt, answer.haltReason = true, answer.reason
	}
	answer.input = given(p.Specific.UpdatedInput, p.Specific.Decision.UpdatedInput)
	answer.output = given(p.Specific.UpdatedToolOutput, p.Specific.UpdatedMCPToolOutput)
	return answer
}

// decision takes the stricter of the two fields that can hold one.
func (p printed) decision(event string) (answer reply) {
	words := [][2]string{{p.Decision, p.Reason}}
	switch event {
	case preToolUse:
		words = append(words, [2]string{p.Specific.PermissionDecision, cmp.Or(p.Specific.PermissionDecisionReason, p.Reason)})
	case permissionRequest:
		words = append(words, [2]string{p.Specific.Decision.Behavior, p.Specific.Decision.Message})
	}
	for _, word := range words {
		switch decision, reason := strings.ToLower(word[0]), clip(word[1]); {
		case decision == "" || !canBlock(event):
		case decision == "block" || decision == "deny":
			return blocked(reason)
		case decision == "ask":
			answer.ruling, answer.reason = tools.Ask, reason
		case decision != "allow" && decision != "approve":
			answer.failure = fmt.Sprintf("its decision, %q, is not allow, ask, deny or block", clip(word[0]))
		case answer.ruling < tools.Allow:
			answer.ruling, answer.reason = tools.Allow, reason
		}
	}
	return answer
}

// given returns the first value that is there and is not null.
func given(values ...json.RawMessage) json.RawMessage {
	for _, value := range values {
		if len(value) > 0 && string(value) != "null" {
			return value
		}
	}
	return nil
}

// strictest returns the highest ruling among the replies, and the reasons for it.
func strictest(replies []reply) (ruling tools.Ruling, reason string) {
	for _, r := range replies {
		ruling = max(ruling, r.ruling)
	}
	return ruling, gather(replies, func(r reply) (string, bool) { return r.reason, r.ruling == ruling })
}

func merge(replies []reply) Outcome {
	outcome := Outcome{Context: gather(replies, func(r reply) (string, bool) { return r.context, true })}
	if ruling, reason := strictest(replies); ruling == tools.Deny {
		outcome.Block, outcome.Reason = true, reason
	}
	if reason := gather(replies, func(r reply) (string, bool) { return r.haltReason, r.halt }); reason != "" {
		outcome.Halt, outcome.Reason = true, reason
	}
	return outcome
}

// gather joins the distinct texts that pick takes from the replies.
func gather(replies []reply, pick func(reply) (string, bool)) string {
	var texts []string
	for _, r := range replies {
		if text, ok := pick(r); ok && text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// clean makes text of a hook's output, in whatever encoding it came.
func clean(output []byte) string { return clip(strings.TrimSpace(textfile.Decode(output))) }

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return snippet.Clip(text, maxText) + fmt.Sprintf("\n[cut at %d KiB]", maxText>>10)
}
