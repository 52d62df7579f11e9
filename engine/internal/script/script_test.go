package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/engine/event"
	"sluice/tools"
)

const dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="

var small = limits{computing: 10 * time.Minute, memory: 16 << 20, output: 1 << 20, arguments: 1 << 20, calls: 50, images: 2}

// play runs a script whose calls go one by one to fake tools. It returns the calls that ran.
func play(ctx context.Context, code string, within limits) (out tools.Output, ran []string, err error) {
	scheduler := tools.NewScheduler()
	runtime := tools.Runtime{
		Tools:    []event.ToolSpec{{Name: "echo", Description: "Echo."}, {Name: "mcp__a__get-row"}, {Name: "fail"}},
		Progress: func(string) {},
		Call: func(ctx context.Context, name, arguments string, done func(tools.Output)) {
			scheduler.Go(ctx, false, func() {
				if ctx.Err() == nil {
					ran = append(ran, name)
				}
				switch name {
				case "fail":
					done(tools.Output{Text: "It broke.", Failed: true, Exit: &event.Exit{Code: 3}})
				case "picture":
					done(tools.Output{Text: "A dot.", Images: []event.Part{{MIME: "image/png", Data: dot}}})
				case "sleep":
					time.Sleep(time.Hour)
					done(tools.Output{})
				default:
					done(tools.Output{Text: arguments})
				}
			})
		},
	}
	out, err = run(ctx, runtime, code, within)
	scheduler.Wait()
	return out, ran, err
}

func TestScripts(t *testing.T) {
	for _, c := range []struct{ code, output, err, ran string }{
		{code: `text("a", 1, {b: [2n]}); console.log(new Map([[1, 2]]), undefined, null); return new Set(["é🙂"])`, output: "a 1 {\"b\":[\"2\"]}\n[[1,2]] undefined null\n[\"é🙂\"]\n"},
		{code: "return await tools.echo({a: '\\0'}) // a comment\r\n", output: `{"a":"\u0000"}` + "\n", ran: "echo"},
		{code: `return (await tools.mcp__a__get_row()).content[0].text`, output: "{}\n", ran: "mcp__a__get-row"},
		{code: `await tools.Unheard()`, ran: "Unheard"},
		{code: `try { await tools.fail() } catch (e) { text(e instanceof Error, e.message, e.exit_code) }`, output: "true It broke. 3\n", ran: "fail"},
		{code: `text(1); try { exit() } finally { text(2) }`, output: "1\n"},
		{code: `text(tools.echo())`, output: "[a promise that was not awaited]\n" + awaitAdvice},
		{code: "async function main() { text(await tools.echo()) }\nmain().catch(console.error);", output: "{}\n", ran: "echo"},
		{code: `await tools.echo(); (async () => { await tools.echo(); return 7 })()`, output: "7\n", ran: "echo echo"},
		{code: `await (tools.echo())`, ran: "echo"},
		{code: `[1].forEach(async () => await tools.echo())`, output: awaitAdvice},
		{code: `const text = 1, tools = 2, ALL_TOOLS = 3; console.table([text, tools, ALL_TOOLS, /a/g])`, output: `[1,2,3,"/a/g"]` + "\n"},
		{code: unfenced("\n```js\ntext('```')\nnull.x\n```\n"), output: "```\n", err: "at line 4: null.x"},
		{code: unfenced("return '```'\n// ```"), output: "```\n"},
		{code: `const text = 1; return [Object.keys(tools), ALL_TOOLS[0]]`, output: `[["echo","mcp__a__get_row","fail"],{"name":"echo","description":"Echo."}]` + "\n"},
		{code: `return [typeof std, typeof os, typeof fetch, typeof setTimeout, typeof __call].join()`, output: "undefined,undefined,undefined,undefined,undefined\n"},
		{code: `for (let i = 0, p = Promise.resolve(); i < 1.05e6; i++) await p; return "many jobs"`, output: "many jobs\n"},

		{code: "text(1)\nlet = = 2\n", err: "\n    at line 2: let = = 2"},
		{code: "if (1) {\n  text(1)\n", err: "\n    at line 2: text(1)"},
		{code: "text('so far')\r\n\r\nnull.x", output: "so far\n", err: "TypeError: cannot read property 'x' of null\n    at line 3: null.x"},
		{code: "\nJSON.parse('\\n\\n\\n{')\n\n\n1", err: "at line 2: JSON.parse"},
		{code: "await tools.echo()\nawait Promise.all([tools.fail(), tools.echo()])", err: "It broke.\n    at line 2: await Promise.all", ran: "echo fail"},
		{code: `throw new Error(null)`, err: "null\n    at line 1"},
		{code: `throw {code: 7}`, err: `Uncaught {"code":7}`},
		{code: `const a = {}; a.a = a; return a`, err: "circular"},
		{code: "async function main() {\n await tools.fail() }\nmain()", err: "It broke.\n    at line 2", ran: "fail"},
		{code: `require("fs")`, err: "a script is plain JavaScript"},
		{code: `import fs from "fs"`, err: "tools.NAME(args)\n    at line 1: import"},
		{code: `const a: string[] = []`, err: "without types"},
		{code: `await echo()`, err: "a tool is tools.NAME(args)"},
		{code: `JSON.parse("{")`, err: "property name\n    at line 1"},
		{code: `await import("fs")`, err: "could not load module"},
		{code: `await new Promise(() => {})`, err: "nothing can settle"},
		{code: `describeTool("nope")`, err: `no tool named "nope"`},
		{code: `image("text")`, err: "image: give it"},
		{code: `image({data: "AAAA"})`, err: "image: not a PNG"},

		{code: "text('began'); const a = []\nfor (;;) a.push('x'.repeat(1 << 20) + a.length)", output: "began\n", err: "16 MiB of memory"},
		{code: `const a = []; for (;;) a.push({a: [a.length]})`, err: "16 MiB of memory"},
		{code: `globalThis.a = null; for (;;) a = {a}`, err: "16 MiB of memory"},
		{code: `globalThis.a = null; for (;;) { a = {a, b: [1, 2, 3, 4], c: {}, d: {}}; await 0 }`, err: "16 MiB of memory"},
		{code: `new ArrayBuffer(1 << 30)`, err: "16 MiB of memory"},
		{code: `const f = () => f() + 1; f()`, err: "5000 frames of stack\n    at line 1"},
		{code: `JSON.parse("[".repeat(1e6))`, err: "stack"},
		{code: "return " + strings.Repeat("(", 1e5), err: "stack"},
		{code: `for (;;) try { text("x".repeat(1 << 20)) } catch {}`, err: "1 MiB of output"},
		{code: `for (;;) try { tools.echo() } catch {}`, err: "limit of 50 calls"},
		{code: `await tools.echo({a: "x".repeat(1 << 20)})`, err: "1 MiB of arguments"},
		{code: `const dot = await tools.picture(); for (;;) image(dot)`, err: "limit of 2 images", ran: "picture"},
	} {
		out, ran, err := play(t.Context(), c.code, small)
		if out.Text != c.output || strings.Join(ran, " ") != c.ran || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%.100s\ngave %.100q, error %.300q, and ran %q\nwant %q, error %q, and %q", c.code, out.Text, err, ran, c.output, c.err, c.ran)
		}
	}
}

func TestALackOfMemoryIsNamedWhereverItFalls(t *testing.T) {
	within := small
	for within.memory = 1 << 20; within.memory < 2<<20; within.memory += 250_000 {
		for _, grow := range []string{`a.push("x".repeat(1e4) + a.length)`, `a = {a}`, `{ a = [a]; await 0 }`, `a = new Map([[a, () => {}]])`} {
			for _, first := range []string{"", "await tools.echo();", "if (0) return;"} {
				code := first + "let a = []; for (;;) " + grow
				if _, _, err := play(t.Context(), code, within); err == nil || !strings.Contains(err.Error(), "MiB of memory") {
					t.Errorf("%s, in %d bytes: %v", code, within.memory, err)
				}
			}
		}
	}
}

func TestImagesGoToTheModel(t *testing.T) {
	out, _, err := play(t.Context(), `const r = await tools.picture(); image(r); image(r.content[1])`, small)
	if err != nil || len(out.Images) != 2 || out.Images[1].Data != dot || out.Images[1].MIME != "image/png" {
		t.Errorf("got %v, %v", out.Images, err)
	}
}

var busy = []string{
	`for (;;) {}`,
	`for (;;) try { for (;;) {} } catch {}`,
	`for (;;) await 0`,
	`for (;;) try { (async () => { for (;;) {} })() } catch {}`,
	`for (;;) new Promise(() => { for (;;) {} })`,
	`/(a+)+$/.test("a".repeat(64) + "b")`,
}

func TestBusyScriptsStopAndAreFreed(t *testing.T) {
	for _, code := range busy {
		for _, cancelled := range []bool{false, true} {
			within, wait := small, time.Minute
			if within.computing = 20 * time.Millisecond; cancelled {
				within.computing, wait = wait, within.computing
			}
			ctx, cancel := context.WithTimeout(t.Context(), wait)
			m, err := newMachine(nil, within, cancel)
			if err != nil {
				t.Fatal(err)
			}
			m.start(ctx, code)
			<-m.idle
			if _, err := m.outcome(ctx.Err()); errors.Is(err, context.DeadlineExceeded) != cancelled || !cancelled && !strings.Contains(err.Error(), "20ms of computing") {
				t.Errorf("%s: %v", code, err)
			}
			m.close()
		}
	}
}

func TestOnlySoManyScriptsAreLeftStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		for range maxAbandoned {
			ctx, cancel := context.WithCancel(t.Context())
			m, err := newMachine(nil, small, cancel)
			if err != nil {
				t.Fatal(err)
			}
			if err := m.vm.RegisterFunc("stick", func() { cancel(); <-release }, false); err != nil {
				t.Fatal(err)
			}
			m.start(ctx, "stick()")
			m.close()
		}
		if _, _, err := play(t.Context(), `1`, small); !errors.Is(err, errAbandoned) {
			t.Errorf("while they are stuck: %v", err)
		}
		close(release)
		synctest.Wait()
		if _, _, err := play(t.Context(), `1`, small); err != nil {
			t.Errorf("once they have ended: %v", err)
		}
	})
}

func TestTimeInAToolDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if out, _, err := play(t.Context(), `await tools.sleep(); return "awake"`, small); out.Text != "awake\n" || err != nil {
			t.Errorf("got %q, %v", out.Text, err)
		}
	})
}

func TestComputingTimeIsSummed(t *testing.T) {
	within := small
	within.computing = 100 * time.Millisecond
	_, _, err := play(t.Context(), `for (;;) { for (const end = Date.now() + 10; Date.now() < end;); await tools.echo() }`, within)
	if err == nil || !strings.Contains(err.Error(), "of computing") {
		t.Error(err)
	}
}

func TestTheDescriptionStatesTheLimits(t *testing.T) {
	if want := fmt.Sprintf("%d calls, %.0f s of computing, %d MiB", standard.calls, standard.computing.Seconds(), standard.memory>>20); !strings.Contains(description, want) {
		t.Errorf("it lacks %q", want)
	}
}

const ticketSchema = `{"type": "object", "required": ["id"], "$defs": {"Tag": {"type": "string", "enum": ["a", "b"]}}, "properties": {
	"id": {"type": "integer", "description": "Its number"},
	"tags": {"type": "array", "items": {"$ref": "#/$defs/Tag"}},
	"x-y": {"anyOf": [{"type": ["string", "null"]}, {"properties": {"on": {"const": true}}}]},
	"more": {"type": "object", "additionalProperties": {"type": "boolean"}}, "any": {}}}`

func TestSignatures(t *testing.T) {
	c := newCatalog([]event.ToolSpec{{Name: "mcp__t__get-one", Description: "Get one.\nOr none.", Schema: json.RawMessage(ticketSchema)}, {Name: "a-b"}, {Name: "a_b"}})
	want := `// Get one.
// Or none.
tools.mcp__t__get_one(args: {
  // Its number
  id: number;
  tags?: Array<"a" | "b">;
  "x-y"?: string | null | {
    on?: true;
  };
  more?: Record<string, boolean>;
  any?: unknown;
}): Promise<{content: {type: string, text?: string}[], structuredContent?: unknown}>`
	if got := c.describe("mcp__t__get_one"); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := c.describe("a-b"); c.specs["a_b"].Name != "a_b" || !strings.HasPrefix(got, `tools["a-b"](`) {
		t.Errorf("of two names that are one in JavaScript, the second is %s", got)
	}
}

func FuzzSignatures(f *testing.F) {
	f.Add(ticketSchema)
	f.Add(`{"$ref": ""}`)
	f.Add(`{"properties": {"a": {"$ref": "#"}, "b": {"$ref": "#"}, "c": {"$ref": "#"}, "d": {"$ref": "#"}, "e": {"$ref": "#"}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		got := newCatalog([]event.ToolSpec{{Name: "t", Schema: json.RawMessage(schema)}}).describe("t")
		if !strings.HasSuffix(got, "): Promise<string>") || len(got) > (len(schema)+100)*maxTypes {
			t.Errorf("got %d bytes: %.200s", len(got), got)
		}
	})
}

func BenchmarkScriptStart(b *testing.B) {
	for b.Loop() {
		if out, _, err := play(b.Context(), `return 1`, standard); out.Text != "1\n" {
			b.Fatal(err)
		}
	}
}
