package shell

import (
	"io"
	"sync"

	"sluice/tools"
	"sluice/tools/internal/runes"
)

// output gathers what a script writes, once for the model and once for the editor.
type output struct {
	fresh chan struct{} // has a value when there is something to show at once

	mu        sync.Mutex
	screen    screen // what has yet to reach capture
	capture   tools.Capture
	scrolled  tailBuffer // the end of what has reached capture
	model     io.Writer  // to both
	live      liveBuffer
	half      []byte // the first bytes of a character whose last have not come
	discarded bool
}

func newOutput(dir string) *output {
	o := &output{fresh: make(chan struct{}, 1), capture: tools.Capture{Dir: dir}}
	o.model = io.MultiWriter(&o.capture, &o.scrolled)
	return o
}

// Write passes on whole characters only, so that output can be taken at any moment.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.discarded {
		return len(p), nil
	}
	data := p
	if len(o.half) > 0 {
		data = append(o.half, p...)
	}
	whole := runes.Whole(data)
	o.add(whole)
	o.half = append(o.half[:0], data[len(whole):]...)
	return len(p), nil
}

func (o *output) add(p []byte) {
	o.screen.draw(o.model, p)
	if o.live.add(p) {
		select {
		case o.fresh <- struct{}{}:
		default:
		}
	}
}

func (o *output) next(withTail bool) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.live.next(withTail)
}

// take empties the output. At the last, half a character is not kept for later.
func (o *output) take(last bool) (text, unshown string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last {
		o.add(o.half)
		o.half = nil
	}
	o.screen.flush(&o.capture)
	text, unshown = o.capture.Finish(), o.live.next(true)
	o.capture, o.scrolled, o.live = tools.Capture{Dir: o.capture.Dir}, nil, liveBuffer{}
	return text, unshown
}

func (o *output) discard() {
	o.mu.Lock()
	o.discarded = true
	o.mu.Unlock()
	o.take(true)
}
