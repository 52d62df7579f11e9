package shell

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"sync"
	"time"
)

// A pipe carries a script's output. Its end of file does not say when the shell
// has ended, as a child in the background holds it open. So we then write a mark
// into it ourselves: all that the shell wrote comes out before the mark does.
type pipe struct {
	r, w    *os.File
	mark    []byte
	marked  chan struct{} // the mark has come out
	drained chan struct{} // nothing more will
}

// markStart is in no UTF-8 text, so text is never held back as a possible mark.
const markStart = "\xff"

var readBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// newPipe copies to out, which must not fail, until the pipe is drained or closed.
func newPipe(out io.Writer) (*pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{r: r, w: w, mark: []byte(markStart + rand.Text()), marked: make(chan struct{}), drained: make(chan struct{})}
	go func() {
		defer close(p.drained)
		defer r.Close()
		copyAround(out, r, p.mark, sync.OnceFunc(func() { close(p.marked) }))
	}()
	return p, nil
}

// copyAround copies r to out without the mark, and calls found on reaching it.
func copyAround(out io.Writer, r io.Reader, mark []byte, found func()) {
	buffer := readBuffers.Get().(*[64 << 10]byte)
	defer readBuffers.Put(buffer)
	for held := 0; ; {
		n, err := r.Read(buffer[held:])
		data := buffer[:held+n]
		if before, after, ok := bytes.Cut(data, mark); ok {
			_, _ = out.Write(before)
			found()
			data = after
		}
		end := len(data)
		if i := bytes.LastIndexByte(data, mark[0]); err == nil && i >= 0 && bytes.HasPrefix(mark, data[i:]) {
			end = i
		}
		_, _ = out.Write(data[:end])
		if err != nil {
			return
		}
		held = copy(buffer[:], data[end:])
	}
}

// flush closes our writing end, and waits until all written so far has been copied.
func (p *pipe) flush() {
	_, _ = p.w.Write(p.mark) // it fails only if the pipe is drained
	p.w.Close()
	select {
	case <-p.marked:
	case <-p.drained:
	case <-time.After(stuckTimeout):
	}
}

// close ends the copying, even if some process still holds the pipe.
func (p *pipe) close() {
	p.w.Close()
	select {
	case <-p.drained:
	case <-time.After(lateOutput):
		p.r.Close()
		<-p.drained
	}
}
