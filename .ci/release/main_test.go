package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheEntryDescribesTheArchives(t *testing.T) {
	r := release{version: "1.2.3", url: "https://example.com/v1.2.3/", dir: t.TempDir()}
	if err := r.write(func(t target) ([]byte, error) { return []byte(t.os + t.arch), nil }); err != nil {
		t.Fatal(err)
	}
	dist := os.DirFS(r.dir)
	var entry agent
	if err := json.Unmarshal(must(fs.ReadFile(dist, "sluice/agent.json")), &entry); err != nil || len(entry.Distribution.Binary) != 6 {
		t.Fatalf("got %+v, %v", entry, err)
	}
	for platform, d := range entry.Distribution.Binary {
		name := strings.TrimPrefix(d.Archive, r.url)
		data := must(fs.ReadFile(dist, name))
		sum := fmt.Sprintf("%x", sha256.Sum256(data))
		if sum != d.SHA256 || !bytes.Contains(must(fs.ReadFile(dist, "SHA256SUMS")), []byte(sum+"  "+name+"\n")) {
			t.Errorf("%s: the checksum is not the archive's", platform)
		}
		var program, notice []byte
		if strings.HasSuffix(name, ".zip") {
			archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
			program, notice = must(fs.ReadFile(archive, d.Cmd[2:])), must(fs.ReadFile(archive, "NOTICE"))
		} else {
			archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(data))))
			must(archive.Next())
			notice = must(io.ReadAll(archive))
			if header := must(archive.Next()); "./"+header.Name != d.Cmd || header.Mode != 0o755 {
				t.Errorf("%s: holds %s with mode %o", platform, header.Name, header.Mode)
			}
			program = must(io.ReadAll(archive))
		}
		if !bytes.Contains(notice, []byte("MIT License")) {
			t.Errorf("%s: the notice is %q", platform, notice)
		}
		if want := strings.NewReplacer("-x86_64", "amd64", "-aarch64", "arm64").Replace(platform); string(program) != want {
			t.Errorf("%s: holds the program for %s", platform, program)
		}
	}
}

func TestWhatTheRegistryWouldRefuseIsRefusedFirst(t *testing.T) {
	for _, r := range []release{{version: "v1.2.3", url: "https://example.com"}, {version: "1.2.3"}, {version: "1.2.3", url: "https://example.com/latest"}} {
		if r.check() == nil {
			t.Errorf("%+v passes", r)
		}
	}
}
