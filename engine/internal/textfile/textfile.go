// Package textfile reads the files that people write for sluice.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that [Read] takes.
const MaxSize = 4 << 20

// Read returns a regular file's text as [Decode] does, but keeps any stray bytes:
// only the caller knows where they matter.
func Read(path string) (string, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is larger than %d MiB", path, MaxSize>>20)
	}
	return decode(data), nil
}

// Decode returns text with LF line ends and no byte-order mark. It is UTF-8
// unless a mark says otherwise, and a stray byte becomes U+FFFD.
func Decode(data []byte) string { return strings.ToValidUTF8(decode(data), "\ufffd") }

func decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
}

// Absent reports whether err only says that nothing is at a path.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
