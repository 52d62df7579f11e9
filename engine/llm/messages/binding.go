package messages

import (
	"fmt"
	"hash/crc32"
	"strings"

	"sluice/engine/llm"
)

// Since version 5, Claude binds a thinking block to all that came before it: the
// tools, the system prompt and the messages. It refuses the block behind anything
// else, as after a compaction. So the seal of such a block begins with a checksum
// of the request that it answered, and the block goes back only behind the same.

const bound = "bound:"

// A checksum covers the body so far, less the options and the cache marks.
type checksum struct {
	sum uint32
	end int // of what has been summed or skipped
}

// sum brings the checksum up to the end of the body.
func (w *encoder) sum() {
	if w.binds {
		w.prefix = checksum{crc32.Update(w.prefix.sum, crc32.IEEETable, w.Buffer[w.prefix.end:]), len(w.Buffer)}
	}
}

// binding returns what begins the seal of a block that follows the body so far.
func (w *encoder) binding() string {
	if w.sum(); !w.binds {
		return ""
	}
	return fmt.Sprintf("%s%08x:", bound, w.prefix.sum)
}

// unbind returns a message's blocks without their bindings, and without the reasoning that is bound elsewhere.
func (w *encoder) unbind(blocks []llm.Block) []llm.Block {
	if !w.binds {
		return blocks
	}
	binding, kept := w.binding(), make([]llm.Block, 0, len(blocks))
	for _, block := range blocks {
		if block.Seal = strings.TrimPrefix(block.Seal, binding); !strings.HasPrefix(block.Seal, bound) {
			kept = append(kept, block)
		}
	}
	return kept
}
