package snapshot

import (
	"bufio"
	"context"
	"crypto/sha1" //nolint:gosec // it is how git names blobs
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"sluice/tools"
)

// committedBlobs returns, by path from dir, the ids of HEAD's files, or none if git cannot
// say. What is only staged is left out: a reset and a gc would take it away.
func committedBlobs(ctx context.Context, dir string) map[string]string {
	if _, inRepository := tools.GitRoot(dir, ""); !inRepository {
		return nil
	}
	listing, err := tools.Git(ctx, dir, nil, "ls-tree", "-r", "-z", "HEAD").Output()
	if err != nil {
		return nil
	}
	blobs := map[string]string{}
	for line := range strings.SplitSeq(string(listing), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if _, id, isBlob := strings.Cut(about, " blob "); isBlob {
			blobs[path] = id
		}
	}
	return blobs
}

// isBlob reports whether git's id for the data is that one.
func isBlob(data []byte, id string) bool {
	if id == "" {
		return false
	}
	hash := sha1.New() //nolint:gosec // as above
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == id
}

// A blobReader asks one git process for any number of blobs.
type blobReader struct {
	cmd     *exec.Cmd
	stop    context.CancelFunc
	ask     io.Writer
	answers *bufio.Reader
	err     error // once set, git is of no more use
}

func newBlobReader(dir string, limit time.Duration) *blobReader {
	ctx, stop := context.WithTimeout(context.Background(), limit)
	b := &blobReader{cmd: tools.Git(ctx, dir, nil, "cat-file", "--batch"), stop: stop}
	ask, askErr := b.cmd.StdinPipe()
	answers, answersErr := b.cmd.StdoutPipe()
	if b.err = errors.Join(askErr, answersErr); b.err == nil {
		b.ask, b.answers, b.err = ask, bufio.NewReader(answers), b.cmd.Start()
	}
	return b
}

func (b *blobReader) read(from content) ([]byte, error) {
	var header string
	if b.err == nil {
		_, b.err = fmt.Fprintln(b.ask, from.blob)
	}
	if b.err == nil {
		header, b.err = b.answers.ReadString('\n')
	}
	switch {
	case b.err != nil:
	case header == from.blob+" missing\n":
		return nil, os.ErrNotExist
	case header != fmt.Sprintln(from.blob, "blob", from.size):
		b.err = fmt.Errorf("git answered %q", header)
	default:
		data := make([]byte, from.size+1) // with the newline that follows
		_, b.err = io.ReadFull(b.answers, data)
		return data[:from.size], b.err
	}
	return nil, b.err
}

func (b *blobReader) close() {
	b.stop()
	_ = b.cmd.Wait() // it has been killed
}
