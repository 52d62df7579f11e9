package failure

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sluice/engine/llm"
)

// classify words the report as an error whose message begins with lead.
func (r report) classify(lead string) *llm.Error {
	code, advice := r.diagnose()
	err := &llm.Error{Code: code, Message: lead + r.message, Advice: advice, Retryable: advice == "", RetryAfter: r.wait}
	if advice != "" {
		err.Message = strings.TrimSuffix(err.Message, ".") + ". " + advice
	}
	if code == llm.Overflow {
		err.Window = cmp.Or(r.window, firstNumber(patterns().window, r.words))
		err.Tokens = cmp.Or(r.tokens, firstNumber(patterns().input, r.words), firstNumber(patterns().tokens, r.words))
	}
	err.Try = r.changes(err)
	err.Unexplained = advice == unexplained && err.Try == "" && !r.coded("content_filter", "policy") && !r.says("policy", "safety", "flagged", "moderation")
	if err.Unexplained && patterns().vague.MatchString(r.words) {
		err.Try = guesses
	}
	return err
}

// diagnose returns the code and, if the failure is permanent, what to do about it.
// Order matters. Statuses mislead, so codes come first; rate limits speak of
// quotas and tokens, so they come before the failures known by their words.
func (r report) diagnose() (code llm.Code, advice string) {
	const (
		pay     = "Check the account's credit and limits with the provider, or choose another model."
		login   = "Check the key: run `sluice login`, or set the provider's key variable."
		shorten = "Run /compact, start a new session, or choose a model with a larger context window."
	)
	statesWindow := firstNumber(patterns().window, r.words) > 0
	switch {
	case r.status == http.StatusPaymentRequired, r.coded("insufficient_quota", "billing", "exceeded_current_quota", "usage_limit_reached", "arrearage", "spend_limit"),
		r.says("credit balance is too low", "insufficient balance", "insufficient credits", "api usage limits"):
		return llm.Quota, pay
	case r.says("request too large for") && r.says("per min"):
		const advice = "The request is larger than the account may send in a minute. Start a new session, or have the limit raised."
		if statesWindow { // no wait helps, so the allowance is as good as a window
			return llm.Overflow, advice
		}
		return llm.Quota, advice
	case r.status == http.StatusTooManyRequests && !r.coded("overloaded"), r.coded("rate_limit", "ratelimit", "resource_exhausted", "too_many_requests", "throttl"),
		r.says("rate limit", "too many requests", "tokens per min", "please wait before"):
		return llm.RateLimit, ""
	case r.says("anthropic-workspace-id"):
		return llm.Authentication, "Give the provider the workspace in the settings, as headers: {anthropic-workspace-id: ID}."
	case r.status == http.StatusUnauthorized, r.coded("authentication", "invalid_api_key", "unauthenticated"),
		r.says("incorrect api key", "invalid api key", "api key not valid", "valid api key", "api key expired"):
		return llm.Authentication, login
	case statesWindow && r.overflows(): // vLLM speaks of images even if there are none
		return llm.Overflow, shorten
	case r.refusesImages():
		return llm.Rejected, "Leave the image out, or choose a model that takes it."
	case r.overflows():
		return llm.Overflow, shorten
	case r.says("--jinja"):
		return llm.Rejected, "Start llama-server with --jinja."
	case r.says("does not support tools", "support tool use", "--enable-auto-tool-choice"):
		return llm.Rejected, "Choose a model that can call tools, or turn tool calls on in the server."
	case r.says("jinja exception"), r.refusesRoles():
		return llm.Rejected, "The model's chat template refuses this conversation. Give the server another template, or choose another model."
	case r.coded("tool_use_failed", "output_parse_failed"):
		return llm.Malformed, "" // the model's slip, which it may not repeat
	case r.status == http.StatusForbidden, r.coded("permission"):
		return llm.Authentication, "Check that the key may use this model, or run `sluice login`."
	case r.status == http.StatusNotFound, r.status == http.StatusMethodNotAllowed, r.status == http.StatusNotImplemented, r.coded("not_found"):
		return llm.Rejected, "Check the model's name, the dialect, and that the base URL runs up to and including /v1."
	case r.status == http.StatusProxyAuthRequired:
		return llm.Transport, proxyAdvice
	case r.status == http.StatusRequestTimeout, r.status == http.StatusGatewayTimeout, r.coded("timeout", "deadline_exceeded"):
		return llm.Timeout, ""
	case r.status >= 500, r.status == http.StatusConflict, r.coded("overloaded"),
		r.status == 0 && !r.coded("invalid", "bad_request", "badrequest", "content_filter", "policy"):
		return llm.Overloaded, ""
	case r.says("invalid schema", "input_schema", "function_declarations", "function.parameters", "json schema"):
		return llm.Rejected, "A tool's schema is refused. Turn off the MCP server that offers it, or choose another model."
	case r.says("invalid model", "unknown model", "not a valid model", "model not found", "decommissioned"):
		return llm.Rejected, "Check the model's name, or choose another model."
	case r.says("effort", "thinking", "reasoning"):
		return llm.Rejected, "Choose another reasoning effort, or another model."
	}
	return llm.Rejected, unexplained
}

const unexplained = "Take the last turn back with /undo, run /compact if the session is long, choose another model, or check this one's settings with `sluice doctor`."

func (r report) refusesImages() bool {
	return r.coded("image") || r.says("mmproj", "multimodal", "multi-modal") ||
		r.says("image", "vision ") && r.says("support", "invalid", "unknown variant", "not allowed", "not enabled",
			"could not", "unable to", "failed to", "exceed", "too large", "does not match", "missing data")
}

// refusesRoles reports whether the user and the model must speak strictly in turn.
func (r report) refusesRoles() bool {
	return r.says("must alternate", "consecutive user", "successive user", "after role") || r.says("alternate", "alternating") && r.says("role", "user")
}

// overflows knows some failures by their codes or exact words, and the rest by their shape.
func (r report) overflows() bool {
	return r.status == http.StatusRequestEntityTooLarge ||
		r.coded("context_length_exceeded", "exceed_context_size", "context_window_exceeded", "request_too_large") ||
		r.says("maximum context length", "maximum prompt length", "reduce the length of the messages", "range of input length should be",
			"exceeded model token limit", "token limit exceeded", "too many tokens", "configured context size", "context_length_exceeded", "context_window_exceeded") ||
		patterns().overflow.MatchString(r.words) && !r.says("deadline", "timeout", "timed out", "quota") &&
			(r.says("context") || !r.says("output tokens"))
}

func (r report) coded(codes ...string) bool  { return containsAny(r.codes, codes) }
func (r report) says(phrases ...string) bool { return containsAny(r.words, phrases) }

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// patterns read a provider's words, in lower case. In them, N is a number.
var patterns = sync.OnceValue(func() (p struct{ overflow, window, input, tokens, limit, field, vague, wait, span *regexp.Regexp }) {
	compile := func(forms ...string) *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(strings.Join(forms, "|"), "N", `(\d+(?:,\d{3})*)`))
	}
	const (
		input  = `\b(?:prompt|input|context|conversation|messages|request|token count|total tokens)s? `
		excess = `(?:exceed|(?:longer|greater|larger) than|too (?:large|big) for|(?:not|n't|cannot) fit)`
		near   = `[^.]{0,60}`
		span   = `(\d+(?:\.\d+)?) ?(ms|milliseconds?|seconds?|secs?|s|minutes?|mins?|m|hours?|h)`
	)
	p.overflow = compile(input+`(?:(?:is|are|was) )?too long`, input+near+excess+near+`(?:token|length|context)`, excess+near+`(?:context|(?:input|prompt|model|sequence) (?:length|token))`,
		`(?:context (?:length|window|size|limit)|token count|input length|(?:input|prompt) tokens)`+near+`(?:exceed|overflow|is full|reached)`)
	p.window = compile(`> N`, `maximum (?:context|prompt|model|allowed input) length (?:is|of) N`, `N maximum context length`,
		`(?:context size|tokens allowed|context length) \(N`, `(?:token limit|limit of|limit is|context size is|context window of):? N`, `should be \[\d+, N`, `\(i?tpm\): limit N`)
	p.input = compile(`N in (?:the messages|your prompt)`, `N input tokens`) // without the output limit, which tokens may include
	p.tokens = compile(`N tokens >`, `context limit: N`, `(?:request|token count|input) \(N`,
		`(?:requested:?|requested about|resulted in|contains|(?:request|prompt) has|input length) N`)
	p.limit = compile(`\d > N`, "(?:at most|or equal to|<=|maximum (?:value )?(?:is|of)) `?N", `\[\d+, ?N\]`)
	p.field = compile(`unrecognized`, `(?:unknown|unsupported|unexpected|extra|additional) (?:\w+ )?(?:field|param|input|propert|argument|name|key)`)
	p.vague = compile(`invalid (?:api |request )?param`, `^(?:bad request|invalid request(?: body)?|unprocessable \w+)\W*$`)
	p.wait = compile(`(?:again|retry|wait|resets?)(?: in| after| for)?:? (?:about |approximately |~)?(?:` + span + `(?: and |,? )?){1,3}\b`)
	p.span = compile(span)
	return p
})

func firstNumber(pattern *regexp.Regexp, text string) int {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	n, err := strconv.Atoi(strings.ReplaceAll(cmp.Or(match[1:]...), ",", ""))
	if err != nil {
		return 0
	}
	return n
}
