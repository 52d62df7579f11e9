package conformance

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"sluice/conformance/internal/editor"
	"sluice/conformance/internal/model"
)

func TestANewerClientGetsVersionOne(t *testing.T) {
	t.Parallel()
	e := editor.Start(t, editor.Config{Uninitialized: true})
	result := e.Call("initialize", editor.Params{"protocolVersion": 2, "info": editor.Params{"name": "new", "version": "1"}, "capabilities": editor.Params{}})
	equal(t, "the version and steering", result.Get("[protocolVersion,_meta.steering.supported]").Raw, "[1,true]")
}

func TestOptionsAndModesKeepInStep(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.AllowRewrites()
	m.Always(model.Text("Fine."))
	e := editor.Start(t, editor.Config{Settings: fmt.Sprintf("providers:\n  box: {base_url: %q, models: [fake, other]}\n", m.URL)})
	s := e.NewSession()
	equal(t, "the options", s.View().Options, map[string]string{"mode": "ask", "model": "box/fake", "effort": "default"})
	shows := func(mode string) {
		t.Helper()
		s.Wait("the mode "+mode, func(v editor.View) bool { return v.Mode == mode && v.Options["mode"] == mode })
	}
	s.Send("session/set_mode", editor.Params{"modeId": "edit"}).Result()
	shows("edit")
	s.Set("mode", "plan")
	shows("plan")
	s.Set("model", "box/other")
	s.Set("effort", "high")
	for option, value := range map[string]any{"mode": "wild", "model": "box/none", "effort": true, "colour": "red"} {
		equal(t, "the code for a wrong "+option, s.Send("session/set_config_option", editor.Params{"configId": option, "value": value}).Error().Code, -32602)
	}
	equal(t, "the code for a wrong mode id", s.Send("session/set_mode", editor.Params{"modeId": "wild"}).Error().Code, -32602)

	s.Run("Hello.")
	equal(t, "the request", m.Request(0).Get("[model,reasoning_effort]").Raw, `["other","high"]`)
	contains(t, "the request", m.Request(0).String(), "Plan mode is on")
	s.Run("/undo")
	equal(t, "the options after an undo and a restart", e.Restart().Resume(s.ID).View().Options, map[string]string{"mode": "plan", "model": "box/other", "effort": "high"})
}

func TestCancelRequestSparesTheOtherPrompts(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(gate, model.Text("One."))
	m.ReplyTo("Third.", model.Text("Three."))
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	first, second, third := s.Prompt("First."), s.Prompt("Second."), s.Prompt("Third.")
	for _, id := range []string{second.ID, `"unknown"`} {
		e.SendLine(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":` + id + `}}`)
	}
	s.Set("mode", "edit") // its answer shows that the cancels have been read
	gate.Open()
	first.Ends("end_turn")
	second.Ends("cancelled")
	third.Ends("end_turn")
}

func TestAPromptIsWithdrawnHoweverItsIDIsEscaped(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	gate := m.Gate()
	m.Reply(gate)
	e := editor.Start(t, editor.Config{Model: m})
	s := e.NewSession()
	turn := e.SendLine(`{"jsonrpc":"2.0","id":"é/1","method":"session/prompt","params":{"sessionId":"` + s.ID + `","prompt":[{"type":"text","text":"Go."}]}}`)
	gate.Reached()
	e.SendLine(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":"\u00e9\/1"}}`)
	turn.Ends("cancelled")
}

func TestAuthenticateAndLogout(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	m.Always(model.Text("Fine."))
	e := editor.Start(t, editor.Config{})
	method := editor.Params{"methodId": e.Initialized.Get("authMethods.0.id").Str}
	equal(t, "a session without a provider", e.Send("session/new", e.OpenParams("")).Error().Code, -32000)
	equal(t, "authenticate without one", e.Send("authenticate", method).Error().Code, -32000)
	equal(t, "an unknown method", e.Send("authenticate", editor.Params{"methodId": "magic"}).Error().Code, -32602)

	login := e.Sluice(nil, "sk-stored-key\n", "login", "--provider", "box", "--base-url", m.URL, "--model", model.Name, "--key-stdin", "--no-check")
	equal(t, "the login's status, after "+login.Stderr, login.Status, 0)
	e.Call("authenticate", method)
	s := e.NewSession()
	s.Run("One.")
	e.Call("logout", editor.Params{})
	s.Run("Two.")
	equal(t, "the keys sent", []string{m.Request(0).Header.Get("Authorization"), m.Request(1).Header.Get("Authorization")}, []string{"Bearer sk-stored-key", ""})
}

func TestANoticeIsNeverTheAgentsWords(t *testing.T) {
	for _, offered := range []bool{true, false} {
		t.Run(fmt.Sprint("offered ", offered), func(t *testing.T) {
			t.Parallel()
			m := model.New(t, model.Chat)
			m.Reply(model.Error(http.StatusServiceUnavailable, "busy"))
			m.Reply(model.Text("Fine."))
			e := editor.Start(t, editor.Config{Model: m, Settings: editor.QuickRetries, Offers: editor.Offers{Notices: offered}})
			s := e.NewSession()
			view := s.Run("Hello.")
			equal(t, "the words", view.Texts(editor.Agent), []string{"Fine."})
			equal(t, "a notice, and a card", []bool{len(view.Notices) == 1, view.Card("Retrying").Shows("busy")}, []bool{offered, !offered})
			equal(t, "replayed notices", len(e.Restart().Load(s.ID).View().Notices), 0)
		})
	}
}

func TestTheEditorsSystemPromptIsAppended(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	agents(m, map[string][]model.Step{"root": {delegate("child")}, "child": {model.Text("Fine.")}})
	e := editor.Start(t, editor.Config{Model: m})
	params := func(mode string) editor.Params {
		return editor.Params{"systemPrompt": editor.Params{"mode": mode, "content": []editor.Params{editor.Text("Speak Welsh.")}}}
	}
	equal(t, "the code for an override", e.Send("session/new", e.OpenParams("", params("override"))).Error().Code, -32602)
	e.NewSession(params("append")).Run("root")
	for _, request := range m.Requests() {
		contains(t, "the system prompt", request.System, "You are sluice", "Speak Welsh.")
	}
}

// tinyPicture returns a PNG, and a prompt's block that holds it under a wrong type.
func tinyPicture(t *testing.T) (string, editor.Params) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	return picture.String(), editor.Params{"type": "image", "mimeType": "image/jpeg", "data": base64.StdEncoding.EncodeToString(picture.Bytes())}
}

func TestAttachmentsReachTheModel(t *testing.T) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		picture, block := tinyPicture(t)
		m.Reply(model.Read("shot.png"), model.Read("logo.png"))
		m.Reply(model.Text("Seen."))
		e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"shot.png": picture, "logo.png": "<html>404 Not Found</html>"}})
		s := e.NewSession()
		s.Run("Look.", block,
			editor.Params{"type": "image", "mimeType": "image/bmp", "data": "Qk0=", "uri": "file:///p/old.bmp"},
			editor.Params{"type": "image", "mimeType": "image/svg+xml", "data": "PHN2Zy8+"},
			editor.Params{"type": "audio", "mimeType": "audio/wav", "data": ""},
			editor.Params{"type": "resource", "resource": editor.Params{"uri": "file:///p/caf%C3%A9%20a.go#L3:9", "text": "func unsaved() {}"}},
			editor.Params{"type": "resource", "resource": editor.Params{"uri": "file:///p/b.zip", "blob": "UEsDBA=="}},
			editor.Params{"type": "resource_link", "uri": "file:///p/c%23.cs#L7", "name": "c#.cs"})

		contains(t, "the prompt", strings.Join(m.Request(0).Texts(model.User), ""), "/p/café a.go, lines 3-9", "func unsaved() {}", "/p/b.zip", "/p/c#.cs, line 7",
			"(image/bmp) was left out: not a PNG", "/p/old.bmp", "<svg/>", "(audio/wav) was left out")
		images := m.Request(1).Texts(model.Image)
		equal(t, "images", len(images), 2)
		for _, sent := range images {
			contains(t, "an image", sent, block["data"].(string))
		}
		lacks(t, "the request", string(m.Request(1).Body), "image/jpeg")
		contains(t, "the page under an image's name", m.Request(1).Texts(model.ToolResult)[1], "404 Not Found")
		contains(t, "the replayed prompt", e.Restart().Load(s.ID).View().Texts(editor.User)[0], "Look.", "[image]", "[resource_link]")
	})
}

func refusingImagesWedgesNothing(t *testing.T, refusal model.Step) {
	model.EachDialect(t, func(t *testing.T, m *model.Server) {
		picture, block := tinyPicture(t)
		m.AllowRewrites()
		m.Fallback(func(r model.Request) []model.Step {
			switch {
			case len(r.Of(model.Image)) > 0:
				return []model.Step{refusal}
			case r.Last().Text == "Read it.":
				return []model.Step{model.Read("shot.png")}
			}
			return []model.Step{model.Text("I see none.")}
		})
		e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"shot.png": picture}})
		s := e.NewSession()
		equal(t, "whether the user is told", s.Run("Look.", block).Card("Retrying").Shows("without the images"), true)
		s.Run("Read it.")
		view := e.Restart().Resume(s.ID).Run("Go on.")
		equal(t, "the answer, the window and the requests", []any{view.Answer(), view.Usage.Size, len(m.Requests())}, []any{"I see none.", model.Window, 6})
		equal(t, "notes in the images' place", strings.Count(string(m.LastRequest().Body), "An image was left out"), 2)
	})
}

func TestARefusedImageDoesNotWedgeTheSession(t *testing.T) {
	refusingImagesWedgesNothing(t, model.Error(http.StatusBadRequest, "This model does not support image input."))
}

func TestAnImageTooLargeDoesNotWedgeTheSession(t *testing.T) {
	refusingImagesWedgesNothing(t, model.Response(http.StatusRequestEntityTooLarge, "<html>413 Request Entity Too Large</html>"))
}

func TestCardsReadWell(t *testing.T) {
	t.Parallel()
	m := model.New(t, model.Chat)
	e := editor.Start(t, editor.Config{Model: m, Files: map[string]string{"src/a.md": "one\n```\nthree\n"}})
	m.Reply(model.Call("read", "file_path", e.Path("src/a.md"), "offset", 2), model.Edit("src/a.md", "three", "3"), model.Bash("echo '# out'"))
	m.Reply(model.Text("Done."))
	cards := e.NewSession().Run("Go.").Cards
	equal(t, "the kinds", []string{cards[0].Kind, cards[1].Kind, cards[2].Kind}, []string{"read", "edit", "execute"})
	contains(t, "the read", cards[0].Title+cards[0].Text, "`src/a.md`", "````")
	equal(t, "the titles", []string{cards[1].Title, cards[2].Title}, []string{"Edit src/a.md", "echo '# out'"})
	equal(t, "the locations", append(cards[0].Locations, cards[1].Locations...), []editor.Location{{Path: e.Path("src/a.md"), Line: 2}, {Path: e.Path("src/a.md"), Line: 3}})
	contains(t, "the output", cards[2].Text, "```\n# out\n```")
}
