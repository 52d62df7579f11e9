package history

import "sluice/engine/llm"

// Sizes are in bytes, as a request would roughly spend them.
const (
	blockOverhead = 40
	imageSize     = 6000
)

// A meter turns sizes into tokens. Providers count only after the fact, so it
// goes by their last count and estimates what has been added since.
type meter struct {
	sent         int     // the size of the latest request
	size, tokens int     // the last size whose tokens are known
	density      float64 // tokens per byte
}

// measure takes the provider's count for the latest request, and for a reply that brought the size to size.
func (m *meter) measure(input, output, size int) {
	if m.sent > 0 {
		// The bounds keep one odd count from skewing every later estimate.
		m.density = min(max(float64(input)/float64(m.sent), 0.2), 1.25)
	}
	m.size, m.tokens = size, input+output
}

func (m *meter) estimate(size int) int {
	if m.density == 0 {
		return size / 4
	}
	return int(float64(size) * m.density)
}

// Tokens estimates the size of the next request.
func (h *History) Tokens() int {
	size := h.size()
	// Some servers count too little, such as only what was not cached.
	return max(h.meter.tokens+h.meter.estimate(size-h.meter.size), size/6)
}

// Estimate gives the tokens of so many bytes of text like the conversation's.
func (h *History) Estimate(bytes int) int { return h.meter.estimate(bytes) }

// A Breakdown estimates, in tokens, what fills the context.
type Breakdown struct {
	System, Project, Tools, Messages, Results int
}

// Breakdown says what the next request is made of.
func (h *History) Breakdown() Breakdown {
	var messages, results int
	for _, entry := range h.entries {
		if entry.Role == llm.Tool {
			results += entry.size()
		} else {
			messages += entry.size()
		}
	}
	return Breakdown{
		System: h.Estimate(len(h.opening.System)), Project: h.Estimate(len(h.opening.Project)),
		Tools: h.Estimate(h.toolsSize()), Messages: h.Estimate(messages), Results: h.Estimate(results),
	}
}

func (h *History) size() int {
	size := len(h.opening.System) + len(h.opening.Project) + h.toolsSize()
	for _, entry := range h.entries {
		size += entry.size()
	}
	return size
}

func (h *History) toolsSize() (size int) {
	for _, tool := range h.latest.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema) + blockOverhead
	}
	return size
}

func (e *entry) size() (size int) {
	if e == nil {
		return 0
	}
	for i := range e.Blocks {
		size += len(e.Blocks[i].Text) + len(e.Blocks[i].Images)*imageSize + blockOverhead
	}
	return size
}
