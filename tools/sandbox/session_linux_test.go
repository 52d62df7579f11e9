package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice/tools/process"
)

// play is what a copy of the test program does, for the tests in this file.
func play(what, argument string) (known bool, err error) {
	switch what {
	case "serve":
		// The network is the sandbox's own. A port of the system's choice might be served outside too, by another test.
		listener, err := net.Listen("tcp", "127.0.0.1:19473")
		if err != nil {
			return true, err
		}
		fmt.Println("http://" + listener.Addr().String())
		return true, http.Serve(listener, http.HandlerFunc(pong))
	case "get":
		response, err := http.Get(argument)
		if err != nil {
			return true, err
		}
		defer response.Body.Close()
		_, err = io.Copy(os.Stdout, response.Body)
		return true, err
	case "unmount":
		tree, err := unix.OpenTree(unix.AT_FDCWD, filepath.Dir(argument), unix.OPEN_TREE_CLONE)
		if err == nil && tree >= 0 || unix.Unmount(argument, unix.MNT_DETACH) == nil {
			return true, nil
		}
		return true, unix.MountSetattr(unix.AT_FDCWD, argument, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV})
	case "session":
		cmd := exec.Command("sh", "-c", argument)
		cmd.Stdout = os.Stdout
		if _, err = new(Session).Start(cmd, Rules{}); err == nil {
			_, err = io.Copy(io.Discard, os.Stdin)
		}
		return true, err
	}
	return false, nil
}

func pong(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "pong") }

// A bench is a session with a folder to work in.
type bench struct {
	testing.TB
	Session
	work  string
	rules Rules
	env   []string
}

func newBench(t testing.TB) *bench {
	if Here() != Namespaces {
		t.Skip("needs Landlock and user namespaces:", errors.Join(Available(), Limited()))
	}
	self, _ := os.Executable()
	b := &bench{TB: t, work: filepath.Join(t.TempDir(), "my wörk")}
	b.rules = Rules{Writable: []string{b.work}, Quarantine: filepath.Join(t.TempDir(), "aside")}
	b.env = []string{
		"PATH=" + os.Getenv("PATH"), "SELF=" + self, "HOME=/nowhere", "LC_ALL=C",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}
	if err := os.Mkdir(b.work, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// withoutNamespaces makes it the sandbox of a machine that has only Landlock.
func (b *bench) withoutNamespaces() {
	var err error
	if b.launcher, err = newLauncher(Landlock); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(b.work, name))
	}
	return paths
}

// outside runs a script unconfined.
func (b *bench) outside(text string) string {
	b.Helper()
	cmd := script(b.work, text)
	cmd.Env = b.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v: %s", text, err, out)
	}
	return string(out)
}

func (b *bench) start(text string) (*Command, *bufio.Reader) {
	b.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		b.Fatal(err)
	}
	defer w.Close()
	b.Cleanup(func() { r.Close() })
	cmd, _ := process.Shell(text)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = b.work, b.env, w, w
	c, err := b.Start(cmd, b.rules)
	if err != nil {
		b.Fatal(err)
	}
	return c, bufio.NewReader(r)
}

// run returns a script's output and what the sandbox says that it refused.
func (b *bench) run(text string) (out, refused string, err error) {
	b.Helper()
	c, r := b.start(text)
	data, _ := io.ReadAll(r)
	err = c.Wait()
	c.Sweep(true)
	return string(data), strings.Join(c.Refusals(string(data)), " "), err
}

func (b *bench) wantOutput(text, want string) {
	b.Helper()
	if out, refused, err := b.run(text); err != nil || out != want || refused != "" {
		b.Errorf("%.200s: %v: %q, refused %q; want %q", text, err, out, refused, want)
	}
}

func (b *bench) wantRefusal(text, want string) {
	b.Helper()
	if out, refused, err := b.run(text); err == nil || !strings.Contains(refused, want) || strings.Contains(out, "hunter2") {
		b.Errorf("%s: %v: %q, refused %q; want %q", text, err, out, refused, want)
	}
}

func TestACommandIsOurChildAndGetsWhatItWasGiven(t *testing.T) {
	b := newBench(t)
	b.env = append(b.env, "V=\xff\n")
	b.wantOutput(`printf '%s|' "$PPID" "$V" "$PWD"; ls /proc/$$/fd; cat`, fmt.Sprintf("%d|\xff\n|%s|0\n1\n2\n", os.Getpid(), b.work))
	b.wantOutput("#"+strings.Repeat("x", 200<<10)+"\necho long", "long\n")
	if _, _, err := b.run("exit 7"); err == nil || err.Error() != "exit status 7" {
		t.Errorf("got %v", err)
	}
}

func TestARefusedSignalIsExplained(t *testing.T) {
	c := Command{kind: Namespaces}
	told := c.Refusals("bash: line 1: kill: (3696) - Operation not permitted\n")
	if len(told) != 1 || !strings.Contains(told[0], "signal only what it started") {
		t.Errorf("told %q", told)
	}
}

func TestAnErrorsNameInsideAWordIsNoRefusal(t *testing.T) {
	for output, want := range map[string]int{
		"ModuleNotFoundError: No module named 'x'":     0,
		"FileNotFoundError, and getaddrinfo ENOTFOUND": 1,
		"java.net.UnknownHostException: example.com":   1,
	} {
		c := Command{kind: Namespaces}
		if told := c.Refusals(output); len(told) != want {
			t.Errorf("of %q it told %q", output, told)
		}
	}
}

func TestKillingACommandKillsItsDaemons(t *testing.T) {
	c, out := newBench(t).start("(setsid sh -c 'echo up; exec sleep 60' &); sleep 60")
	_, _ = out.ReadString('\n')
	c.Kill()
	_, _ = io.ReadAll(out) // it ends when the last of them has
	if err := c.Wait(); err == nil {
		t.Error("it was not killed")
	}
}

func TestASessionsCommandsShareANetworkOfTheirOwn(t *testing.T) {
	b, other := newBench(t), newBench(t)
	if b.launcher != nil {
		t.Error("something was started before the first command")
	}
	server, out := b.start(`"$SELF" try serve ""`)
	address, _ := out.ReadString('\n')
	b.wantOutput(`"$SELF" try get `+address, "pong")
	if out, refused, _ := other.run(`"$SELF" try get ` + address); !strings.Contains(out, "connection refused") || refused != "" {
		t.Errorf("another session: %q, refused %q", out, refused)
	}
	b.Close()
	if err := server.Wait(); err == nil {
		t.Error("the server outlived the session")
	}
	if _, err := b.Start(exec.Command("true"), Rules{}); err == nil {
		t.Error("a command started after the session's end")
	}
}

func TestTheUsersPortsAreClosedUnlessListed(t *testing.T) {
	b, server := newBench(t), httptest.NewServer(http.HandlerFunc(pong))
	defer server.Close()
	get := `"$SELF" try get ` + server.URL
	b.wantRefusal(get, "sandbox.ports")
	b.rules.Ports = []int{server.Listener.Addr().(*net.TCPAddr).Port}
	b.wantOutput(get, "pong")
	b.rules.Ports = nil
	b.wantRefusal(get, "sandbox.ports")
}

func TestNothingOutlivesAKilledSession(t *testing.T) {
	b := newBench(t)
	owner := exec.Command(os.Args[0], "try", "session", "(setsid sleep 60 &); readlink /proc/self/ns/net; sleep 60")
	owner.Env = b.env
	_, _ = owner.StdinPipe()
	pipe, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	out := bufio.NewReader(pipe)
	network, _ := out.ReadString('\n')
	_ = owner.Process.Kill()
	began := time.Now()
	_, _ = io.ReadAll(out)
	_ = owner.Wait()
	if !strings.HasPrefix(network, "net:") || time.Since(began) > 50*time.Second {
		t.Errorf("the commands on %q ran on", network)
	}
}

func TestAKilledLauncherIsReplaced(t *testing.T) {
	b := newBench(t)
	b.wantOutput("echo 1", "1\n")
	b.launcher.close()
	b.wantOutput("echo 2", "2\n")
}

func TestTheNetworkIsTheProxy(t *testing.T) {
	b, users := newBench(t), httptest.NewServer(http.HandlerFunc(pong))
	defer users.Close()
	asked, answer := make(chan string, 1), make(chan error)
	b.env, b.rules.LocalHosts = append(b.env, "HTTP_PROXY="+users.URL), []string{"registry.example"} // so it is not looked up
	b.rules.AllowHost = func(ctx context.Context, host string) error {
		asked <- host
		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	const get = `"$SELF" try get http://registry.example/p`
	go func() { <-asked; answer <- nil; <-asked; answer <- errors.New("the user said no") }()
	b.wantOutput(get+" & "+get+"; wait", "pongpong")
	if _, refused, _ := b.run(get); refused != "The sandbox refused to connect to registry.example: the user said no." {
		t.Errorf("refused: %q", refused)
	}

	c, _ := b.start(get)
	<-asked
	if first, told := c.Waited(), c.Refusals(""); c.Waited() <= first || len(told) != 1 || !strings.Contains(told[0], "not yet said") {
		t.Errorf("while asking: waited %v, told %q", first, told)
	}
	c.Kill()
	_ = c.Wait()
	if <-c.Done(); c.Waited() != c.Waited() { //nolint:staticcheck // it reads a clock
		t.Error("the ask is still open")
	}
}

const guardedFiles = `mkdir -p keys deep/er .git/hooks; echo hunter2 | tee .env keys/id deep/er/.env >/dev/null
	echo orig | tee pkg.lock .git/config real.json >/dev/null; ln -s real.json linked.json`

func TestFilesAreGuardedFromAnyProgram(t *testing.T) {
	b := newBench(t)
	b.outside(guardedFiles)
	b.rules.Hidden = b.paths(".env", "keys", "keys/id", "deep/er/.env", "missing")
	b.rules.Protected = b.paths("pkg.lock", ".git/hooks", ".git/config", "linked.json")
	const list = "find . | sort; cat .env keys/id deep/er/.env pkg.lock .git/config linked.json"
	before := b.outside(list)
	for text, want := range map[string]string{
		"cat .env": "hides", "cat keys/id": "hides", "ls keys": "hides", "cp deep/er/.env copy": "hides",
		"echo x >.env": "hides", "rm .env": "hides", "mv .env other": "hides", "ln -s .env /dev/null/x; xargs -a .env": "hides",
		"echo x >pkg.lock": "from being changed", "rm pkg.lock": "from being changed", "chmod 777 pkg.lock": "from being changed",
		"echo x >.git/hooks/pre-commit": "from being changed", "mv .git/hooks .git/h": "from being changed",
		"rm linked.json": "from being changed", "echo x >linked.json": "from being changed",
		"mv .git .old": "in place", "mv deep other": "in place", "mv deep/er deep/other": "in place",
		"echo x >../outside": "outside the workspace", "ln pkg.lock hard": "",
		`"$SELF" try unmount "$PWD/.env"`: "", "unshare -Urm umount .env && cat .env": "",
		fmt.Sprintf(`cat "/proc/%d/root/$PWD/.env"`, os.Getpid()): "",
	} {
		b.wantRefusal(text, want)
	}
	if after := b.outside(list); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	// A pinned folder is still on the same mount as the rest, or git mv would fail.
	b.wantOutput("echo 1 >f; ln f deep/er/g; cat deep/er/g pkg.lock /proc/self/comm", "1\norig\ncat\n")
	b.rules.Hidden = nil
	b.wantOutput("cat .env", "hunter2\n")
}

func TestASecretIsHiddenFromACommandThatBeganBeforeItWasStored(t *testing.T) {
	for name, setUp := range map[string]string{
		"the first":   "",
		"a later one": "echo hunter2 >keys",
		"by a link":   "mkdir ../linked; echo hunter2 >../linked/keys; ln -s ../linked/keys",
	} {
		for _, readOnly := range []bool{false, true} {
			b := newBench(t)
			b.outside("mkdir -p ../own/skills; cd ../own; echo skill >skills/a; echo setting >config; ln -s config alias; " + setUp)
			b.rules.ReadOnly, b.rules.Secret = readOnly, b.paths("../own/keys")
			c, out := b.start("echo begun; until [ -e stored ]; do sleep 0.01; done; cd ../own; cat keys keys.new config alias skills/* 2>/dev/null")
			if line, _ := out.ReadString('\n'); line != "begun\n" {
				t.Fatalf("%s: %q", name, line)
			}
			b.outside(`(cd ../own; k=$(readlink -f keys); echo hunter2 | tee "$k.new" >"$k.tmp"; mv "$k.tmp" "$k"; echo later >skills/b); touch stored`)
			if got, _ := io.ReadAll(out); string(got) != "setting\nsetting\nskill\nlater\n" {
				t.Errorf("%s, read-only %v: the command read %q", name, readOnly, got)
			}
			_ = c.Wait() // cat has failed
			b.wantRefusal(`cat "$(readlink -f ../own/keys)"`, "hides")
		}
	}
}

func TestASecretLeavesTheFolderAroundItAsWritableAsItWas(t *testing.T) {
	b := newBench(t)
	b.outside("mkdir -p own/tokens; echo hunter2 | tee keys own/keys own/tokens/a; echo orig >own/config")
	b.rules.Secret, b.rules.Protected = b.paths("keys", "own/keys", "own/tokens", "missing/keys"), b.paths("own")
	b.wantOutput("echo 1 >new; cat new own/config", "1\norig\n")
	for text, want := range map[string]string{
		"cat keys": "hides", "cat own/keys": "hides", "cat own/tokens/a": "hides",
		"echo x >own/config": "from being changed", "touch own/new": "from being changed", "mv own other": "",
	} {
		b.wantRefusal(text, want)
	}
}

func TestAProtectedFileCannotBePlanted(t *testing.T) {
	b := newBench(t)
	b.outside("mkdir .git ../elsewhere; echo mine >../elsewhere/settings.json")
	b.rules.Protected = b.paths(".git/hooks", ".claude/settings.json", ".mcp.json")
	b.wantOutput("ls -A", ".git\n")
	for _, text := range []string{
		"echo x >.mcp.json", "ln -s nowhere .mcp.json", "mkdir .claude; echo x >.claude/settings.json",
		"ln -s ../elsewhere .claude", "mkdir .git/hooks; echo x >.git/hooks/pre-commit",
	} {
		b.wantRefusal(text+"; false", "was moved to "+b.rules.Quarantine)
		if got := b.outside("find . ../elsewhere"); got != ".\n./.git\n../elsewhere\n../elsewhere/settings.json\n" {
			t.Errorf("after %s:\n%s", text, got)
		}
	}
	b.wantOutput("mkdir .claude; echo x >.claude/notes.md", "")
}

func TestGitRecordsNothingFalseOfAHiddenFile(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	b := newBench(t)
	b.outside("git init -q; mkdir keys; echo hunter2 | tee .env keys/id; touch -d 2020-01-01 .env keys/id; git add -A; git commit -qm first; echo new >new")
	b.rules.Hidden = b.paths(".env", "keys")
	b.wantRefusal("git add -A", "hides "+b.rules.Hidden[0])
	if _, _, err := b.run("git add -A ':!.env' && git commit -qm second"); err != nil {
		t.Error(err)
	}
	if got := b.outside("git show --format= --name-status; git status --short"); got != "A\tnew\n" {
		t.Errorf("git has recorded:\n%s", got)
	}
	b.rules.ReadOnly = true
	b.wantOutput("git status --short; git diff", "")
}

func TestAReadOnlyCommandChangesNothing(t *testing.T) {
	for _, kind := range []Kind{Namespaces, Landlock} {
		b, server := newBench(t), httptest.NewServer(http.HandlerFunc(pong))
		defer server.Close()
		if kind == Landlock {
			b.withoutNamespaces()
		}
		b.outside(guardedFiles)
		b.rules.ReadOnly, b.rules.Hidden = true, b.paths(".env", "keys")
		b.rules.Ports = []int{server.Listener.Addr().(*net.TCPAddr).Port}
		b.wantOutput(`cat pkg.lock linked.json >"$TMPDIR/f" 2>/dev/null; sort -u "$TMPDIR/f"; echo $GIT_OPTIONAL_LOCKS`, "orig\n0\n")
		b.wantOutput("#"+strings.Repeat("x", 200<<10)+"\necho long", "long\n")
		for text, want := range map[string]string{
			"cat .env": "hides", "grep -r hunter keys": "hides", "touch new": "only reads", "rm pkg.lock": "only reads",
			`"$SELF" try get ` + server.URL: "no network",
		} {
			b.wantRefusal(text, want)
		}
		if kind == Namespaces {
			b.wantRefusal("chmod 777 pkg.lock", "only reads")
		}
		scratch, _, _ := b.run(`printf %s "$TMPDIR"`)
		if b.Close(); !gone(scratch) {
			t.Errorf("%s is left", scratch)
		}
	}
}

func TestWithoutNamespacesWritesAndTheNetworkAreStillConfined(t *testing.T) {
	b := newBench(t)
	b.withoutNamespaces()
	b.rules.Hidden = b.paths("f")
	b.wantOutput("echo 1 >f; cat f; echo $HTTP_PROXY", "1\n\n")
	b.wantRefusal("echo x >../outside", "outside the workspace")
	b.wantRefusal(`"$SELF" try serve ""`, "no network")
}

func TestAFailureThatIsNotTheSandboxsIsNotBlamedOnIt(t *testing.T) {
	if out, refused, err := newBench(t).run("echo 'exit 0' >f; ./f; /bin/sh -c ./f; ls missing"); err == nil || refused != "" {
		t.Errorf("%v: %q, refused %q", err, out, refused)
	}
}

func TestRootCanStillUseOtherUsersFiles(t *testing.T) {
	b := newBench(t)
	if os.Chown(b.work, 1234, 1234) != nil {
		t.Skip("needs root")
	}
	b.wantOutput("echo 1 >f; chown 1234 f; stat -c %u f", "1234\n")
}

// TestAsAnOrdinaryUser runs the package's tests again, since root takes other paths through the kernel.
func TestAsAnOrdinaryUser(t *testing.T) {
	const user = 54321
	dir, err := os.MkdirTemp("", "ordinary-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if os.Geteuid() != 0 || os.Chown(dir, user, user) != nil {
		t.Skip("needs root")
	}
	program := filepath.Join(dir, "test")
	if out, err := exec.Command("install", os.Args[0], program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.Command(program, "-test.timeout=2m", "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
	t.Log(strings.Count(string(out), "--- PASS"), "passed and", strings.Count(string(out), "--- SKIP"), "skipped")
}

func BenchmarkCommand(t *testing.B) {
	b := newBench(t)
	b.outside(guardedFiles + "; for i in $(seq 100); do mkdir p$i; touch p$i/.env; done")
	usual := b.rules
	usual.Hidden, usual.Protected = b.paths(".env", "keys"), b.paths("pkg.lock", ".git/hooks", ".git/config", ".mcp.json", ".claude/settings.json")
	many, looking := usual, usual
	looking.ReadOnly = true
	for i := range 100 {
		many.Hidden = append(slices.Clip(many.Hidden), b.paths("p"+strconv.Itoa(i+1)+"/.env")...)
	}
	t.Run("unconfined", func(t *testing.B) {
		for t.Loop() {
			cmd, _ := process.Shell("true")
			tree, _ := process.Start(cmd)
			_ = tree.Wait()
		}
	})
	for name, rules := range map[string]Rules{"confined": usual, "read-only": looking, "100 hidden files": many} {
		t.Run(name, func(t *testing.B) {
			for t.Loop() {
				cmd, _ := process.Shell("true")
				c, err := b.Start(cmd, rules)
				if err != nil {
					t.Fatal(err)
				}
				_ = c.Wait()
				c.Sweep(true)
			}
		})
	}
}
