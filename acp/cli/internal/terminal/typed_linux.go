package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardTyped drops the input that a terminal holds unread, if it can.
func discardTyped(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
