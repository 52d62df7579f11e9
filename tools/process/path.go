package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// LookPath is [exec.LookPath] for a child with the given environment, whose PATH
// may be fuller than this process's. Relative folders in it are passed over.
func LookPath(program string, env []string) (string, error) {
	if program == filepath.Base(program) {
		for _, dir := range absoluteDirs(pathIn(env)) {
			if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				return path, nil
			}
		}
	}
	return exec.LookPath(program)
}

// pathMark comes before the PATH in a login shell's output, to which a profile may add anything.
const pathMark = "sluice-login-path"

// lingerDelay is how long to wait for something that a profile has started, and that keeps the output open.
const lingerDelay = 50 * time.Millisecond

// LoginPath returns env's PATH, with the folders that shell adds to it when it starts in a terminal.
func LoginPath(ctx context.Context, shell string, env []string) (string, error) {
	// Users set PATH both where login shells read and where interactive ones do. All shells have echo.
	cmd := exec.Command(shell, "-l", "-i", "-c", "echo "+pathMark+"; /usr/bin/env printenv PATH")
	var out bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = "/", env, &out, lingerDelay
	tree, err := Start(cmd)
	if err != nil {
		return "", err
	}
	defer tree.Kill()
	defer context.AfterFunc(ctx, tree.Kill)()
	_ = tree.Wait() // its answer is all that counts
	_, rest, _ := strings.Cut(out.String(), pathMark+"\n")
	login, _, whole := strings.Cut(rest, "\n")
	switch {
	case whole:
		return strings.Join(merged(filepath.SplitList(pathIn(env)), absoluteDirs(login)), string(filepath.ListSeparator)), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not start in time", shell)
	}
	return "", errors.New(shell + " did not say what its PATH is")
}

// merged keeps the order of dirs, in which an editor may have put a project's tools first.
// Each folder that only login has goes ahead of the next there that both have.
func merged(dirs, login []string) []string {
	at := len(dirs)
	for _, dir := range slices.Backward(login) {
		if i := slices.Index(dirs, dir); i >= 0 {
			at = min(at, i)
		} else {
			dirs = slices.Insert(dirs, at, dir)
		}
	}
	return dirs
}

func pathIn(env []string) string {
	for _, pair := range slices.Backward(env) {
		if name, value, _ := strings.Cut(pair, "="); name == "PATH" || name == "Path" { // as Windows spells it
			return value
		}
	}
	return ""
}

func absoluteDirs(path string) []string {
	return slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
}
