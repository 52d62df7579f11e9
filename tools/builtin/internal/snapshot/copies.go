package snapshot

import (
	"os"
	"sync"
)

// copies holds contents one after another, in a single file that has no name. So
// no path leads a command to it, and the system takes its space back however the process ends.
type copies struct {
	dir string

	mu   sync.Mutex
	file *os.File
	size int64
}

// add returns the offset at which it has put the data.
func (c *copies) add(data []byte) (int64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		err := os.MkdirAll(c.dir, 0o700)
		if err != nil {
			return 0, err
		}
		if c.file, err = os.CreateTemp(c.dir, ".copies-"); err != nil {
			return 0, err
		}
		_ = os.Remove(c.file.Name()) // Windows refuses while it is open, so close tries again
	}
	offset := c.size
	if _, err := c.file.WriteAt(data, offset); err != nil {
		return 0, err
	}
	c.size += int64(len(data))
	return offset, nil
}

func (c *copies) read(from content) ([]byte, error) {
	data := make([]byte, from.size)
	_, err := c.file.ReadAt(data, from.offset)
	return data, err
}

func (c *copies) close() {
	if c.file != nil {
		c.file.Close()
		_ = os.Remove(c.file.Name())
	}
	c.file, c.size = nil, 0
}

// mostlyStale reports whether so much is of earlier versions that starting afresh is worth a scan.
func (c *copies) mostlyStale(roots []*root) bool {
	const slack = 64 << 20
	return c.size > slack && c.size > slack+2*copied(roots)
}

// copied counts the bytes of the copies that are still of use.
func copied(roots []*root) (size int64) {
	for _, r := range roots {
		if r.tree == nil {
			continue
		}
		r.tree.visit("", func(_ string, file *node) {
			if file.content.blob == "" {
				size += file.content.size
			}
		})
	}
	return size
}
