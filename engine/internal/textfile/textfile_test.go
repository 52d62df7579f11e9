package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

var savedForms = map[string]string{
	"plain":    "aé\nb",
	"CRLF":     "aé\r\nb",
	"CR":       "aé\rb",
	"mark":     "\ufeffaé\nb",
	"UTF-16LE": "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00",
	"UTF-16BE": "\xfe\xff\x00a\x00\xe9\x00\n\x00b",
}

func TestEveryFormReadsAlike(t *testing.T) {
	for name, data := range savedForms {
		if got := Decode([]byte(data)); got != "aé\nb" {
			t.Errorf("%s reads as %q", name, got)
		}
	}
}

func TestAStrayByteIsNotGuessedAt(t *testing.T) {
	for _, data := range []string{"a\xe9b", "\ufeffa\xe9b"} {
		if got := Decode([]byte(data)); got != "a\ufffdb" {
			t.Errorf("%q reads as %q", data, got)
		}
	}
}

func TestReadRefusesFoldersAndHugeFiles(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge")
	if err := os.WriteFile(huge, make([]byte, MaxSize+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{dir: "not a regular file", huge: "larger than 4 MiB"} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range savedForms {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := Decode(data); !utf8.ValidString(text) || strings.Contains(text, "\r") {
			t.Errorf("%q reads as %q", data, text)
		}
	})
}
