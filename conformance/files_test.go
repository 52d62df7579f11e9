//go:build unix

package conformance

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
	"sluice/engine/event"
)

// onDiskAndThroughTheEditor runs a test in edit mode, without the editor's fs capability and with it.
func onDiskAndThroughTheEditor(t *testing.T, test func(*testing.T, *model.Server, *editor.Editor)) {
	for name, fs := range map[string]bool{"disk": false, "editor": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			test(t, m, editor.Start(t, editor.Config{Model: m, Mode: event.ModeEdit, Offers: editor.Offers{FS: fs}}))
		})
	}
}

func writesThroughTheEditor(e *editor.Editor) (paths []string) {
	for _, line := range e.Lines() {
		if line.Get("method").Str == "fs/write_text_file" {
			paths = append(paths, line.Get("params.path").Str)
		}
	}
	return paths
}

func patchCall(lines ...string) model.Step {
	return model.Call("apply_patch", "patch", "*** Begin Patch\n"+strings.Join(lines, "\n")+"\n*** End Patch")
}

func TestEditChangesOnlyWhatItMatched(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		s := e.NewSession()
		for name, c := range map[string]struct{ before, after string }{
			"crlf":       {"a\r\nold\r\n", "a\r\nnew\r\nline\r\n"},
			"mixed":      {"a\nold\r\nz\n", "a\nnew\r\nline\r\nz\n"},
			"mark":       {"\ufeffold\n", "\ufeffnew\nline\n"},
			"latin-1":    {"caf\xe9 old\n", "caf\xe9 new\nline\n"},
			"utf-16":     {"\xff\xfeo\x00l\x00d\x00", "\xff\xfen\x00e\x00w\x00\n\x00l\x00i\x00n\x00e\x00"},
			"no newline": {"old", "new\nline"},
		} {
			e.Write(name, c.before)
			must(t, os.Chmod(e.Path(name), 0o751))
			results := resultsOfCalls(m, s, model.Read(name), model.Edit(name, "old", "new\nline"))
			equal(t, name+", after "+results[1], e.Read(name), c.after)
			info, err := os.Stat(e.Path(name))
			must(t, err)
			equal(t, "the permissions of "+name, info.Mode(), 0o751)
		}
	})
}

func TestADeclaredEncodingReachesTheModelAndTheDiff(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{
		Model: m, Mode: event.ModeEdit, Settings: "encodings: {'*.c': gbk}", Files: map[string]string{"a.c": "\xb6\xa9\xb5\xa5\n"},
	})
	s := e.NewSession()
	results := resultsOfCalls(m, s, model.Read("a.c"), model.Edit("a.c", "订单", "金额"))
	equal(t, "what was read", results[0], "1\t订单\n")
	equal(t, "the file", e.Read("a.c"), "\xbd\xf0\xb6\xee\n")
	equal(t, "the diff", s.View().Cards[1].Diffs[0].New, "金额\n")
}

func TestWriteMakesFoldersAndKeepsEveryCharacter(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		s := e.NewSession()
		resultsOfCalls(m, s, model.Write("new/dir/a.c", `puts("a\n"); 'x'`), model.Edit("new/dir/a.c", "'x'", "‘x’"))
		equal(t, "the file", e.Read("new/dir/a.c"), `puts("a\n"); ‘x’`)
		equal(t, "the first diff creates it", s.View().Cards[0].Diffs[0].Created, true)
	})
}

func TestChangeThatCannotBeMadeLeavesAllAsItWas(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		const content = "one apple\ntwo apples\n"
		e.Write("a", content)
		e.Write("blocker", "a file, not a folder")
		s := e.NewSession()
		for _, c := range []struct {
			call model.Step
			says string
		}{
			{model.Edit("a", "", "x"), "write"},
			{model.Edit("a", "apple", "pear"), "two apples"},
			{model.Edit("a", "two aples", "x"), "two apples"},
			{model.Edit("missing", "a", "b"), "missing"},
			{patchCall("*** Update File: a", "@@", "-one apple", "+none", "*** Update File: blocker", "@@", "-not there", "+x"), "not found"},
			{patchCall("*** Update File: a", "@@", "-one apple", "+none", "*** Add File: blocker/b", "+x"), "blocker"},
		} {
			result := resultOfCall(m, s, c.call)
			contains(t, "the result", result, "Error", c.says)
			equal(t, "the file after "+result, e.Read("a"), content)
		}
		equal(t, "the missing file was made", e.Exists("missing"), false)
	})
}

func TestReadGoesByTheBytes(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		png, err := base64.StdEncoding.DecodeString(onePixelPNG)
		must(t, err)
		e.Write("picture.txt", string(png))
		s := e.NewSession()
		for _, c := range []struct{ name, content, says string }{
			{"logo.png", "<html>404</html>", "<html>404"},
			{"program", "\x7fELF\x00\x00\x00", "binary"},
			{"min.js", strings.Repeat("🍵", 500_000), "clipped"},
			{"long", strings.Repeat("line\n", 5000), "offset"},
		} {
			e.Write(c.name, c.content)
			result := resultOfCall(m, s, model.Read(c.name))
			contains(t, "the result for "+c.name, result, c.says)
			equal(t, "it is within the limit, and of whole characters", len(result) <= 32<<10 && !strings.ContainsRune(result, utf8.RuneError), true)
		}
		contains(t, "the result for a missing file", resultOfCall(m, s, model.Read("missing")), "Error")
		resultOfCall(m, s, model.Read("picture.txt"))
		equal(t, "the images", m.LastRequest().Texts(model.Image), []string{"data:image/png;base64," + onePixelPNG})
	})
}

func TestFileThatChangedSinceItWasReadIsNotOverwritten(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		e.Write("a", "old\n")
		e.Write("untouched", "old\n")
		s := e.NewSession()
		resultsOfCalls(m, s, model.Read("a"), model.Read("untouched"))
		e.Write("a", "old\nthe user's\n")

		for range 2 {
			for _, call := range []model.Step{model.Write("a", "new\n"), model.Edit("a", "gone", "new"), patchCall("*** Delete File: a")} {
				contains(t, "the result", resultOfCall(m, s, call), "Error", "changed")
			}
			equal(t, "the file", e.Read("a"), "old\nthe user's\n")
			e = e.Restart()
			s = e.Resume(s.ID)
		}
		resultsOfCalls(m, s, model.Read("a"), model.Edit("a", "old", "new"), model.Write("untouched", "new\n"))
		equal(t, "the file once it was read again", e.Read("a"), "new\nthe user's\n")
		equal(t, "the file that nobody changed", e.Read("untouched"), "new\n")
	})
}

func TestFileThatChangesDuringTheAskIsNotOverwritten(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		m.Reply(model.Write("a", "the model's\n"))
		m.Reply(model.Text("Done."))
		e.AnswerAsks(editor.Hold)
		s := e.NewSession()
		s.Set("mode", "ask")
		turn, ask := s.Prompt("Write."), e.NextAsk()
		e.Write("a", "the user's\n")
		ask.Answer(editor.Allow)
		turn.Ends("end_turn")

		equal(t, "the file", e.Read("a"), "the user's\n")
		equal(t, "the card", s.View().Cards[0].Status, "failed")
	})
}

func TestEditorsBuffersAndFormatterAreRespected(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeEdit, Offers: editor.Offers{FS: true}, Files: map[string]string{"a": "x=1\n"}})
	e.Type("a", "x=1\nunsaved\n")
	e.OnSave(func(_, content string) string { return strings.ReplaceAll(content, "x=", "x = ") })
	s := e.NewSession()

	resultOfCall(m, s, model.Read("a"))
	results := resultsOfCalls(m, s, model.Edit("a", "x=1", "x=2"), model.Edit("a", "x = 2", "x = 3"))
	contains(t, "the first result", results[0], "format")
	equal(t, "the file", e.Read("a"), "x = 3\nunsaved\n")
	equal(t, "the writes", writesThroughTheEditor(e), []string{e.Path("a"), e.Path("a")})

	e.Type("a", "typed since\n")
	contains(t, "a write over newer typing", resultOfCall(m, s, model.Write("a", "lost\n")), "Error", "changed")
}

func TestAdditionalDirectoriesAreWorkspaceAndOthersAreNot(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		shared, outside := filepath.Join(e.Root, "shared"), filepath.Join(e.Root, "shared too")
		work := func(s *editor.Session, dir string) (asks int) {
			file, before := filepath.Join(dir, "a"), len(e.Asks())
			e.Write(file, "old\n")
			resultsOfCalls(m, s, model.Read(file), model.Edit(file, "old", "new"), model.Write(file+"2", "made\n"))
			equal(t, "the files in "+dir, e.Read(file)+e.Read(file+"2"), "new\nmade\n")
			return len(e.Asks()) - before
		}
		s := e.NewSession(editor.Params{"additionalDirectories": []string{shared}})
		equal(t, "the asks in an additional directory", work(s, shared), 0)
		equal(t, "the asks outside", work(s, outside), 3)
		contains(t, "the system prompt", m.LastRequest().System, shared)
		equal(t, "the asks once it is reopened without the directory", work(e.Resume(s.ID), shared), 3)
	})
}

func TestLinkOutOfTheWorkspaceIsOutside(t *testing.T) {
	onDiskAndThroughTheEditor(t, func(t *testing.T, m *model.Server, e *editor.Editor) {
		outside := filepath.Join(e.Root, "outside")
		e.Write(filepath.Join(outside, "notes"), "private\n")
		e.Write("inside", "old\n")
		for link, target := range map[string]string{"out": outside, "dangling": filepath.Join(outside, "g"), "in": "inside"} {
			must(t, os.Symlink(target, e.Path(link)))
		}
		e.AnswerAsks(editor.Deny)
		s, results := e.NewSession(), []string{}
		for _, call := range []model.Step{
			model.Write("out/f", "x"), model.Write("dangling", "x"), model.Read("out/notes"), model.Edit("in", "old", "new"), model.Call("grep", "pattern", "priv.te"),
		} {
			results = append(results, resultOfCall(m, s, call))
		}

		var asked []string
		for _, ask := range e.Asks() {
			asked = append(asked, ask.Locations[0].Path)
		}
		equal(t, "the paths asked about", asked, []string{outside + "/f", outside + "/g", outside + "/notes"})
		equal(t, "a file was made outside", e.Exists(outside+"/f") || e.Exists(outside+"/g"), false)
		lacks(t, "the results", strings.Join(results, "\n"), "private")
		target, _ := os.Readlink(e.Path("in"))
		equal(t, "the link inside and its file", target+": "+e.Read("inside"), "inside: new\n")
	})
}

// The editor knows such a project only by the link's name.
func TestWorkspaceOpenedThroughALinkKeepsItsBuffers(t *testing.T) {
	t.Parallel()
	m, place := model.New(t, model.Chat), editor.NewPlace(t)
	link := filepath.Join(place.Root, "link")
	must(t, os.Symlink(place.Workspace, link))
	place.Workspace = link
	e := editor.Start(t, editor.Config{Model: m, Place: place, Mode: event.ModeEdit, Offers: editor.Offers{FS: true}, Files: map[string]string{"a": "old\n"}})
	e.Type("a", "old\nunsaved\n")
	s := e.NewSession()
	resultOfCall(m, s, model.Edit("a", "old", "new"))

	equal(t, "the file", e.Read("a"), "new\nunsaved\n")
	equal(t, "the asks", len(e.Asks()), 0)
	equal(t, "the diff's path", s.View().Cards[0].Diffs[0].Path, e.Path("a"))
}

func TestSearchesPassOverIgnoredAndDeniedFiles(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Mode: event.ModeAuto, Asks: editor.Deny, Settings: "permissions: {deny: ['Read(**/app.config)']}", Files: map[string]string{
		".gitignore": "build/\n", "build/out": "password=ignored", "src/app.config": "password=hunter2", "src/main": "password=shown",
	}})
	results := resultsOfCalls(m, e.NewSession(), model.Call("grep", "pattern", "password"), model.Call("glob", "pattern", "*"),
		model.Read("src/app.config"), model.Edit("src/app.config", "password=x", "y"), model.Bash("cat src/app.config"), model.Bash("grep -r password src"))

	contains(t, "grep", results[0], "password=shown")
	contains(t, "glob", results[1], "src/main")
	lacks(t, "grep and glob", results[0]+results[1], "build/out", "app.config")
	equal(t, "a result shows the denied file", slices.ContainsFunc(results, func(r string) bool { return strings.Contains(r, "hunter2") }), false)
}
