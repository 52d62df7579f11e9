//go:build linux

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/conformance/internal/await"
)

const (
	// heapSlack allows for what the runtime never gives back, such as the records of ended goroutines.
	heapSlack = 2 << 20
	// idleAgentHeap allows for a connection's buffers and queues.
	idleAgentHeap = 256 << 10
)

// A footprint is what this process holds.
type footprint struct {
	goroutines, files, processes []string
	heap                         int64
}

func measureFootprint() footprint {
	stacks := make([]byte, 8<<20)
	f := footprint{goroutines: strings.Split(string(stacks[:runtime.Stack(stacks, true)]), "\n\n")}
	f.heap = liveHeap()

	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			f.files = append(f.files, target)
		}
	}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		status, _ := os.ReadFile(folder + "/status")
		environ, _ := os.ReadFile(folder + "/environ")
		if strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) || strings.Contains(string(environ), stressMark()+"\x00") {
			command, _ := os.ReadFile(folder + "/cmdline")
			f.processes = append(f.processes, fmt.Sprintf("%s %q", folder, command))
		}
	}
	return f
}

// stressMark is a variable by which the agent's commands are known even once they are orphans.
func stressMark() string { return fmt.Sprint("STRESS_TEST=", os.Getpid()) }

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // pools are emptied in two steps
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// awaitReturn fails the test unless the process comes to hold no more goroutines, files and processes than it did.
// While it is connected to the model, the connections that are kept for reuse do not count.
// It polls, since nothing announces the end of a goroutine.
func (f footprint) awaitReturn(t *testing.T, when string, connected bool) {
	t.Helper()
	connection := regexp.MustCompile(`^socket:|net/http\.\(\*(conn|persistConn)\)`)
	var excess []string
	compare := func(what string, before, now []string) {
		if connected {
			before, now = slices.DeleteFunc(slices.Clone(before), connection.MatchString), slices.DeleteFunc(now, connection.MatchString)
		}
		if len(now) > len(before) {
			excess = append(excess, fmt.Sprintf("%d %s, up from %d:\n%.30000s", len(now), what, len(before), strings.Join(now, "\n")))
		}
	}
	for deadline := time.Now().Add(await.Patience / 4); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		now := measureFootprint()
		excess = nil
		compare("goroutines", f.goroutines, now.goroutines)
		compare("open files", f.files, now.files)
		compare("processes", f.processes, now.processes)
		if excess == nil {
			return
		}
	}
	t.Errorf("%s there are %s", when, strings.Join(excess, "\nand "))
}
