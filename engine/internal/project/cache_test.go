package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// age dates everything in the places an hour back, so that none of it counts as being written just now.
func age(t testing.TB, places Places) {
	then := time.Now().Add(-time.Hour)
	if err := filepath.WalkDir(filepath.Dir(places.Home), func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, then, then) }); err != nil {
		t.Fatal(err)
	}
}

func TestProjectsShareWhatWasRead(t *testing.T) {
	places := lay(t, "repo", files{"config/skills/a/SKILL.md": skill("description: x"), "other/x": ""})
	age(t, places)
	first := load(places)
	if again := load(places); again.index != first.index {
		t.Error("the index was made twice")
	}
	places.Cwd = filepath.Join(filepath.Dir(places.Cwd), "other")
	if second := load(places); first.Skills.Find("a") == nil || second.Skills.Find("a") != first.Skills.Find("a") {
		t.Error("the skill was read twice")
	}
	runtime.KeepAlive(first)
}

func TestChangesAreNoticed(t *testing.T) {
	write := func(name, description string) func(string) error {
		return func(skills string) error {
			path := filepath.Join(skills, name, skillFile)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			return os.WriteFile(path, []byte(skill("description: "+description)), 0o644)
		}
	}
	for name, c := range map[string]struct {
		change func(skills string) error
		want   string
	}{
		"an edit of the same size":  {write("a", "<new>"), "new"},
		"a new folder":              {write("b", "<b>"), "old b"},
		"a file in an empty folder": {write("empty", "<e>"), "old e"},
		"a skill in a group":        {write("empty/c", "<c>"), "old c"},
		"a removal":                 {func(skills string) error { return os.Remove(filepath.Join(skills, "a", skillFile)) }, ""},
		"a file of the same size and time": {func(skills string) error {
			return os.Rename(filepath.Join(skills, "a", "next"), filepath.Join(skills, "a", skillFile))
		}, "new"},
	} {
		if runtime.GOOS == "windows" && strings.HasSuffix(name, "time") {
			continue // a file's identity is looked up by its path there
		}
		places := lay(t, "repo", files{
			"config/skills/a/SKILL.md": skill("description: <old>"), "config/skills/a/next": skill("description: <new>"), "config/skills/empty/x": "",
		})
		age(t, places)
		before := load(places)
		if err := c.change(filepath.Join(places.ConfigDir, "skills")); err != nil {
			t.Fatal(err)
		}
		if got := marks(load(places).Skills.String()); got != c.want || marks(before.Skills.String()) != "old" {
			t.Errorf("after %s: got %q, want %q", name, got, c.want)
		}
	}
}

// BenchmarkLoad is what a turn pays. It also reports what twenty sessions, each in a project of its own, hold in all.
func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{5, 1500} {
		b.Run(fmt.Sprint(n, " skills and commands"), func(b *testing.B) {
			tree := files{"repo/AGENTS.md": strings.Repeat("Keep functions short.\n", 200), "config/AGENTS.md": "Be brief."}
			text := "---\ndescription: " + strings.Repeat("Use it. ", 25) + "\n---\n" + strings.Repeat("A step.\n", 1000)
			for i := range n {
				tree[fmt.Sprintf("home/.claude/skills/s%d/SKILL.md", i)], tree[fmt.Sprintf("home/.claude/commands/c%d.md", i)] = text, text
			}
			places := lay(b, "repo", tree)
			age(b, places)
			before, sessions := heap(), []*Project{}
			for range 20 {
				sessions = append(sessions, load(Places{Cwd: b.TempDir(), Home: places.Home, ConfigDir: places.ConfigDir}))
			}
			held := heap() - before
			b.ReportAllocs()
			for b.Loop() {
				if p := load(places); len(p.Commands) != 2*n {
					b.Fatalf("%d commands; %q", len(p.Commands), p.Problems)
				}
			}
			b.ReportMetric(held/(1<<20), "MiB/20sessions")
			runtime.KeepAlive(sessions)
		})
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
