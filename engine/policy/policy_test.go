package policy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/engine/config"
	"sluice/engine/event"
	"sluice/tools"
	"sluice/tools/sandbox"
)

// A world is a workspace with some folders around it.
type world struct {
	root string
	*strings.Replacer
}

func newWorld(t testing.TB) world {
	if runtime.GOOS == "windows" {
		t.Skip("the cases use links and Unix paths")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name := range strings.FieldsSeq(`work/.env work/src/a.go work/conf/app.config work/docs/guide.md work/.git/config
		work/new/go.lock work/planted/HEAD work/githooks/x work-sibling/s.txt extra/e.txt saved/output.txt out/o.txt out/p.txt home/keys.yaml`) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o644))
	}
	for link, target := range map[string]string{
		"work/docs/out": "../../out", "work/env-link": ".env", "work/keys-link": "../home/keys.yaml",
		"work/dangling": "../out/new", "work/.git/hooks": "../githooks", "extra-link": "extra",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return world{root, strings.NewReplacer("$ROOT", root, "$WORK", root+"/work", "$OUT", root+"/out", "$EXTRA", root+"/extra",
		"$SAVED", root+"/saved", "$HOME/", root+"/home/", "⏎", "\n", "␍", "\r")}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// policy reads a line such as "edit allow=Bash(ls *) deny=Read(.env)". The mode may end in the kind of sandbox, as in "plan-landlock".
func (w world) policy(line string) Policy {
	mode, _, _ := strings.Cut(line, " ")
	mode, box, _ := strings.Cut(mode, "-")
	noSandbox := box == "without-sandbox"
	p := Policy{
		Mode: event.Mode(mode), Cwd: w.root + "/work", Home: w.root + "/home",
		Roots: []string{w.root + "/work", w.root + "/extra-link"}, Readable: []string{w.root + "/saved"},
		Protected: []string{w.root + "/work/.sluice"}, Secret: []string{w.root + "/home/keys.yaml"},
	}
	if kind, ok := map[string]sandbox.Kind{"landlock": sandbox.Landlock, "namespaces": sandbox.Namespaces}[box]; ok {
		p.SandboxKind = func() sandbox.Kind { return kind }
	}
	if p.Mode == event.ModeAuto {
		p.Sandbox = func() error { return map[bool]error{true: errors.New("the kernel is too old")}[noSandbox] }
	} else {
		p.Sandbox = func() error { panic("the sandbox was probed outside auto") }
	}
	lists := map[string]*[]config.Rule{"allow": &p.Rules.Allow, "ask": &p.Rules.Ask, "deny": &p.Rules.Deny}
	for _, m := range regexp.MustCompile(`(allow|ask|deny)=([^ (]+(?:\(.*?\))?)`).FindAllStringSubmatch(w.Replace(line), -1) {
		r := parseRule(m[2])
		r.Base = w.root
		*lists[m[1]] = append(*lists[m[1]], r)
	}
	return p
}

func parseRule(text string) config.Rule {
	tool, pattern, _ := strings.Cut(text, "(")
	return config.Rule{Tool: tool, Pattern: strings.TrimSuffix(pattern, ")")}
}

// call makes the call that a tool would prepare.
func (w world) call(tool, arg string) tools.Call {
	file := func(kind tools.NeedKind, path string) tools.Need {
		if !filepath.IsAbs(path) {
			path = w.root + "/work/" + path
		}
		target, _ := tools.Resolve(path)
		return tools.Need{Kind: kind, Named: path, Target: target}
	}
	call := tools.Call{Name: tool}
	switch tool {
	case "read", "grep", "glob":
		call.Needs = []tools.Need{file(tools.Read, arg)}
	case "write", "edit":
		call.Needs = []tools.Need{file(tools.Write, arg)}
	case "apply_patch":
		for path := range strings.FieldsSeq(arg) {
			call.Needs = append(call.Needs, file(tools.Write, path))
		}
	case "bash", "unconfined":
		call = tools.Call{Name: "bash", Needs: []tools.Need{{Kind: tools.Execute, Target: arg, Unconfined: tool == "unconfined"}}}
	case "bash-in": // the folder, then the command
		dir, command, _ := strings.Cut(arg, " ")
		dir = filepath.Clean(file(tools.Read, dir).Named)
		call = tools.Call{Name: "bash", Needs: []tools.Need{{Kind: tools.Execute, Target: command, Dir: dir}}}
	case "fetch":
		call.Needs = []tools.Need{{Kind: tools.Fetch, Target: arg}}
	default:
		name, arguments, _ := strings.Cut(arg, " ")
		if call = (tools.Call{Name: name, Arguments: []byte(arguments)}); strings.HasPrefix(name, "mcp__") {
			call.Needs = []tools.Need{{Kind: tools.External, Target: name}}
		}
	}
	return call
}

func gist(v tools.Verdict) string {
	name := []string{"abstain", "unsure", "allow", "ask", "deny"}[v.Ruling]
	switch {
	case v.Sandboxed && v.ReadOnly:
		name += "+ro"
	case v.Sandboxed:
		name += "+box"
	}
	return name
}

// with returns p once the user has answered "always".
func with(p Policy, always []string) Policy {
	p.Rules.Allow = slices.Clone(p.Rules.Allow)
	for _, text := range always {
		p.Rules.Allow = append(p.Rules.Allow, parseRule(text))
	}
	return p
}

// checkPromises checks that what a verdict offers settles the call, and a denial's advice is marked.
func checkPromises(t *testing.T, p Policy, call tools.Call, v tools.Verdict) {
	t.Helper()
	if v.Ruling == tools.Deny && (len(v.Advice) != 1 || !strings.HasSuffix(v.Detail, v.Advice[0])) {
		t.Errorf("the denial %q has the advice %q", v.Detail, v.Advice)
	}
	for _, offer := range [][]string{v.Always, v.Family} {
		if next := with(p, offer).Judge(call); len(offer) > 0 && (v.Ruling != tools.Unsure || next.Ruling != tools.Allow) {
			t.Errorf("%+v is %s and offers %q, with which it is %s", call.Needs, gist(v), offer, gist(next))
		}
	}
}

// TestCases plays the files in testdata. A line "in MODE RULES" sets the policy.
// Any other is "VERDICT TOOL ARGUMENT", then optionally "## TEXT" that the
// verdict must hold. "+box" means sandboxed, and "+ro" read-only too; ⏎ and ␍ are line ends.
func TestCases(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("install git")
	}
	for _, args := range [][]string{{"init", "-q", "--template="}, {"add", "src", "conf"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = w.root+"/work", []string{"HOME=" + w.root}
		must(t, git.Run())
	}
	for _, file := range []string{"modes.txt", "paths.txt", "commands.txt", "looking.txt", "reach.txt"} {
		data, err := os.ReadFile(filepath.Join("testdata", file))
		must(t, err)
		var p Policy
		for i, line := range strings.Split(string(data), "\n") {
			want, rest, _ := strings.Cut(line, " ")
			if want == "in" {
				p = w.policy(rest)
			}
			if want == "" || want == "#" || want == "in" {
				continue
			}
			rest, says, _ := strings.Cut(w.Replace(strings.TrimSpace(rest)), " ## ")
			tool, arg, _ := strings.Cut(rest, " ")
			call := w.call(tool, arg)
			v := p.Judge(call)
			if gist(v) != want || !strings.Contains(v.Detail+v.Reason, says) {
				t.Errorf("%s:%d: %s\ngot %s: %+v", file, i+1, line, gist(v), v)
			}
			checkPromises(t, p, call, v)
		}
	}
}

func TestAlwaysIsNarrow(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ tool, arg, always, other string }{
		{"bash", "touch one", "Bash(touch one)", "touch one two"},
		{"bash", "rm *.o", `Bash(rm \*.o)`, "rm -rf src x.o"},
		{"bash", "npm run test:*", `Bash(npm run test:\*)`, "npm run test x"},
		{"bash", "*", `Bash(\*)`, "make"},
		{"bash", "cd x && rm -r .", "Bash(cd x && rm -r .)", "rm -r ."},
		{"bash", " ", "", "make"},
		{"write", "src/*", `Edit(/$WORK/src/\*)`, "src/a.go"},
		{"write", "docs/out/f", "Edit(/$OUT/f)", "docs/out/g"},
		{"write", ".git/config", "", ".git/config"},
		{"read", "../out/o.txt", "Read(/$OUT/o.txt)", "../out/p.txt"},
		{"apply_patch", "a b a", "Edit(/$WORK/a) Edit(/$WORK/b)", "a c"},
		{"fetch", "https://Go.dev/a", "WebFetch(domain:go.dev)", "https://pkg.go.dev/a"},
		{"call", "mcp__db__query", "mcp__db__query", "mcp__db__query2"},
	} {
		p := w.policy("ask")
		always := p.Judge(w.call(c.tool, c.arg)).Always
		if got := strings.Join(always, " "); got != w.Replace(c.always) {
			t.Errorf("%s %s offers %q, want %q", c.tool, c.arg, got, c.always)
		}
		if with(p, always).Judge(w.call(c.tool, c.other)).Ruling == tools.Allow {
			t.Errorf("%q also allows %q", always, c.other)
		}
	}
}

func TestFamilies(t *testing.T) {
	w := newWorld(t)
	p := w.policy("ask-landlock allow=Bash(make:*)")
	for command, want := range map[string]string{
		"go test ./a -run X": "go test", "cd src && go 'vet' . 2>&1 | tail -5": "go vet", "CI=1 npm run lint -- x": "CI=1 npm run lint",
		"git add a && make && git commit -m x && git status": "git add, git commit", "python3 -m pytest -x": "python3 -m pytest",
		".venv/bin/pytest a": ".venv/bin/pytest", "uv run ruff check .": "uv run ruff check", "./gradlew test": "./gradlew test",
		"rm a": "", "sh test": "", "python3 a.py": "", "python3 -m http.server": "", "npx cowsay": "", "go run .": "", "sudo go test": "",
		"git reset --hard": "", "git -c a=b add x": "", "npm run": "", "go test && rm a": "", "go test > out": "", "go test $x": "",
		"go test; go vet; go build; go fmt": "", "for x in a; do go test; done": "", "*/pytest": "",
	} {
		call := w.call("bash", command)
		v := p.Judge(call)
		if got := strings.NewReplacer("Bash(", "", ":*)", "").Replace(strings.Join(v.Family, ", ")); got != want {
			t.Errorf("%s: offers %q, want %q", command, got, want)
		}
		checkPromises(t, p, call, v)
	}
}

func TestAlwaysStartsFromTheProject(t *testing.T) {
	w := newWorld(t)
	p, call := w.policy("ask"), w.call("write", "src/a.go")
	p.Project = w.root
	v := p.Judge(call)
	if !slices.Equal(v.Always, []string{"Edit(/work/src/a.go)"}) {
		t.Fatalf("offers %q", v.Always)
	}
	if next := w.policy("ask allow=" + v.Always[0]).Judge(call); next.Ruling != tools.Allow {
		t.Errorf("with that it is %s", gist(next))
	}
}

func TestFilterAgreesWithJudge(t *testing.T) {
	w := newWorld(t)
	p := w.policy("ask allow=Read deny=Read(./.env) ask=Read(**/app.config) deny=Read(/$OUT/p.txt) deny=Edit(*.go)")
	mayRead := p.Filter()
	var group sync.WaitGroup
	for name, want := range map[string]bool{
		"src/a.go": true, "docs/out/o.txt": true, ".env": false, "env-link": false,
		"conf/app.config": false, "docs/out/p.txt": false, "keys-link": false,
	} {
		group.Go(func() {
			judged := p.Judge(w.call("read", name)).Ruling == tools.Allow
			if got := mayRead(filepath.Join(p.Cwd, name)); got != want || judged != want {
				t.Errorf("%s: the filter says %v and Judge %v, want %v", name, got, judged, want)
			}
		})
	}
	group.Wait()
	if !w.policy("ask ask=Read deny=Grep").Filter()(p.Cwd + "/src/a.go") {
		t.Error("a rule for a whole tool empties a search that the user approved")
	}
}

func TestHugeCommandsAreNotAllowed(t *testing.T) {
	w := newWorld(t)
	for name, command := range map[string]string{
		"subshells":     strings.Repeat("( ", 100_000) + "ls" + strings.Repeat(" )", 100_000),
		"substitutions": strings.Repeat("echo $(", 2000) + "ls" + strings.Repeat(")", 2000),
		"chain":         strings.Repeat("ls && ", 20_000) + "ls",
		"wrappers":      strings.Repeat("env ", 20_000) + "ls",
		"evals":         strings.Repeat("eval ", 20_000) + "ls",
		"size":          "ls " + strings.Repeat("a", 2<<20),
	} {
		call := w.call("bash", command)
		if v := w.policy("ask allow=Bash(ls:*) allow=Bash(echo:*) allow=Bash(env:*) allow=Bash(eval:*)").Judge(call); v.Ruling != tools.Unsure {
			t.Errorf("%s: %s under allow rules", name, gist(v))
		}
		if v := w.policy("full deny=Bash(rm:*)").Judge(call); v.Ruling != tools.Ask {
			t.Errorf("%s: %s under a deny rule", name, gist(v))
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{"ls *", "a && b > c", `sudo sh -c "x \*"`, "cat <<E\n$(a)\nE", "[a]/{b,c}", "git -C x grep -e y z"} {
		f.Add(seed)
	}
	w := newWorld(f)
	asking, denying := w.policy("ask-landlock allow=Bash(ls:*)"), w.policy("full deny=Bash(rm:*)")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/") && strings.ContainsAny(text, "*?[") {
			text = strings.ReplaceAll(text, "/", "") // keep wildcards within the test's own folder
		}
		for _, call := range []tools.Call{w.call("bash", text), w.call("write", "x"+text), w.call("fetch", "https://"+text)} {
			v := asking.Judge(call)
			if v.Ruling == tools.Abstain {
				t.Errorf("no ruling on %+v", call)
			}
			checkPromises(t, asking, call, v)
		}
		if v := w.policy("plan-landlock allow=Bash").Judge(w.call("bash", text)); v.Ruling != tools.Deny && !v.ReadOnly {
			t.Errorf("plan mode does not confine %q: %s", text, gist(v))
		}
		if v := denying.Judge(w.call("bash", "rm x\n"+text)); v.Ruling < tools.Ask {
			t.Errorf("%q hides the line before it: %s", text, gist(v))
		}
	})
}

func BenchmarkJudgeCommand(b *testing.B) {
	w := newWorld(b)
	p := w.policy("ask allow=Bash(go test:*) allow=Bash(tail:*) deny=Bash(rm:*) deny=Read(./.env)")
	call := w.call("bash", "go test ./... 2>&1 | tail -n 20")
	for b.Loop() {
		p.Judge(call)
	}
}

func BenchmarkFilter(b *testing.B) {
	w := newWorld(b)
	mayRead := w.policy("ask deny=Read(./.env) deny=Read(*.pem) ask=Read(**/secrets/**)").Filter()
	for i := 0; b.Loop(); i++ {
		mayRead(fmt.Sprintf("%s/work/src/pkg%d/file.go", w.root, i%100))
	}
}
