//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	// maxArgument is well within what Linux takes in one argument, 128 KiB.
	maxArgument = 64 << 10
	// loader runs a longer script, which is passed as an open file.
	loader = ". /dev/fd/3"
)

func findShell() (string, error) {
	if path := firstProgram("bash", "/bin/bash", "sh", "/bin/sh"); path != "" {
		return path, nil
	}
	return "", errors.New("no shell was found: install bash, or put it on PATH")
}

func shellCommand(shell, script string) (*exec.Cmd, error) {
	cmd := exec.Command(shell)
	if filepath.Base(shell) == "bash" {
		// Under ssh bash reads ~/.bashrc even for -c, and that may undo the caller's Env.
		cmd.Args = append(cmd.Args, "--norc")
	}
	if len(script) > maxArgument {
		file, err := namelessFile("exec 3<&-; " + script)
		if err != nil {
			return nil, fmt.Errorf("saving a long command: %w", err)
		}
		script, cmd.ExtraFiles = loader, []*os.File{file}
	}
	cmd.Args = append(cmd.Args, "-c", "--", script)
	return cmd, nil
}

// namelessFile returns an open file that holds text, and that nobody has to remove.
func namelessFile(text string) (*os.File, error) {
	file, err := os.CreateTemp("", "sluice-script-")
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name())
	if _, err := file.WriteAt([]byte(text), 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// closeScript closes our copy of the file that shellCommand made, if it made one.
func closeScript(cmd *exec.Cmd) {
	if len(cmd.ExtraFiles) > 0 && slices.Contains(cmd.Args, loader) {
		cmd.ExtraFiles[0].Close()
	}
}
