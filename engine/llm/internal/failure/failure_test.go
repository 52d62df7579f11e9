package failure

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"sluice/engine/llm"
)

func saying(message string) string { return `{"error":{"message":` + strconv.Quote(message) + `}}` }

// samples are responses, with status 0 for an error inside a stream.
var samples = []struct {
	status int
	body   string
	code   llm.Code
	retry  bool
	says   string
}{
	{401, saying("No."), llm.Authentication, false, "401: No. Check the key"},
	{400, `{"code":"Client specified an invalid argument","error":"Incorrect API key provided: x***y."}`, llm.Authentication, false, "sluice login"},
	{403, ``, llm.Authentication, false, "Forbidden"},
	{402, saying("Top up."), llm.Quota, false, "credit"},
	{429, `{"error":{"code":"insufficient_quota","message":"Pay."}}`, llm.Quota, false, "Pay."},
	{400, saying("Your credit balance is too low."), llm.Quota, false, "credit"},
	{0, `{"type":"error","error":{"type":"billing_error"}}`, llm.Quota, false, "billing_error"},
	{413, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for model m on tokens per minute (TPM)"}}`, llm.Quota, false, "limit raised"},
	{500, saying("user and assistant roles should be alternating"), llm.Rejected, false, "template"},
	{400, saying("Invalid schema for function 'mcp__db__find'"), llm.Rejected, false, "MCP server"},
	{400, saying("The model m has been decommissioned"), llm.Rejected, false, "model's name"},
	{429, `[{"error":{"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota"}}]`, llm.RateLimit, true, "quota"},
	{429, saying("Too many tokens: reduce the length of the messages"), llm.RateLimit, true, ""},
	{0, `{"error":{"type":"rate_limit_error"}}`, llm.RateLimit, true, ""},
	{529, `{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`, llm.Overloaded, true, "Busy"},
	{500, `upstream died`, llm.Overloaded, true, "upstream died"},
	{502, `<html><title>Bad day</title><body>…`, llm.Overloaded, true, "502: Bad day"},
	{409, ``, llm.Overloaded, true, ""},
	{500, strings.Repeat("[", 1<<18), llm.Overloaded, true, "[[…"},
	{0, `{"error":{"message":"Died.","code":null}}`, llm.Overloaded, true, "Died."},
	{504, ``, llm.Timeout, true, ""},
	{0, `{"error":{"type":"invalid_request_error","code":"tool_use_failed","status_code":400}}`, llm.Malformed, true, ""},
	{0, `{"error":{"type":"invalid_request_error","message":"No."}}`, llm.Rejected, false, "No."},
	{404, `{"message":"No such model"}`, llm.Rejected, false, "base URL"},
	{400, `{"statusCode":400,"error":"Bad Request","message":"No model"}`, llm.Rejected, false, "No model"},
	{422, `{"detail":[{"loc":["body","extra"],"msg":"Not permitted"}]}`, llm.Rejected, false, "extra: Not permitted"},
	{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"Inner\"}}"}}}`, llm.Rejected, false, "400: Inner"},
	{400, saying("Unsupported value: 'reasoning.effort'"), llm.Rejected, false, "another reasoning effort"},
	{500, saying("tools param requires --jinja flag"), llm.Rejected, false, "Start llama-server"},
	{500, saying("image input is not supported - hint: provide the mmproj"), llm.Rejected, false, "Leave the image out"},
	{404, saying("No endpoints found that support image input"), llm.Rejected, false, "Leave the image out"},
	{400, saying("unknown variant `image_url`, expected `text`"), llm.Rejected, false, "Leave the image out"},
	{500, saying("this model is missing data required for image input"), llm.Rejected, false, "Leave the image out"},
	{400, saying("m is not a multimodal model"), llm.Rejected, false, "Leave the image out"},
	{429, `{"error":{"type":"rate_limit_error","message":"No more.","details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.Quota, false, "credit"},
	{400, saying("anthropic-workspace-id is required"), llm.Authentication, false, "headers:"},
	{0, saying("Too many tokens, please wait before trying again."), llm.RateLimit, true, ""},
	// These only look like overflows.
	{500, saying("context deadline exceeded"), llm.Overloaded, true, ""},
	{500, saying("The request took too long"), llm.Overloaded, true, ""},
	{400, saying("Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64"), llm.Rejected, false, ""},
	{400, saying("max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"), llm.Rejected, false, ""},
	{400, saying("The request's max_tokens exceeds the limit on output tokens"), llm.Rejected, false, ""},
	{400, saying("The request has a tool whose name is too long"), llm.Rejected, false, ""},
	{413, `{"error":{"type":"request_too_large"}}`, llm.Overflow, false, "/compact"},
}

func TestClassify(t *testing.T) {
	for _, c := range samples {
		got := InStream([]byte(c.body), "")
		if c.status != 0 {
			got = Response(c.status, nil, []byte(c.body), "")
		}
		if got.Code != c.code || got.Retryable != c.retry || got.Status != c.status || !strings.Contains(got.Message, c.says) {
			t.Errorf("%d %.100s: got %+v", c.status, c.body, *got)
		}
	}
}

func TestOverflow(t *testing.T) {
	for body, want := range map[string][2]int{
		`{"error":{"type":"exceed_context_size_error","n_ctx":1024,"n_prompt_tokens":1500}}`:                 {1024, 1500},
		`{"error":{"code":"context_length_exceeded"}}`:                                                       {},
		saying("request (1500 tokens) exceeds the available context size (1024 tokens)"):                     {1024, 1500},
		saying("prompt is too long: 1500 tokens > 1024 maximum"):                                             {1024, 1500},
		saying("input length and `max_tokens` exceed context limit: 900 + 600 > 1024"):                       {1024, 900},
		saying("This model's maximum context length is 1,024 tokens. However, you requested 1,500 tokens"):   {1024, 1500},
		saying("The input token count (1500) exceeds the maximum number of tokens allowed (1024)."):          {1024, 1500},
		saying("This model's maximum prompt length is 1024 but the request contains 1500 tokens."):           {1024, 1500},
		saying("Prompt contains 1500 tokens, too large for model with 1024 maximum context length"):          {1024, 1500},
		saying("Your request exceeded model token limit: 1024 (requested: 1500)"):                            {1024, 1500},
		saying("The input (1500 tokens) is longer than the model's context length (1024 tokens)."):           {1024, 1500},
		saying("Input length 1500 exceeds the maximum allowed input length of 1024 tokens."):                 {1024, 1500},
		saying("prompt token count of 1500 exceeds the limit of 1024"):                                       {1024, 0},
		saying("Prompt has 1500 tokens, but the configured context size is 1024 tokens"):                     {1024, 1500},
		saying("Request too large for m on tokens per min (TPM): Limit 1024, Requested 1500."):               {1024, 1500},
		saying("Maximum context length is 1024. You requested 1500 (1100 in the messages)"):                  {1024, 1100},
		saying("The prompt is longer than the maximum model length of 1024. Count multimodal tokens too."):   {1024, 0},
		saying("Context Window exceeded for given call"):                                                     {},
		saying("Prompt exceeds max length"):                                                                  {},
		saying("Input is too long for requested model."):                                                     {},
		saying("Context size has been exceeded."):                                                            {},
		saying("The conversation does not fit in the context of this model"):                                 {},
		saying("The decoder prompt (length 1500) is longer than the maximum model length of 1024."):          {1024, 0},
		saying("Range of input length should be [1, 1024]"):                                                  {1024, 0},
		saying("Your input exceeds the context window of this model."):                                       {},
		saying("prompt too long; exceeded max context length by 476 tokens"):                                 {},
		saying("The number of tokens to keep from the initial prompt is greater than the context length"):    {},
		saying("Please reduce the length of the messages or completion."):                                    {},
		`{"type":"error","error":{"type":"invalid_request_error","message":"context window exceeds limit"}}`: {},
	} {
		for _, got := range []*llm.Error{Response(400, nil, []byte(body), ""), InStream([]byte(body), "")} {
			if got.Code != llm.Overflow || got.Retryable || [2]int{got.Window, got.Tokens} != want {
				t.Errorf("%s: got %+v", body, *got)
			}
		}
	}
}

func TestRetryHeaders(t *testing.T) {
	const noon, later = "Mon, 02 Jan 2006 12:00:00 GMT", "Mon, 02 Jan 2006 12:00:07 GMT"
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"1.5"}}, 1500 * time.Millisecond},
		{http.Header{"Retry-After": {"9"}, "Retry-After-Ms": {"20"}}, 20 * time.Millisecond},
		{http.Header{"Retry-After": {later}, "Date": {noon}}, 7 * time.Second},
		{http.Header{"Retry-After": {noon}}, 0},
		{http.Header{"Retry-After": {"-1"}}, 0},
		{http.Header{"Retry-After": {"NaN"}}, 0},
		{http.Header{"Retry-After": {"1e30"}}, 365 * 24 * time.Hour},
	} {
		if got := Response(429, c.header, nil, "").RetryAfter; got != c.want {
			t.Errorf("%v: got %v, want %v", c.header, got, c.want)
		}
	}
	if got := Response(429, nil, []byte(`[{"error":{"details":[{},{"retryDelay":"31s"}]}}]`), "").RetryAfter; got != 31*time.Second {
		t.Errorf("a delay in the body gave %v", got)
	}
	if Response(500, http.Header{"X-Should-Retry": {"false"}}, nil, "").Retryable || !Response(400, http.Header{"X-Should-Retry": {"true"}}, nil, "").Retryable {
		t.Error("X-Should-Retry was not obeyed")
	}
}

func TestAWaitInWords(t *testing.T) {
	for body, want := range map[string]time.Duration{
		saying("Limit 30000, Used 29000. Please try again in 11.5s. Visit 3 sites"): 11500 * time.Millisecond,
		saying("Please try again in 1m4s"):                                          64 * time.Second,
		saying("Please try again in 120ms."):                                        120 * time.Millisecond,
		saying("Please retry after 20 seconds."):                                    20 * time.Second,
		saying("Wait 1 minute and 5 seconds"):                                       65 * time.Second,
		saying("Limit of 3 requests in 60 seconds. Try again with 2 models"):        0,
		saying("Wait for 2 more slots"):                                             0,
		`{"error":{"message":"Slow down","retry_after":7}}`:                         7 * time.Second,
	} {
		if got := InStream([]byte(body), "").RetryAfter; got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	long := strings.Repeat("x", 595)
	for _, c := range []struct{ text, key, want string }{
		{"bad\r\n\x1b key sk-123456789!", "sk-123456789", "bad key [key]!"},
		{"'k' is no key", "k", "'[key]' is no key"},
		{long + "sk-123456789 and more", "sk-123456789", long + "[key]…"},
	} {
		if got := Quote(c.text, c.key); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func FuzzResponse(f *testing.F) {
	for _, c := range samples {
		f.Add(c.status, c.body[:min(len(c.body), 600)])
	}
	f.Fuzz(func(t *testing.T, status int, body string) {
		const key = "sk-123456789"
		got := Response(status, nil, []byte(strings.ReplaceAll(body, "No", key)), key)
		if got.Code == "" || !utf8.ValidString(got.Message) || len(got.Message) > 1000 || strings.Contains(got.Message, key) {
			t.Errorf("got %+v", *got)
		}
	})
}

func TestAFailedDialNamesTheAddressOnce(t *testing.T) {
	dial := &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1}, Err: errors.New("connection refused")}
	if got := Connection(dial, "127.0.0.1:1", "").Message; !strings.HasPrefix(got, "Cannot reach 127.0.0.1:1: connection refused. Check") {
		t.Errorf("got %q", got)
	}
}
