package recovery

import (
	"fmt"
	"unicode"

	"sluice/engine/event"
	"sluice/engine/internal/models"
	"sluice/engine/llm"
)

// CheckCount notices a server that drops the oldest messages of a request without
// saying so, as Ollama does when they do not fit. It marks the usage, and tells the user.
func (r *Recovery) CheckCount(model models.Model, request llm.Request, usage *event.Usage) {
	if r.counted != model.Author() {
		r.counted, r.counts = model.Author(), detector{}
	}
	if usage.Estimated {
		return
	}
	if usage.Kept = r.counts.observe(request, usage.Input); usage.Kept > 0 {
		r.Scope.Warn("The server dropped the start of the conversation", fmt.Sprintf("It keeps only about %d tokens, so the last reply was made without "+
			"the rest, and sluice will compact to that size. Give the server a larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH. "+
			"Then give the model that context_window in the settings.", usage.Kept))
	}
}

// minWindow is a little under the smallest context that servers are run with.
const minWindow = 2000

// A detector follows the requests of one conversation to one model. The zero value is ready.
type detector struct {
	size, tokens int  // of the last request
	most         int  // the highest count so far
	credible     bool // some count has been in keeping with its text
}

// observe takes a request and the server's count of its tokens. If messages were
// dropped, it returns the largest count that the server has taken, and otherwise 0.
//
// The sign is a count that does not rise although the request grew. Counts also
// fall when a server forgets old reasoning, so the count must be too low for the
// text; and when it counts only what it had not cached, so the count must be too
// high for the new text alone.
func (d *detector) observe(r llm.Request, tokens int) (window int) {
	const mostPerToken, leastPerToken = 6, 2 // characters, and bytes
	size, last := sizeOf(r, byteCount), *d
	tooFew := func() bool { return tokens < size/mostPerToken && tokens < sizeOf(r, characterCount)/mostPerToken }
	*d = detector{size, tokens, max(last.most, tokens), last.credible || !tooFew()}
	added := size - last.size
	if !d.credible || d.most < minWindow {
		return 0
	}
	if added > 0 && tokens <= last.tokens && tokens > added/leastPerToken && tokens > d.most/4 && tooFew() {
		return d.most
	}
	return 0
}

func byteCount(text string) int { return len(text) }

// characterCount takes a run of spaces or of one mark for one character, since a token
// can hold much of such a run. It can also hold many bytes of a script such as Cyrillic.
func characterCount(text string) (count int) {
	var last rune
	for _, r := range text {
		if r != last || unicode.IsLetter(r) || unicode.IsDigit(r) {
			count, last = count+1, r
		}
	}
	return count
}

// sizeOf measures a request's text. It leaves out reasoning and images, whose share of a count varies by server.
func sizeOf(r llm.Request, measure func(string) int) int {
	size := measure(r.System)
	for _, tool := range r.Tools {
		size += measure(tool.Description) + measure(string(tool.Schema))
	}
	for _, message := range r.Messages {
		for _, block := range message.Blocks {
			if block.Kind != llm.Reasoning {
				size += measure(block.Text)
			}
		}
	}
	return size
}
