package tools

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"sluice/tools/internal/runes"
)

// MaxResult is the most text, in bytes, that one result gives the model.
const MaxResult = 32 << 10

// MaxNestedResult is the most that a built-in tool gives a script.
const MaxNestedResult = 8 << 20

const (
	// kept is the size of the head and of the tail. It leaves room for the note
	// between them and for a few lines that a tool adds.
	kept = MaxResult/2 - 1024
	// maxSpill keeps a runaway command from filling the disk.
	maxSpill = 1 << 30
)

// A Capture collects output of any length in bounded memory. Output too long
// for a result goes to a file, and its head and tail are kept.
// A Capture is not safe for concurrent use.
type Capture struct {
	// Dir is where the file is made, if one is needed.
	Dir string
	// Room, if set, is how much is kept in place of what fits a result.
	Room int

	head, tail []byte
	size       int64
	file       *os.File
	spillErr   error
}

// end is the size of the head, and of the tail.
func (c *Capture) end() int { return cmp.Or(c.Room/2, kept) }

// Write never fails: trouble with the file is told in [Capture.Finish]'s text.
func (c *Capture) Write(p []byte) (int, error) {
	kept := c.end()
	if c.size+int64(len(p)) > int64(2*kept) && c.spillErr == nil {
		c.spillErr = c.spill(p)
	}
	c.size += int64(len(p))
	room := min(kept-len(c.head), len(p))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[max(room, len(p)-kept):]...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-kept:]...)
	}
	return len(p), nil
}

func (c *Capture) spill(p []byte) (err error) {
	if c.size > maxSpill {
		return fmt.Errorf("it is over %d GiB", maxSpill>>30)
	}
	if c.file == nil {
		if err := os.MkdirAll(c.Dir, 0o700); err != nil {
			return err
		}
		if c.file, err = os.CreateTemp(c.Dir, "output-*.txt"); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(c.file, "%s%s", c.head, c.tail); err != nil {
			return err
		}
	}
	_, err = c.file.Write(p)
	return err
}

// Finish closes the file, and returns the text for the model as valid UTF-8.
func (c *Capture) Finish() string {
	if c.size <= int64(2*c.end()) {
		return validText(string(c.head) + string(c.tail))
	}
	if c.file != nil {
		if err := c.file.Close(); c.spillErr == nil {
			c.spillErr = err
		}
	}
	var where string
	switch {
	case c.spillErr == nil:
		where = "the whole is in " + c.file.Name()
	case c.file != nil:
		where = fmt.Sprintf("only its start is in %s, as %v", c.file.Name(), c.spillErr)
	default:
		where = fmt.Sprintf("the whole could not be saved: %v", c.spillErr)
	}
	head, tail := runes.Whole(c.head), runes.Tail(c.tail, c.end())
	omitted := c.size - int64(len(head)+len(tail))
	return validText(fmt.Sprintf("%s\n[... %d bytes omitted; %s ...]\n%s", head, omitted, where, tail))
}

// validText replaces bad bytes without making the text longer.
func validText(s string) string { return strings.ToValidUTF8(s, "?") }
