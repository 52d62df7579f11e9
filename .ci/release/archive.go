package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"time"
)

// stamp is every archived file's time, so that one source always gives the same checksums.
func stamp() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) }

func packTar(name string, program []byte) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(program)), ModTime: stamp()}); err != nil {
		return nil, err
	}
	_, err := archive.Write(program)
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func packZip(name string, program []byte) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: stamp()})
	if err != nil {
		return nil, err
	}
	_, err = file.Write(program)
	err = errors.Join(err, archive.Close())
	return out.Bytes(), err
}
