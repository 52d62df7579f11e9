package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// discardTyped drops the input that a terminal holds unread, if it can.
func discardTyped(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
