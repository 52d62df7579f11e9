//go:build unix

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// started starts a script, and returns once it has printed a line. Every process
// of the tree holds the pipe, so the pipe's end proves that all have gone.
func started(t *testing.T, script string) (*Tree, *os.File) {
	t.Helper()
	cmd, err := Shell(script)
	if err != nil {
		t.Fatal(err)
	}
	return startedCmd(t, cmd)
}

func startedCmd(t *testing.T, cmd *exec.Cmd) (*Tree, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	cmd.Stdout, cmd.Stderr = w, w
	tree, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.Kill)
	_ = r.SetReadDeadline(time.Now().Add(20 * time.Second))
	if line, err := bufio.NewReader(r).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the script printed %q, %v", line, err)
	}
	return tree, r
}

func wantAllGone(t *testing.T, pipe *os.File) {
	t.Helper()
	if _, err := io.ReadAll(pipe); err != nil {
		t.Fatalf("a process of the tree lives on: %v", err)
	}
}

func needStrays(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("setsid"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and setsid, from util-linux")
	}
}

const sleeper = `sh -c 'echo ready; exec sleep 60'`

func TestKillEndsTheTree(t *testing.T) {
	for name, script := range map[string]string{
		"grandchild":      sleeper + " & wait",
		"ignores signals": "trap '' TERM HUP INT; " + sleeper + "; true",
		"own group":       "set -m; " + sleeper + " & wait",
		"setsid":          "setsid " + sleeper + " & wait",
		"daemon":          "(setsid env -i PATH=\"$PATH\" " + sleeper + " &); sleep 60",
		"forking daemon":  "setsid sh -c 'echo ready; for i in $(seq 200); do sleep 60 & done; wait' & wait",
	} {
		t.Run(name, func(t *testing.T) {
			if strings.Contains(script, "setsid") {
				needStrays(t)
			}
			tree, pipe := started(t, script)
			var killers sync.WaitGroup
			for range 3 {
				killers.Go(tree.Kill)
			}
			killers.Wait()
			if err := tree.Wait(); err == nil {
				t.Error("Wait reports success")
			}
			wantAllGone(t, pipe)
			<-tree.Done()
		})
	}
}

func TestKillAfterWaitEndsWhatWasLeft(t *testing.T) {
	for _, prefix := range []string{"", "setsid "} {
		t.Run(prefix, func(t *testing.T) {
			if prefix != "" {
				needStrays(t)
			}
			tree, pipe := started(t, prefix+sleeper+" &")
			if err := tree.Wait(); err != nil {
				t.Fatal(err)
			}
			if !tree.livesAfter(0, nil) {
				t.Fatal("the child was not noticed")
			}
			tree.Kill()
			wantAllGone(t, pipe)
		})
	}
}

func TestKillSparesOtherTrees(t *testing.T) {
	cat := exec.Command("sh", "-c", "echo ready; cat")
	stdin, err := cat.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	spared, _ := startedCmd(t, cat)
	killed, _ := started(t, sleeper)
	killed.Kill()
	_ = killed.Wait()
	stdin.Close()
	if err := spared.Wait(); err != nil {
		t.Errorf("the other tree ended with %v", err)
	}
}

func TestATreeThatEndsNeedsNoKill(t *testing.T) {
	tree, _ := started(t, "echo ready")
	if err := tree.Wait(); err != nil {
		t.Fatal(err)
	}
	select {
	case <-tree.Done():
	case <-time.After(20 * time.Second):
		t.Fatal("the tree is still watched")
	}
}

func TestTreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	if script := os.Getenv("PROCESS_TEST_OWNER"); script != "" {
		ownUntilKilled(t, script)
	}
	script := sleeper + " & wait"
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		script = "(setsid " + sleeper + " &); sleep 60"
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "PROCESS_TEST_OWNER="+script)
	tree, pipe := startedCmd(t, owner)
	if err := owner.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = tree.Wait()
	wantAllGone(t, pipe)
}

// ownUntilKilled starts a tree that holds our stdout too, and says when it is guarded.
func ownUntilKilled(t *testing.T, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.ExtraFiles = []*os.File{os.Stdout}
	tree, _ := startedCmd(t, cmd)
	tree.members.startWatchdog() // now, in place of waiting for watch to do it
	fmt.Println("ready")
	_ = tree.Wait()
}

func TestScriptArrivesByteForByte(t *testing.T) {
	const awkward = "a != b \\ \\\\ \"q\" $HOME `x` %s\r\n\tcafé 😀 \xff\n"
	for _, repeats := range []int{1, 100_000} {
		text := strings.Repeat(awkward, repeats)
		cmd, err := Shell("cat; printf '%s' '" + text + "'; exit 3")
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		cmd.Stdin, cmd.Stdout = strings.NewReader("input:"), &out
		tree, err := Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		if err := tree.Wait(); cmd.ProcessState.ExitCode() != 3 || out.String() != "input:"+text {
			t.Errorf("%d bytes: %v, printed %.80q", len(text), err, out.String())
		}
		for _, file := range cmd.ExtraFiles {
			if file.Close() == nil {
				t.Error("the script's file was left open")
			}
		}
	}
}

func TestShellRefusesNUL(t *testing.T) {
	if _, err := Shell("echo a\x00b"); err == nil || !strings.Contains(err.Error(), "NUL") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkKill(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		tree, err := Start(exec.Command("sleep", "60"))
		if err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
		tree.Kill()
		_ = tree.Wait()
	}
}

func TestStopLetsProcessesTidyUp(t *testing.T) {
	const tidy = `sh -c 'trap "echo tidied; exit" TERM; echo ready; while :; do sleep .01; done' 2>/dev/null`
	for name, script := range map[string]string{"child": tidy + " & wait", "stray": "setsid " + tidy + " & wait"} {
		t.Run(name, func(t *testing.T) {
			if name == "stray" {
				needStrays(t)
			}
			tree, pipe := started(t, script)
			go func() { _ = tree.Wait() }()
			tree.Stop(time.Minute) // waited out, it would pass the pipe's deadline
			if rest, err := io.ReadAll(pipe); string(rest) != "tidied\n" || err != nil {
				t.Errorf("the script printed %q, %v", rest, err)
			}
		})
	}
}

func TestStopKillsWhatRefuses(t *testing.T) {
	tree, pipe := started(t, "trap '' TERM; "+sleeper+"; true")
	if tree.Exited() || !tree.Running() {
		t.Error("the tree seems to have ended")
	}
	tree.Stop(time.Millisecond)
	wantAllGone(t, pipe)
	_ = tree.Wait()
}

func TestAnEndIsKnownBeforeWait(t *testing.T) {
	tree, _ := started(t, "echo ready")
	for deadline := time.Now().Add(20 * time.Second); !tree.Exited() || tree.Running(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the tree seems to run on")
		}
	}
	if err := tree.Wait(); err != nil {
		t.Error(err)
	}
}
