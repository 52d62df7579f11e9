package history

import (
	"slices"

	"sluice/engine/llm"
)

// An Image is one that a request would hold.
type Image struct {
	// Size is in bytes of base64.
	Size int
	// Latest marks those of the last message that has any.
	Latest bool
}

// Images lists those that a request would hold, oldest first.
func (h *History) Images() []Image {
	all := h.images()
	return all[min(h.withheld, len(all)):]
}

// HasImages reports whether a request would hold an image.
func (h *History) HasImages() bool { return len(h.Images()) > 0 }

// images includes those that are withheld.
func (h *History) images() (images []Image) {
	for _, entry := range slices.Backward(h.entries) {
		latest := images == nil
		for _, block := range slices.Backward(entry.Blocks) {
			for _, image := range slices.Backward(block.Images) {
				images = append(images, Image{len(image.Data), latest})
			}
		}
	}
	slices.Reverse(images)
	return images
}

// sendOnly withholds all but the newest n images.
func (h *History) sendOnly(n int) { h.withheld = max(len(h.images())-n, 0) }

// dropImages puts a note in the place of the oldest n.
func (h *History) dropImages(n int, note string) {
	for _, entry := range h.entries {
		n = leaveOutImages(entry.Blocks, n, note)
	}
}

// leaveOutImages puts a note in the place of the first n, and returns how many are still to go.
func leaveOutImages(blocks []llm.Block, n int, note string) int {
	for i := 0; i < len(blocks) && n > 0; i++ {
		block := &blocks[i]
		gone := min(len(block.Images), n)
		switch n -= gone; {
		case block.Kind == llm.Image:
			*block = llm.Block{Kind: llm.Text, Text: note}
		case gone > 0:
			block.Text, block.Images = joinParagraphs(block.Text, note), block.Images[gone:]
		}
	}
	return n
}
