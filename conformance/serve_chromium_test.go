package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"sluice/conformance/internal/await"
	"sluice/conformance/internal/model"
)

// A chromium is one tab of a headless browser, driven over its DevTools pipe,
// where each message is JSON and a zero byte. An exception on the page, or a
// breach of its content security policy, fails the test.
type chromium struct {
	t       testing.TB
	in, out *os.File
	replies *bufio.Reader
	serial  int
	tab     string
	loads   int
}

func startChromium(t testing.TB) *chromium {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil || runtime.GOOS == "windows" {
		if os.Getenv("SLUICE_TEST_REAL") == "1" {
			t.Fatal("chromium is not on PATH")
		}
		t.Skip("install Chromium, as chromium on PATH, to test the inspector (not on Windows)")
	}
	home := t.TempDir()
	cmd := exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--no-first-run", "--disable-gpu",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage")
	// These only save processor time: fewer processes, no animations, and none of the browser's own pages.
	cmd.Args = append(cmd.Args, "--in-process-gpu", "--enable-features=NetworkServiceInProcess2", "--disable-site-isolation-trials",
		"--force-prefers-reduced-motion", "--disable-extensions", "--disable-component-extensions-with-background-pages",
		"--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI")
	if os.Geteuid() == 0 { // where its sandbox cannot start
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commands, in, err := os.Pipe()
	must(t, err)
	out, replies, err := os.Pipe()
	must(t, err)
	// Wait lasts until every process that shares this output has ended, and so has left the profile alone.
	var log strings.Builder
	cmd.Env, cmd.ExtraFiles = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, []*os.File{commands, replies}
	cmd.Stderr, cmd.WaitDelay = &log, await.Patience
	must(t, cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		in.Close() // which tells it to quit
		defer out.Close()
		defer time.AfterFunc(await.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); err != nil {
			t.Logf("chromium: %v\n%s", err, &log)
		}
	})

	b := &chromium{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	target := b.call("Target.createTarget", "url", "about:blank").Get("targetId").Str
	b.tab = b.call("Target.attachToTarget", "targetId", target, "flatten", true).Get("sessionId").Str
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain + ".enable")
	}
	b.resize(1360, 860)
	b.call("Emulation.setFocusEmulationEnabled", "enabled", true)
	return b
}

func (b *chromium) call(method string, params ...any) gjson.Result {
	b.t.Helper()
	b.serial++
	members := []any{"id", b.serial, "method", method, "params", json.RawMessage(model.JSON(params...))}
	if b.tab != "" {
		members = append(members, "sessionId", b.tab)
	}
	_, err := b.in.WriteString(model.JSON(members...) + "\x00")
	must(b.t, err)
	for {
		if message := b.read(); int(message.Get("id").Int()) == b.serial {
			if message.Get("error").Exists() {
				b.t.Fatalf("%s: %s", method, message.Get("error"))
			}
			return message.Get("result")
		}
	}
}

func (b *chromium) read() gjson.Result {
	b.t.Helper()
	must(b.t, b.out.SetReadDeadline(time.Now().Add(2*await.Patience)))
	text, err := b.replies.ReadString(0)
	must(b.t, err)
	message := gjson.Parse(text[:len(text)-1])
	switch method := message.Get("method").Str; {
	case method == "Page.loadEventFired":
		b.loads++
	case method == "Runtime.exceptionThrown", message.Get("params.entry.source").Str == "security":
		b.t.Fatalf("on the page: %s", message.Get("params"))
	}
	return message
}

// load makes a call that loads a page, and waits for that.
func (b *chromium) load(method string, params ...any) {
	b.t.Helper()
	before := b.loads
	for b.call(method, params...); b.loads == before; {
		b.read()
	}
}

// open opens the inspector at the address that the server printed, with more in its fragment.
// If the tab has a page from that port, it is not loaded again.
func (b *chromium) open(c *apiClient, more string) {
	b.t.Helper()
	address := c.base + "/#token=" + c.token + more
	if b.eval("location.origin").Str != c.base {
		b.load("Page.navigate", "url", address)
		return
	}
	b.eval("new Promise(opened => { addEventListener('hashchange', () => opened(), {once: true}); location = %q })", address)
}

// leave puts the page back as it starts.
func (b *chromium) leave() {
	b.t.Helper()
	b.resize(1360, 860)
	if b.t.Failed() || b.eval("location.protocol").Str != "http:" {
		b.load("Page.navigate", "url", "about:blank")
		return
	}
	b.eval(`location.hash = 'left'; $('#show-steps').click(); $('#filter').value = ''; $$('details').forEach(d => d.open = false)`)
	b.see("#welcome", "")
	b.eval("$('#sessions').replaceChildren(); document.activeElement.blur()")
}

// eval evaluates JavaScript, in which $ and $$ find elements.
func (b *chromium) eval(format string, args ...any) gjson.Result {
	b.t.Helper()
	code := fmt.Sprintf(format, args...)
	result := b.call("Runtime.evaluate", "awaitPromise", true, "returnByValue", true,
		"expression", "{const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)]; "+code+"}")
	if thrown := result.Get("exceptionDetails"); thrown.Exists() {
		b.t.Fatalf("%s: %s", code, thrown.Get("exception.description"))
	}
	return result.Get("result.value")
}

// see waits until a visible element that matches selector has text in it.
func (b *chromium) see(selector, text string) {
	b.t.Helper()
	b.eval(`new Promise((resolve, reject) => {
		const look = () => $$(%q).some(e => e.checkVisibility() && e.textContent.includes(%q)) ? resolve()
			: Date.now() > deadline ? reject(new Error('the page shows:\n' + document.body.innerText)) : setTimeout(look, 20);
		const deadline = Date.now() + %d;
		look();
	})`, selector, text, await.Patience.Milliseconds())
}

// click waits until an element can be clicked, and clicks it.
func (b *chromium) click(selector string) {
	b.t.Helper()
	b.clickOn(selector, "")
}

// clickOn is click for the first element that has text in it.
func (b *chromium) clickOn(selector, text string) {
	b.t.Helper()
	selector += ":not([aria-disabled=true])"
	b.see(selector, text)
	b.eval("$$(%q).find(e => e.checkVisibility() && e.textContent.includes(%q)).click()", selector, text)
}

// mouse presses the real button over an element, as the nth click of a series.
func (b *chromium) mouse(selector string, nth int) {
	b.t.Helper()
	b.see(selector, "")
	box := b.eval("$(%q).getBoundingClientRect().toJSON()", selector)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", "type", kind, "button", "left", "clickCount", nth, "x", box.Get("x").Num+5, "y", box.Get("y").Num+5)
	}
}

func (b *chromium) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", "width", width, "height", height, "deviceScaleFactor", 1, "mobile", false)
}

// texts joins the texts of the visible elements that match selector.
func (b *chromium) texts(selector string) string {
	b.t.Helper()
	return b.eval("$$(%q).filter(e => e.checkVisibility()).map(e => e.textContent).join('|')", selector).Str
}

// press presses Enter, Tab, Escape, ArrowDown or the key of one character.
func (b *chromium) press(key string) {
	b.t.Helper()
	code, text := map[string]int{"Enter": 13, "Tab": 9, "Escape": 27, "ArrowDown": 40}[key], key
	if key == "ArrowDown" {
		text = ""
	} else if code != 0 {
		text = string(rune(code))
	}
	b.call("Input.dispatchKeyEvent", "type", "keyDown", "key", key, "text", text, "windowsVirtualKeyCode", code)
	b.call("Input.dispatchKeyEvent", "type", "keyUp", "key", key, "windowsVirtualKeyCode", code)
}

// say writes in the page's box, once the server has taken the last words, and sends.
func (b *chromium) say(text string) {
	b.t.Helper()
	b.see("#text:placeholder-shown", "")
	b.eval("$('#text').focus()")
	b.submit(text)
}

// submit types into whatever has the focus, and presses Enter.
func (b *chromium) submit(text string) {
	b.t.Helper()
	b.call("Input.insertText", "text", text)
	b.press("Enter")
}
