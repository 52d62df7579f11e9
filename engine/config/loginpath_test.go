//go:build unix

package config

import (
	"strings"
	"testing"
)

func TestChildrenGetTheLoginShellsPath(t *testing.T) {
	for _, c := range []struct {
		term, settings string
		asked          bool
	}{{"", "", true}, {"dumb", "", true}, {"xterm", "", false}, {"", "login_path: false", false}} {
		w := newWorld(t, "SHELL=/bin/sh", "PATH=/usr/bin:/bin", "TERM="+c.term, "OPENAI_API_KEY=sk-secret-key")
		w.write("home/.profile", `echo "ran $OPENAI_API_KEY" >> "$HOME/log"; export PATH="/toolbox:$PATH" OTHER=1`)
		w.write("home/log", "")
		w.write(userFile, c.settings)
		settings := w.load()
		equal(t, "the log before any child", w.read("home/log"), "")

		env := environ(settings.ChildEnv())
		w.load().ChildEnv()
		equal(t, "the profile's folder is first", strings.HasPrefix(env.get("PATH"), "/toolbox:"), c.asked)
		equal(t, "another variable of the profile's", env.get("OTHER"), "")
		equal(t, "the shell ran once, without the key", w.read("home/log") == "ran \n", c.asked)
	}
}
