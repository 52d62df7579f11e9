package script

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	"sluice/engine/event"
	"sluice/tools"
)

// A host is what a script can reach of Go. It collects, within the limits, and acts on nothing.
type host struct {
	catalog
	limits limits
	stop   func() // the engine and the script's calls

	mu        sync.Mutex
	output    strings.Builder
	taken     int // how much of the output has been shown
	images    []event.Part
	calls     []call // made and not yet taken
	made      int
	arguments int // the size of all calls so far
	ended     bool
	err       error
}

// A call is one that the script has made. Ids count from 1.
type call struct {
	id              int
	tool, arguments string
}

// collect calls add unless the script has ended. An error ends it, and no script can catch that.
func (h *host) collect(add func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended {
		h.err = add()
		h.ended = h.err != nil
	}
	if h.ended {
		h.stop()
	}
}

// end ends the script, well or with an error. Only the first end counts.
func (h *host) end(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended {
		h.ended, h.err = true, err
	}
	h.stop()
}

func (h *host) exit() { h.end(nil) }

func (h *host) print(line string) {
	h.collect(func() error {
		if h.output.Len()+len(line) >= h.limits.output {
			return tools.Advise(fmt.Errorf("the script passed the limit of %d MiB of output", h.limits.output>>20), "print only what you need")
		}
		h.output.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		return nil
	})
}

// show adds an image, given in base64. It returns what is wrong with it, if anything.
func (h *host) show(encoded string) (fault string) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "its data is not base64"
	}
	image, _, err := tools.FitImage(data)
	if err != nil {
		return err.Error()
	}
	h.collect(func() error {
		if len(h.images) == h.limits.images {
			return fmt.Errorf("the script passed the limit of %d images", h.limits.images)
		}
		h.images = append(h.images, image)
		return nil
	})
	return ""
}

// call notes a call, and returns its id.
func (h *host) call(name, arguments string) (id int) {
	h.collect(func() error {
		switch h.arguments += len(name) + len(arguments); {
		case h.made == h.limits.calls:
			return tools.Advise(fmt.Errorf("the script passed the limit of %d calls", h.limits.calls), "share the work among several scripts")
		case h.arguments > h.limits.arguments:
			return fmt.Errorf("the script passed the limit of %d MiB of arguments", h.limits.arguments>>20)
		}
		h.made++
		id, h.calls = h.made, append(h.calls, call{h.made, cmp.Or(h.specs[name].Name, name), arguments})
		return nil
	})
	return id
}

// take returns what has been printed and called since the last time.
func (h *host) take() (printed string, calls []call) {
	h.mu.Lock()
	defer h.mu.Unlock()
	printed, calls = h.output.String()[h.taken:], h.calls
	h.taken, h.calls = h.output.Len(), nil
	return printed, calls
}

// outcome ends the script for the given cause, unless it has ended, and returns its result.
func (h *host) outcome(cause error) (tools.Output, error) {
	h.end(cause)
	return tools.Output{Text: h.output.String(), Images: h.images}, h.err
}
