// Release builds sluice's archives, their checksums and its entry for the ACP registry.
// Run it from the repository's root:
//
//	go run ./.ci/release -url https://example.com/sluice/releases/v0.2.0
package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"sluice/engine/config"
)

//go:embed icon.svg
var icon []byte

// A release is one version, and where it will be downloaded from.
type release struct {
	version, url, licenseURL, dir string
}

// A target is a platform, by Go's names.
type target struct{ os, arch string }

// agent is the registry's agent.json.
type agent struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Version      string `json:"version"`
	Description  string `json:"description"`
	LicenseURL   string `json:"license_url,omitempty"`
	Distribution struct {
		Binary map[string]download `json:"binary"`
	} `json:"distribution"`
}

type download struct {
	Archive string `json:"archive"`
	Cmd     string `json:"cmd"`
	SHA256  string `json:"sha256"`
}

func main() {
	var r release
	flag.StringVar(&r.url, "url", "", "the address of the folder that the archives will be downloaded from (required)")
	flag.StringVar(&r.version, "version", config.Version, "the version, as x.y.z")
	flag.StringVar(&r.licenseURL, "license-url", "", "the address of the licence, which the registry asks for")
	flag.StringVar(&r.dir, "out", "dist", "the folder to write in")
	flag.Parse()
	if err := r.write(r.compile); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
	if r.licenseURL == "" {
		fmt.Fprintln(os.Stderr, "release: agent.json has no license_url, which the registry asks for; give -license-url")
	}
}

// check holds the release to the registry's rules, before minutes are spent building.
func (r release) check() error {
	address, err := url.Parse(r.url)
	switch {
	case !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(r.version):
		return fmt.Errorf("the version %q is not of the form x.y.z", r.version)
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("-url must be the address that the archives will be downloaded from, such as https://example.com/v" + r.version)
	case strings.Contains(r.url+"/", "/latest/"):
		return errors.New("the registry refuses an address with /latest/ in it")
	}
	return nil
}

func (r release) write(compile func(target) ([]byte, error)) error {
	if err := r.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(r.dir, "sluice"), 0o755); err != nil {
		return err
	}
	notice, err := readNotice()
	if err != nil {
		return err
	}
	entry := agent{ID: "sluice", Name: "sluice", Version: r.version, LicenseURL: r.licenseURL, Description: "A coding agent for any model provider that streams each thought, word and edit."}
	entry.Distribution.Binary = map[string]download{}
	var sums []byte
	for _, t := range []target{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"}} {
		platform := t.os + "-" + map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[t.arch]
		name, program := fmt.Sprintf("sluice-%s-%s.tar.gz", r.version, platform), "sluice"
		if t.os == "windows" {
			name, program = strings.TrimSuffix(name, ".tar.gz")+".zip", "sluice.exe"
		}
		binary, err := compile(t)
		if err != nil {
			return fmt.Errorf("building for %s: %w", platform, err)
		}
		archive, err := pack(program, binary, notice, t.os == "windows")
		if err = errors.Join(err, r.put(name, archive)); err != nil {
			return err
		}
		sum := fmt.Sprintf("%x", sha256.Sum256(archive))
		sums = fmt.Appendf(sums, "%s  %s\n", sum, name)
		entry.Distribution.Binary[platform] = download{strings.TrimSuffix(r.url, "/") + "/" + name, "./" + program, sum}
	}
	manifest, err := json.MarshalIndent(entry, "", "  ")
	return errors.Join(err, r.put("SHA256SUMS", sums), r.put("sluice/agent.json", append(manifest, '\n')), r.put("sluice/icon.svg", icon))
}

// readNotice returns the licence of the table of models, which every copy of the program must come with.
func readNotice() ([]byte, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "sluice/engine/internal/models/catalog").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the table of models: %w", err)
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "NOTICE"))
}

func (r release) put(name string, data []byte) error {
	path := filepath.Join(r.dir, name)
	fmt.Println(path)
	return os.WriteFile(path, data, 0o644)
}

func (r release) compile(t target) ([]byte, error) {
	binary := filepath.Join(r.dir, "binary")
	defer os.Remove(binary)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X sluice/engine/config.Version="+r.version, "-o", binary, "sluice")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
