//go:build !linux && !darwin

package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
)

func probe() error { return fmt.Errorf("sluice has no sandbox for %s", runtime.GOOS) }

func wrap(*exec.Cmd, []string) error { return probe() }

func enter() {}

func kind() (Kind, error) { return None, nil }

func wrapWith(*exec.Cmd, layout, []int) error { return probe() }
