// Package truncation notices a server that drops the oldest messages of a
// request without saying so, as Ollama does when they do not fit.
package truncation

import "sluice/engine/llm"

// A Detector follows the requests of one conversation to one model. The zero value is ready.
type Detector struct {
	size, tokens int // of the last request
	most         int // the highest count so far
}

// Observe takes a request and the server's count of its tokens. If messages were
// dropped, it returns the largest count that the server has taken, and otherwise 0.
//
// The sign is a count that does not rise although the request grew. Counts also
// fall when a server forgets old reasoning, so the count must be too low for the
// text; and when it counts only what it had not cached, so the count must be too
// high for the new text alone.
func (d *Detector) Observe(r llm.Request, tokens int) (window int) {
	const mostPerToken, leastPerToken = 6, 2 // bytes
	size, last := textSize(r), *d
	*d = Detector{size, tokens, max(last.most, tokens)}
	added := size - last.size
	if added > 0 && tokens <= last.tokens && tokens < size/mostPerToken && tokens > added/leastPerToken && tokens > d.most/4 {
		return d.most
	}
	return 0
}

// textSize leaves out reasoning and images, whose share of a count varies by server.
func textSize(r llm.Request) int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	for _, message := range r.Messages {
		for _, block := range message.Blocks {
			if block.Kind != llm.Reasoning {
				size += len(block.Text)
			}
		}
	}
	return size
}
