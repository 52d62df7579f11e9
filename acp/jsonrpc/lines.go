package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLine is the longest line that is read, in bytes.
const MaxLine = 64 << 20

// ErrLineTooLong reports a line past [MaxLine].
var ErrLineTooLong = fmt.Errorf("the line is longer than %d MiB", MaxLine>>20)

// headSize is how much of a refused line is searched for its id.
const headSize = 4 << 10

// ReadLine returns the next line, without its ending or a byte-order mark. It is
// valid until the next read. Of a line that is too long it returns only the
// start, with [ErrLineTooLong], and the next call goes on from the line after.
func ReadLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		// Joining once at the end holds less memory than growing one slice.
		pieces, size := [][]byte{bytes.Clone(line)}, len(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = r.ReadSlice('\n')
			if size += len(line); size <= MaxLine+len("\r\n") {
				pieces = append(pieces, bytes.Clone(line))
			}
		}
		if size > MaxLine+len("\r\n") {
			return pieces[0], ErrLineTooLong
		}
		line = bytes.Join(pieces, nil)
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil // the last line lacks its newline
	}
	line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\ufeff")), "\r\n")
	if len(line) > MaxLine {
		return line[:headSize], ErrLineTooLong
	}
	return line, err
}
