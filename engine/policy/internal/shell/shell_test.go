package shell

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/engine/internal/wordlist"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		`a 'b c' "d\"e\f" g\ h`:            `a|b c|d"e\f|g h`,
		`a ~ ~/x '~' ~u/x x~ $HOME`:        "a|/home|/home/x|~|?/x|x~|/home",
		`a $x "y$(b)z" <(c)`:               "a|?|y?z|/dev/fd/63",
		`a x{b,c{d,e}} {1..3} {f}`:         "a|xb|xcd|xce|?|{f}",
		`a $'\x41\n' $'\cA'`:               "a|A\n|?",
		"a \"$(cat <<'E'\n$x\nE\n)\"":      "a|$x",
		"a " + strings.Repeat("{b,c}", 40): "a|?",
	} {
		commands := Parse(text, "/work", "/home").Commands
		var got []string
		for _, word := range commands[len(commands)-1].Words {
			got = append(got, strings.ReplaceAll(word.Text, Unknown, "?"))
		}
		if got := strings.Join(got, "|"); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// TestAgreesWithBash runs random scripts whose only programs, a and b, do not
// exist. Each that bash looks for must be one that Parse saw, unless Parse
// owned up to not seeing everything.
func TestAgreesWithBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("install bash 4 or later, on Linux")
	}
	pieces := []string{"a", "a", "a ", " a ", "b", " b ", " ", ";", "\n", "\n", "&&", "|", "'", "'", `"`, `"`, `\`, "\\\n", " \\\n", "#", " #",
		"$(", "(", ")", ")", "`", "{ ", "; }", "<<E\n", "<<'E'\n", "<<-E\n", "\nE\n", "E", "\t", "$", "${x}", "x=", "!", "\r", "<<<"}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	compared := 0
	for tried := 0; tried < 300; {
		picked := []string{"a "}
		for range 2 + random.IntN(14) {
			picked = append(picked, pieces[random.IntN(len(pieces))])
		}
		text := strings.Join(picked, "")
		script := Parse(text, dir, "")
		var seen []string
		for c := range script.All() {
			if len(c.Words) > 0 {
				seen = append(seen, c.Words[0].Text)
			}
		}
		if script.Opaque || strings.Contains(strings.Join(seen, ""), Unknown) || !strings.Contains(text, "b") {
			continue
		}
		tried++
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		cmd := exec.CommandContext(ctx, bash, "--norc", "-c", `command_not_found_handle() { printf %s "$1" >log.$BASHPID; }`+"\n"+text)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
		// Many are not valid scripts. Output also waits for what they leave in the background.
		_, _ = cmd.Output()
		cancel()
		logs, _ := filepath.Glob(filepath.Join(dir, "log.*"))
		for _, log := range logs {
			name, _ := os.ReadFile(log)
			os.Remove(log)
			if compared++; !slices.Contains(seen, string(name)) {
				t.Errorf("%q: bash ran %q, but Parse saw %q", text, name, seen)
			}
		}
	}
	if compared < 200 {
		t.Errorf("only %d commands were compared", compared)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"a && b | c > d", `env -S 'a b' sh -c "c $d"`, "find . -exec a {} +", "a <<E\n$(b)\nE", "export a=b c",
		"cd {a,b} && git -C c grep -e d e", "for a in b; do cp $a c; done", "a=(b) eval `c`", "rg a rg",
		"git -C . stash show -p", "sed -n 1,2p a | uniq -c", "cp -t a --b c d", "uv run pytest", "git branch -a --sort=a", "grep -rA 3 -e a -- b",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		script := Parse(text, dir, dir)
		if script.Unreadable && !script.Opaque {
			t.Error("unreadable, yet not opaque")
		}
		for c := range script.All() {
			c.Files()
			if _, looks := c.Look(); looks && len(c.Runs) > 0 {
				t.Errorf("%q starts another command, yet only looks", joinText(c.Words))
			}
			if family := c.Family(); len(family) > 0 && wordlist.Has("sh bash python python3 node rm npx", joinText(family)) {
				t.Errorf("%q is too wide a family", joinText(family))
			}
			if len(c.Dirs) == 0 || len(c.Dirs) > maxDirs {
				t.Errorf("%q runs in %d folders", joinText(c.Words), len(c.Dirs))
			}
		}
		// Whatever the text, quoting makes one argument of it.
		quoted := Parse("a '"+strings.ReplaceAll(text, "'", `'\''`)+"'", dir, dir)
		if !quoted.Unreadable && (len(quoted.Commands) != 1 || joinText(quoted.Commands[0].Words) != "a "+text) {
			t.Errorf("quoted, it became %+v", quoted.Commands)
		}
	})
}
