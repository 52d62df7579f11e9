//go:build unix

package process

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMergedKeepsBothOrders(t *testing.T) {
	for _, c := range []struct{ dirs, login, want string }{
		{"usr bin", "brew usr bin games", "brew usr bin games"},
		{"venv usr", "brew local usr", "venv brew local usr"},
		{"old usr", "new usr", "old new usr"},
		{"usr nvm", "brew nvm usr", "brew usr nvm"},
		{"", "usr", "usr"},
		{"usr", "a a usr", "a usr"},
	} {
		if got := strings.Join(merged(strings.Fields(c.dirs), strings.Fields(c.login)), " "); got != c.want {
			t.Errorf("%q with %q is %q, want %q", c.dirs, c.login, got, c.want)
		}
	}
}

// homeWith returns the environment of a user with that profile.
func homeWith(t *testing.T, profile string) (home string, env []string) {
	home = t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".profile"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	return home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
}

func TestLoginPathOutlastsANoisyProfile(t *testing.T) {
	home, env := homeWith(t, "printf 'Welcome!'\nsleep 600 &\nread name\nPATH=\"$HOME/my tools:.:$PATH\"\n")
	path, err := LoginPath(t.Context(), "/bin/sh", env)
	if err != nil || !strings.HasPrefix(path, home+"/my tools:") || strings.Contains(path, ":.:") {
		t.Fatalf("the PATH is %q, %v", path, err)
	}

	program := filepath.Join(home, "my tools", "tide")
	if err := errors.Join(os.Mkdir(filepath.Dir(program), 0o700), os.WriteFile(program, nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	if found, err := LookPath("tide", append(env, "PATH="+path)); found != program {
		t.Errorf("found %q, %v", found, err)
	}
	if found, err := LookPath("tide", env); err == nil {
		t.Errorf("found %q, which is not on that PATH", found)
	}
}

func TestLoginPathSaysWhyItFailed(t *testing.T) {
	_, env := homeWith(t, "exit\n")
	if _, err := LoginPath(t.Context(), "/bin/sh", env); err == nil || !strings.Contains(err.Error(), "did not say") {
		t.Errorf("a shell that exits gives %v", err)
	}
	_, env = homeWith(t, "sleep 600\n")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := LoginPath(ended, "/bin/sh", env); err == nil || !strings.Contains(err.Error(), "in time") {
		t.Errorf("a shell that hangs gives %v", err)
	}
}
