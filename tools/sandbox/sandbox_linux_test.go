package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	Enter()
	if len(os.Args) == 4 && os.Args[1] == "try" {
		if err := try(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// try is what a confined copy of the test program does.
func try(what, address string) error {
	if known, err := play(what, address); known {
		return err
	}
	switch what {
	case "io_uring":
		if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0); errno == unix.ENOSYS {
			return errno
		}
		return nil
	case "truncate":
		return os.Truncate(address, 0)
	case "own socket":
		listener, err := net.Listen("unix", address)
		if err != nil {
			return err
		}
		defer listener.Close()
		what = "unix"
	}
	conn, err := net.Dial(what, address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func needABI(t *testing.T, version int) {
	t.Helper()
	if err := Available(); err != nil {
		t.Skip(err)
	}
	if abi, _ := ll.LandlockGetABIVersion(); abi < version {
		t.Skipf("needs a kernel with version %d of Landlock", version)
	}
}

func confined(t *testing.T, cmd *exec.Cmd, writable ...string) (string, error) {
	t.Helper()
	needABI(t, minABI)
	if err := Wrap(cmd, writable); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// folders makes "my work", and beside it "other" with the file "kept".
func folders(t *testing.T) (work, kept string) {
	root := t.TempDir()
	work, kept = filepath.Join(root, "my work"), filepath.Join(root, "other", "kept")
	if err := errors.Join(os.Mkdir(work, 0o700), os.Mkdir(filepath.Dir(kept), 0o700), os.WriteFile(kept, []byte("kept"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return work, kept
}

func script(dir, text string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", text)
	cmd.Dir = dir
	return cmd
}

func TestWorkGoesOnInside(t *testing.T) {
	work, _ := folders(t)
	out, err := confined(t, script(work, `mkdir a b; echo 1 >a/f; echo 2 >a/f; ln a/f b/g; mv a/f b; ln -s f b/l; mkfifo p
		echo x >/dev/null; cat b/l ../other/kept >/dev/stdout; rm -r a b p`), work, filepath.Join(work, "missing"))
	if err != nil || out != "2\nkept" {
		t.Errorf("%v: %q", err, out)
	}
}

func TestWritesStayInside(t *testing.T) {
	for _, text := range []string{
		"echo x >../other/kept", "echo x >>../other/kept", "echo x >../other/new", "mkdir ../other/new",
		"rm ../other/kept", "mv ../other/kept .", "touch f; mv f ../other/new", "ln -s x ../other/new",
		"ln -s ../other/kept l; echo x >l", "ln ../other/kept l; echo x >l", `"$0" try truncate ../other/kept`,
	} {
		t.Run(text, func(t *testing.T) {
			work, kept := folders(t)
			cmd := script(work, text)
			self, _ := os.Executable()
			cmd.Args = append(cmd.Args, self)
			out, err := confined(t, cmd, work)
			if out = strings.ToLower(out); err == nil || !strings.Contains(out, "denied") && !strings.Contains(out, "cross-device") {
				t.Errorf("%v: %q", err, out)
			}
			data, _ := os.ReadFile(kept)
			if entries, _ := os.ReadDir(filepath.Dir(kept)); string(data) != "kept" || len(entries) != 1 {
				t.Errorf("outside there is now %v, and the file holds %q", entries, data)
			}
		})
	}
}

func TestOneFileCanBeWritable(t *testing.T) {
	work, kept := folders(t)
	if out, err := confined(t, script(work, "echo x >../other/kept; cat ../other/kept"), kept); err != nil || out != "x\n" {
		t.Errorf("%v: %q", err, out)
	}
}

func TestListenersAreOutOfReach(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		name, network, address string
		abi                    int
	}{
		{"tcp", "tcp", "127.0.0.1:0", minABI},
		{"tcp6", "tcp", "[::1]:0", minABI},
		{"udp", "udp", "127.0.0.1:0", minABI},
		{"abstract", "unix", "@" + dir, 6},
		{"unix", "unix", filepath.Join(dir, "s"), 9},
	} {
		t.Run(c.name, func(t *testing.T) {
			needABI(t, c.abi)
			address := listen(t, c.network, c.address)
			if out, err := exec.Command(os.Args[0], "try", c.network, address).CombinedOutput(); err != nil {
				t.Fatalf("unconfined: %v: %s", err, out)
			}
			out, err := confined(t, exec.Command(os.Args[0], "try", c.network, address), dir)
			if err == nil || !strings.Contains(out, "permission denied") && !strings.Contains(out, "not permitted") {
				t.Errorf("%v: %q", err, out)
			}
		})
	}
}

func listen(t *testing.T, network, address string) string {
	if network == "udp" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn.LocalAddr().String()
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestOwnSocketsWork(t *testing.T) {
	dir := t.TempDir()
	if out, err := confined(t, exec.Command(os.Args[0], "try", "own socket", filepath.Join(dir, "s")), dir); err != nil {
		t.Errorf("%v: %q", err, out)
	}
}

func TestIOUringIsAbsent(t *testing.T) {
	if out, _ := confined(t, exec.Command(os.Args[0], "try", "io_uring", "")); !strings.Contains(out, syscall.ENOSYS.Error()) {
		t.Errorf("got %q", out)
	}
}

func TestSignalsStayInside(t *testing.T) {
	needABI(t, 6)
	out, _ := confined(t, script("", fmt.Sprintf("kill -0 $$; echo own; kill -0 %d; echo other", os.Getpid())))
	if !strings.HasPrefix(out, "own\n") || strings.Contains(out, "other") {
		t.Errorf("got %q", out)
	}
}

func TestCommandIsPassedOnUnchanged(t *testing.T) {
	cmd := exec.Command("sh", "-c", `printf '%s|' "$0" "$@" "$V"; exit 7`, "--", "", "a b")
	cmd.Env = []string{"V=v"}
	if out, _ := confined(t, cmd); out != "--||a b|v|" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("%v: %q", cmd.ProcessState, out)
	}
}

func TestWrapRefuses(t *testing.T) {
	needABI(t, minABI)
	if err := Wrap(exec.Command("sh"), []string{"--"}); err == nil {
		t.Error("a relative path was taken")
	}
	entered = false
	defer Enter()
	if err := Wrap(exec.Command("sh"), nil); err == nil {
		t.Error("a program that does not call Enter may run itself again")
	}
}
