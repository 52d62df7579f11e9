//go:build unix

package conformance

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/tools/txtar"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/config"
)

var updateTranscripts = flag.Bool("update", false, "rewrite the agent's side of the transcripts")

const transcriptDir = "testdata/transcripts"

// TestTranscripts plays each transcript; testdata/transcripts/README.md gives their form.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob(transcriptDir + "/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			direct := playTranscript(t, archive, editor.Config{})
			got := direct.normalise(canonicalLines(direct.said))
			if *updateTranscripts {
				writeTranscript(t, file, archive, got)
			} else {
				sameLines(t, got, sectionOf(archive, "agent"))
			}

			raw := playTranscript(t, archive, editor.Config{Engine: true, Binary: true})
			equal(t, "the editor's state through `sluice engine | sluice map`", raw.state(t, raw.mapped(t)), direct.state(t, direct.session.View()))
		})
	}
}

func sectionOf(archive *txtar.Archive, name string) string {
	if i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name }); i >= 0 {
		return string(archive.Files[i].Data)
	}
	return ""
}

func writeTranscript(t *testing.T, file string, archive *txtar.Archive, agent string) {
	archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "agent" })
	archive.Files = append(archive.Files, txtar.File{Name: "agent", Data: []byte(agent)})
	must(t, os.WriteFile(file, txtar.Format(archive), 0o644))
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	gots, wants := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(gots), len(wants)) {
		if gots[i] != wants[i] {
			t.Errorf("the agent's line %d (-update rewrites it):\n got %s\nwant %s", i+1, gots[i], wants[i])
			return
		}
	}
}

// A performance is a transcript that has been played.
type performance struct {
	*editor.Editor
	session *editor.Session
	said    []editor.Line // by the agent, in answer to the script
}

func playTranscript(t *testing.T, archive *txtar.Archive, c editor.Config) *performance {
	script := strings.Split(strings.TrimSuffix(sectionOf(archive, "editor"), "\n"), "\n")
	c.Model, c.Files = model.New(t, model.Chat), map[string]string{}
	c.Asks, c.Settings, c.Env = editor.Hold, sectionOf(archive, "settings"), strings.Fields(sectionOf(archive, "env"))
	c.Uninitialized = gjson.Get(script[0], "method").Str == "initialize"
	c.Offers.FS = gjson.Get(script[0], "params.clientCapabilities.fs.readTextFile").Bool()
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "before/"); ok {
			c.Files[name] = string(file.Data)
		} else if strings.HasPrefix(file.Name, "model") {
			c.Model.Reply(recordedReply(c.Model, string(file.Data))...)
		}
	}
	p := &performance{Editor: editor.Start(t, c)}
	preamble := 0
	if !c.Uninitialized {
		p.opened(p.NewSession().ID, c.Engine)
		preamble = len(p.Lines())
	}
	p.follow(script, c.Engine)
	p.Close()
	p.said = slices.DeleteFunc(p.Lines()[preamble:], func(l editor.Line) bool { return !l.FromAgent })

	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "after/"); ok {
			equal(t, name, p.Read(name), string(file.Data))
		}
	}
	return p
}

func recordedReply(m *model.Server, bytes string) []model.Step {
	if rest, ok := strings.CutPrefix(bytes, "HTTP "); ok {
		first, body, _ := strings.Cut(rest, "\n")
		status, _ := strconv.Atoi(first)
		return []model.Step{model.Response(status, body)}
	}
	if sent, held := strings.CutSuffix(bytes, ": hold\n"); held {
		return []model.Step{model.Raw(sent), m.Gate()}
	}
	return []model.Step{model.Raw(bytes)}
}

// opened waits for the last of the updates that follow a session's opening.
func (p *performance) opened(id string, engine bool) {
	if p.session = p.Session(id); !engine {
		p.session.Wait("the slash commands", func(v editor.View) bool { return v.Commands != nil })
	}
}

// follow sends each line of the script when its moment has come.
func (p *performance) follow(script []string, engine bool) {
	settle := func() {} // waits for the answer to the latest request
	for _, line := range script {
		line = p.expand(line)
		method, id := gjson.Get(line, "method").Str, gjson.Get(line, "id")
		switch text, waits := strings.CutPrefix(line, "# after "); {
		case waits:
			p.WaitLine(text)
		case gjson.Valid(line) && method != "" && !id.Exists():
			p.SendLine(line)
		case gjson.Valid(line) && gjson.Get(line, "result").Exists():
			p.SendLine(strings.Replace(line, `"id":`+id.Raw, `"id":`+p.NextAsk().RequestID, 1))
		default:
			settle()
			line = p.expand(line)
			pending := p.SendLine(line)
			settle = func() {
				if pending == nil {
					p.Stray()
				} else if response := pending.Wait(); response.Get("modes").Exists() {
					p.opened(response.Get("sessionId").Str+gjson.Get(line, "params.sessionId").Str, engine)
				}
			}
		}
	}
	settle()
}

func (p *performance) expand(line string) string {
	if p.session != nil {
		line = strings.ReplaceAll(line, "$SESSION", p.session.ID)
	}
	return strings.ReplaceAll(line, "$WORKSPACE", p.Workspace)
}

// normalise names what differs from one run to the next.
func (p *performance) normalise(text string) string {
	text = strings.NewReplacer(p.Workspace, "$WORKSPACE", p.session.ID, "$SESSION", `"version":"`+config.Version+`"`, `"version":"$VERSION"`).Replace(text)
	text = regexp.MustCompile(`Today is [^.]+\. Shell: \w+`).ReplaceAllLiteralString(text, "Today is $DATE. Shell: $SHELL")
	text = regexp.MustCompile(`notice-\d+-\d+`).ReplaceAllLiteralString(text, "$NOTICE")
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`).ReplaceAllLiteralString(text, "$TIME")
}

// mapped is the view that `sluice map` makes of the engine's lines.
func (p *performance) mapped(t *testing.T) (view editor.View) {
	var events strings.Builder
	for _, line := range p.Lines() {
		if line.FromAgent {
			events.WriteString(line.Text + "\n")
		} else if line.Get("method").Str == "session/load" { // an editor starts the thread over
			events.Reset()
		}
	}
	out := p.Sluice(nil, events.String(), "map")
	equal(t, "what sluice map reports", editor.Outcome{Stderr: out.Stderr, Status: out.Status}, editor.Outcome{})
	for line := range strings.Lines(out.Stdout) {
		must(t, view.Apply(gjson.Get(line, "params.update")))
	}
	return view
}

// state leaves out what responses set, and the order in which parallel calls ended.
func (p *performance) state(t *testing.T, view editor.View) string {
	view.Mode, view.Options, view.Choices, view.Ended = "", nil, nil, nil
	text, err := json.Marshal(view)
	must(t, err)
	return p.normalise(string(text))
}
