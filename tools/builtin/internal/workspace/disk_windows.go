package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

const safeOpenFlags = 0

func mayWrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func hardLinked(path string, _ fs.FileInfo) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// inherit has nothing to do: a new file takes its access list from its folder.
func inherit(handle, string, string, fs.FileInfo) error { return nil }
