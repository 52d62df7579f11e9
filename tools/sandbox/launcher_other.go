//go:build !linux

package sandbox

import (
	"net"
	"os/exec"

	"sluice/tools/process"
)

// A launcher needs no process here, as there are no namespaces to keep.
type launcher struct{ kind Kind }

func newLauncher(kind Kind) (*launcher, error) { return &launcher{kind}, nil }

func (*launcher) listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func (*launcher) start(cmd *exec.Cmd, rules layout, ports []int) (*process.Tree, error) {
	if err := wrapWith(cmd, rules, ports); err != nil {
		return nil, err
	}
	return process.Start(cmd)
}

func (*launcher) ended() bool { return false }

func (*launcher) close() {}
