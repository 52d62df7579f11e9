package sandbox

import (
	"encoding/gob"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// A link carries values and open files between two processes, which take turns to send.
type link struct {
	*net.UnixConn
	// gob, unlike JSON, keeps a name or a script that is not UTF-8.
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// maxFiles is the most that one message may carry.
const maxFiles = 16

// newLink takes over a socket.
func newLink(socket *os.File) (*link, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return &link{conn.(*net.UnixConn), gob.NewEncoder(conn), gob.NewDecoder(conn)}, nil
}

// send writes one byte that carries the files, and then the value.
func (l *link) send(value any, files ...*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	if _, _, err := l.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil); err != nil {
		return err
	}
	return l.encoder.Encode(value)
}

func (l *link) receive(value any) (files []*os.File, err error) {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, size, flags, _, err := l.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size]) // the kernel wrote them
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if err = l.decoder.Decode(value); err == nil && flags&unix.MSG_CTRUNC != 0 {
		err = errors.New("too many files are open")
	}
	if err != nil {
		closeAll(files)
		return nil, err
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
