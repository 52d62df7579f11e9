//go:build linux

package conformance

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// obeyPermissions makes the programs that this goroutine starts heed file modes, even as root.
// Its thread stays locked, and so ends with it.
func obeyPermissions(t *testing.T, readOnly string) {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0) // an ordinary user neither may nor need
	if exec.Command("mkdir", filepath.Join(readOnly, "probe")).Run() == nil {
		t.Skip("no folder can be made read-only for this user; run as another")
	}
}

// mountSmallDisk mounts a tmpfs that only this goroutine, and the programs that it starts, can see.
// Its thread stays locked, and so ends with it.
func mountSmallDisk(t *testing.T, dir string) {
	runtime.LockOSThread()
	must(t, os.MkdirAll(dir, 0o700))
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skipf("a mount takes root: %v", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		t.Skipf("mounts cannot be kept private: %v", err)
	}
	must(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
}

// fillDisk takes all the room on a small disk.
func fillDisk(t *testing.T, dir string) (makeRoom func()) {
	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	return func() { must(t, os.Remove(ballast)) }
}

// requireStoredWhole loads a session in a new agent, and requires it to hold the prompts and no damage.
func requireStoredWhole(t *testing.T, e *editor.Editor, id string, prompts ...string) {
	t.Helper()
	equal(t, "the stored prompts", e.Restart().Load(id).View().Texts(editor.User), prompts)
	contents, err := e.Store().Read(id)
	must(t, err)
	equal(t, "the journal's damage", strings.Join(contents.Notices, "\n"), "")
}

func TestReadOnlyHome(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	place.Data = filepath.Join(place.Home, "sluice")
	editor.Binary(t)
	must(t, os.Chmod(place.Home, 0o500))
	obeyPermissions(t, place.Home)
	e := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Mode: event.ModeFull})
	equal(t, "the sessions", e.Call("session/list", editor.Params{}).Get("sessions").Raw, "[]")

	m.Reply(model.Write("a.txt", "a"))
	m.Reply(model.Text("I cannot."))
	s := e.NewSession()
	contains(t, "the error", s.Prompt("Write.").Error().Message, "could not be saved", place.Data, "permission denied")
	equal(t, "the answer", s.View().Answer(), "I cannot.")
	equal(t, "a call ran that was not stored", e.Exists("a.txt"), false)

	must(t, os.Chmod(place.Home, 0o700))
	nextPromptWorks(t, m, s)
	requireStoredWhole(t, e, s.ID, "Write.", "Carry on.")
}

func TestDeletedWorkspace(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	e, s := startCapped(t, m, editor.Config{Mode: event.ModeFull, Files: map[string]string{"a.txt": "a\n"}})
	nextPromptWorks(t, m, s)
	must(t, os.RemoveAll(e.Workspace))

	m.Reply(model.Bash("pwd"), model.Read("a.txt"), model.Call("grep", "pattern", "a"), model.Call("glob", "pattern", "*"))
	m.Reply(model.Text("It is gone."))
	for _, card := range s.Run("Look.").Cards {
		equal(t, "the status of "+card.Title, card.Status, "failed")
	}
	for _, result := range m.LastRequest().Texts(model.ToolResult) {
		contains(t, "the result", result, e.Workspace)
	}
	contains(t, "the error of a new session", e.Send("session/new", e.OpenParams("")).Error().Message, "no folder", e.Workspace)
	contains(t, "the error of a load", e.Send("session/load", e.OpenParams(s.ID)).Error().Message, "no folder", e.Workspace)

	e.Write("a.txt", "back again\n")
	m.Reply(model.Bash("cat a.txt"))
	m.Reply(model.Text("It is back."))
	s.Run("Look again.")
	contains(t, "the result", m.LastRequest().Last().Text, "back again")
}

func TestStdoutClosedInMidStream(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	closed, never := m.Gate(), m.Gate()
	m.Reply(model.Text("One"), closed, model.Text(", two"), never)
	e := editor.Start(t, editor.Config{Model: m, Binary: true})
	s := e.NewSession()
	s.Prompt("Count.")
	s.WaitText("One")
	e.CloseOutput()
	closed.Open()

	equal(t, "the exit status", e.Exit(), 0) // though its input is still open
	never.Abandoned()
	equal(t, "the stored answer", e.Restart().Load(s.ID).View().Answer(), "One, two")
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	editor.Binary(t)
	for name, settings := range map[string]string{"plain": "", "compressed": "compress: true\n"} {
		t.Run(name+" on a small disk", func(t *testing.T) {
			t.Parallel()
			place := editor.NewPlace(t)
			mountSmallDisk(t, place.Data)
			outliveFullDisk(t, place, settings, "no space left", func(int) func() { return fillDisk(t, place.Data) })
		})
		t.Run(name+" under a limit on files", func(t *testing.T) {
			t.Parallel()
			outliveFullDisk(t, editor.NewPlace(t), settings, "file too large", func(pid int) func() {
				setSoftLimit(t, pid, unix.RLIMIT_FSIZE, 12<<10)
				return func() { setSoftLimit(t, pid, unix.RLIMIT_FSIZE, unix.RLIM_INFINITY) }
			})
		})
	}
}

// outliveFullDisk has the journal's write fail part of the way through a record.
func outliveFullDisk(t *testing.T, place *editor.Place, settings, cause string, fill func(pid int) (makeRoom func())) {
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Mode: event.ModeFull, Settings: settings})
	s := e.NewSession()
	nextPromptWorks(t, m, s)

	makeRoom := fill(e.PID())
	var long strings.Builder // random, so that it is long when compressed too
	for range 2000 {
		long.WriteString(rand.Text())
	}
	m.Reply(model.Text(long.String()), model.Bash("touch ran"))
	m.Reply(model.Text("I cannot."))
	contains(t, "the error", s.Prompt("Run.").Error().Message, "could not be saved", cause)
	contains(t, "the result", m.LastRequest().Last().Text, "Not run", cause)
	equal(t, "a call ran that was not stored", e.Exists("ran"), false)

	makeRoom()
	m.Reply(model.Bash("touch ran"))
	m.Reply(model.Text("Done."))
	s.Run("Try again.")
	equal(t, "the call ran", e.Exists("ran"), true)
	requireStoredWhole(t, e, s.ID, "Carry on.", "Run.", "Try again.")
}

func TestFullDiskLeavesAnEditedFileWhole(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	editor.Binary(t)
	mountSmallDisk(t, place.Workspace)
	e := editor.Start(t, editor.Config{Model: m, Place: place, Binary: true, Mode: event.ModeFull, Files: map[string]string{"a.txt": "precious\n"}})
	s, longer := e.NewSession(), strings.Repeat("more ", 10_000)
	edit := func() string {
		m.Reply(model.Read("a.txt"))
		m.Reply(model.Edit("a.txt", "precious", longer))
		m.Reply(model.Text("So."))
		s.Run("Edit.")
		return m.LastRequest().Last().Text
	}
	makeRoom := fillDisk(t, place.Workspace)
	contains(t, "the result", edit(), "no space left")
	equal(t, "the file", e.Read("a.txt"), "precious\n")

	makeRoom()
	edit()
	equal(t, "the file is edited", e.Read("a.txt") == longer+"\n", true)
	files, err := os.ReadDir(place.Workspace)
	must(t, err)
	equal(t, "the files in the workspace", len(files), 1)
}
