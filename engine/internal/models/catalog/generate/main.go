// Generate writes the catalog's models.txt from the data files of an npm package.
// It needs npm, and takes the package from the registry that npm is set to.
//
// Those files are internal to the package and may change their form in any release.
// So the release is pinned, and whatever is not as expected is an error.
// To move on, change release and integrity (`npm view RELEASE dist.integrity`), and read the diff.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	release   = "@earendil-works/pi-ai@1.10.0"
	integrity = "sha512-hLqgzg3X5kNHgNAHo38LX/er0U3nDpsoO/bWRpGu79LcHzXv95oN1kuGx3xJBBIOu4TdEWhbZ0os2Bz7DEon8g=="

	header = "# Code generated from " + release + " by go generate. DO NOT EDIT. NOTICE has the licence.\n" +
		"# provider id\twindow max-output input efforts above:input,output,cache-read,cache-write...\n"
)

// providers maps the package's name for a provider to ours: a preset's id, or else a host.
var providers = map[string]string{
	"anthropic": "anthropic", "openai": "openai", "azure": "azure", "google": "gemini", "deepseek": "deepseek",
	"openrouter": "openrouter", "xai": "xai", "groq": "groq", "mistral": "mistral", "cerebras": "cerebras",
	"zai": "zai", "moonshotai": "moonshot", "minimax": "minimax",
	"qwen-token-plan": "alibaba", // a subscription: the same models, with no prices

	"together": "api.together.ai", "fireworks": "api.fireworks.ai", "baseten": "inference.baseten.co",
	"vercel-ai-gateway": "ai-gateway.vercel.sh",
}

func main() {
	if err := generate(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func generate() error {
	archive, err := download()
	if err != nil {
		return err
	}
	files, err := unpack(archive)
	if err != nil {
		return err
	}
	var all []string
	for theirs, ours := range providers {
		found, err := lines(ours, files["package/dist/providers/data/"+theirs+".json"])
		if err != nil {
			return fmt.Errorf("%s.json: %w", theirs, err)
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return os.WriteFile("models.txt", []byte(header+strings.Join(all, "\n")+"\n"), 0o644)
}

// download runs none of the package's code.
func download() ([]byte, error) {
	dir, err := os.MkdirTemp("", "catalog")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	npm := exec.Command("npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", dir, release)
	npm.Stderr = os.Stderr
	name, err := npm.Output()
	if err != nil {
		return nil, fmt.Errorf("npm pack: %w", err)
	}
	archive, err := os.ReadFile(filepath.Join(dir, strings.TrimSpace(string(name))))
	if sum := sha512.Sum512(archive); err == nil && "sha512-"+base64.StdEncoding.EncodeToString(sum[:]) != integrity {
		err = fmt.Errorf("%s does not have the pinned checksum", release)
	}
	return archive, err
}

func unpack(archive []byte) (map[string][]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files, reader := map[string][]byte{}, tar.NewReader(plain)
	for {
		file, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil {
			files[file.Name], err = io.ReadAll(reader)
		}
		if err != nil {
			return nil, err
		}
	}
}
