//go:build unix

package lsp

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/engine/config"
)

// scripted is a launch of a shell script, in a new folder.
func scripted(t *testing.T, script string) launch {
	return launch{LanguageServer: config.LanguageServer{Args: []string{"-c", script}}, path: "/bin/sh", root: t.TempDir(), env: os.Environ()}
}

// greets answers initialize, which is the request with the id 0.
const greets = `read header; printf 'Content-Length: 36\r\n\r\n{"jsonrpc":"2.0","id":0,"result":{}}'; `

func run(s *server, j *job) error {
	s.submit(j)
	<-j.done
	return j.err
}

func TestAnIdleServerStopsAndStartsAgain(t *testing.T) {
	l := scripted(t, "exec 3> alive; "+greets+"cat > /dev/null")
	alive := filepath.Join(l.root, "alive")
	if err := syscall.Mkfifo(alive, 0o600); err != nil {
		t.Fatal(err)
	}
	s := newServer(l.root, timing{load: time.Minute, idle: time.Millisecond})
	defer s.close()
	for range 2 {
		j := &job{launch: l}
		s.submit(j)
		pipe, err := os.Open(alive) // returns when the program has started
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, pipe) // and this, when it has ended
		pipe.Close()
		<-j.done
		want(t, "the job's error", j.err, nil)
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	for script, says := range map[string]string{
		`echo "error: not installed" >&2; echo "  at main" >&2`: "it ended, saying: error: not installed",
		`printf 'Hello\r\n\r\n'; cat > /dev/null`:               "something other than LSP",
		`read header; printf 'Content-Length: 64\r\n\r\n{"jsonrpc":"2.0","id":0,"error":{"code":1,"message":"no SDK"}}  '; cat > /dev/null`: "no SDK",
	} {
		l := scripted(t, script)
		s := newServer(l.root, usualTiming)
		if err := run(s, &job{launch: l}); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("%s: the error is %v", script, err)
		}
		s.close()
	}
}

func TestClosingDoesNotWaitForAServerThatHasStoppedReading(t *testing.T) {
	l := scripted(t, greets+"head -c 5000 > /dev/null; echo > stuck; exec sleep 1000")
	stuck := filepath.Join(l.root, "stuck")
	if err := syscall.Mkfifo(stuck, 0o600); err != nil {
		t.Fatal(err)
	}
	s, by := newServer(l.root, usualTiming), new(author)
	s.submit(&job{by: by, launch: l, changes: []change{{path: filepath.Join(l.root, "a"), after: new(strings.Repeat("x", 1<<20))}}})
	_, _ = os.ReadFile(stuck)
	s.close()
	if verdicts := s.findings.verdicts(by); len(verdicts) != 1 || !verdicts[0].unchecked {
		t.Errorf("the verdicts are %+v", verdicts)
	}
}
