package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"testing/fstest"
	"time"
)

// pack archives a program and its notice, as a zip for Windows and as a tar.gz for the rest.
func pack(name string, program, notice []byte, zipped bool) ([]byte, error) {
	// The time is fixed, so that one source always gives the same checksums.
	stamp := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	files := fstest.MapFS{name: {Data: program, Mode: 0o755, ModTime: stamp}, "NOTICE": {Data: notice, Mode: 0o644, ModTime: stamp}}
	var out bytes.Buffer
	var err error
	if zipped {
		archive := zip.NewWriter(&out)
		err = errors.Join(archive.AddFS(files), archive.Close())
	} else {
		compressed := gzip.NewWriter(&out)
		archive := tar.NewWriter(compressed)
		err = errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
	}
	return out.Bytes(), err
}
