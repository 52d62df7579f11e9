package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"sluice/engine/event"
	"sluice/tools"
)

const maxImages = 20

// A rendering is what a server sent, on its way to the model.
type rendering struct {
	saveDir func() string // nil if there is nowhere to save binary data
	lines   []string
	images  []event.Part
}

func (m *member) newRendering() *rendering { return &rendering{saveDir: m.pool.config.OutputDir} }

// output renders a tool's result.
func (m *member) output(result gjson.Result) tools.Output {
	r := m.newRendering()
	var texts []string
	for _, block := range result.Get("content").Array() {
		if r.block(block); block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		}
	}
	if data := result.Get("structuredContent"); data.Type != gjson.Null && !repeat(texts, data) {
		r.lines = append(r.lines, data.Get("@ugly").Raw)
	}
	out := r.output()
	if out.Value = json.RawMessage(result.Raw); !result.Get("content").IsArray() { // scripts count on it
		out.Value = json.RawMessage(gjson.Get("["+cmp.Or(result.Raw, "{}")+`,{"content":[]}]`, "@join").Raw)
	}
	if out.Failed = result.Get("isError").Bool(); out.Failed { // "invalid token: ..."
		out.Text = m.redact(out.Text)
	}
	return out
}

func (r *rendering) output() tools.Output {
	text := strings.Join(r.lines, "\n")
	if text == "" && len(r.images) == 0 {
		text = "(no content)"
	}
	return tools.Output{Text: text, Images: r.images}
}

// repeat reports whether a result's texts say all that its structured data does. They should, but need not.
func repeat(texts []string, data gjson.Result) bool {
	if slices.ContainsFunc(texts, func(text string) bool { return spells(text, data) }) {
		return true
	}
	members := data.Map()
	if len(members) != 1 {
		return false
	}
	for _, only := range members { // frameworks wrap what is no object, as in {"result": …}
		if len(texts) == 1 && spells(texts[0], only) || len(texts) > 0 && slices.EqualFunc(texts, only.Array(), spells) {
			return true
		}
	}
	return false
}

// spells reports whether a text is a value, as a string or as JSON in any layout.
func spells(text string, value gjson.Result) bool {
	var written, meant any
	return value.Type == gjson.String && value.Str == text ||
		json.Valid([]byte(text)) && decode(text, &written) == nil && decode(value.Raw, &meant) == nil && reflect.DeepEqual(written, meant)
}

// decode keeps each number as it was written.
func decode(text string, target any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(target)
}

// block adds one block of content.
func (r *rendering) block(block gjson.Result) {
	field := func(name string) string { return block.Get(name).Str }
	switch kind := field("type"); kind {
	case "text":
		if text := field("text"); strings.TrimSpace(text) != "" {
			r.lines = append(r.lines, text)
		}
	case "image", "audio":
		if data, ok := r.decoded(kind, field("data")); ok {
			r.binary(kind, field("mimeType"), "", data)
		}
	case "resource_link":
		r.lines = append(r.lines, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", cmp.Or(field("title"), field("name")), field("uri"), field("description"))))
	case "resource":
		r.resource(block.Get("resource"))
	default:
		r.lines = append(r.lines, fmt.Sprintf("[content of the unknown type %.40q left out]", kind))
	}
}

func (r *rendering) resource(resource gjson.Result) {
	if !resource.IsObject() {
		return
	}
	uri := resource.Get("uri").Str
	r.lines = append(r.lines, "[resource "+uri+"]")
	switch blob, ok := r.decoded("its content", resource.Get("blob").Str); {
	case !ok:
	case utf8.Valid(blob) && bytes.IndexByte(blob, 0) < 0:
		r.lines = append(r.lines, resource.Get("text").Str+string(blob))
	default:
		r.binary("its content", resource.Get("mimeType").Str, path.Ext(uri), blob)
	}
}

func (r *rendering) decoded(what, encoded string) ([]byte, bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		r.lines = append(r.lines, "["+what+" left out: it is not base64]")
	}
	return data, err == nil
}

// binary passes on an image in a form that providers take, and saves anything else for commands to use.
func (r *rendering) binary(what, stated, extension string, data []byte) {
	image, remark, err := event.Part{}, "", errors.New("too many images")
	if len(r.images) < maxImages {
		image, remark, err = tools.FitImage(data)
	}
	if err == nil {
		r.images = append(r.images, image)
	} else if file := r.save(extension, data); file != "" {
		remark = fmt.Sprintf("%s (%s, %d bytes) is saved as %s", what, cmp.Or(stated, "no type"), len(data), file)
	} else {
		remark = fmt.Sprintf("%s left out (%s, %d bytes): %v", what, cmp.Or(stated, "no type"), len(data), err)
	}
	if remark != "" {
		r.lines = append(r.lines, "["+remark+"]")
	}
}

// save returns the file's path, or "" if it could not be written.
func (r *rendering) save(extension string, data []byte) string {
	const maxBlocks, maxExtension = 100, 8
	if r.saveDir == nil || len(r.lines) > maxBlocks || os.MkdirAll(r.saveDir(), 0o700) != nil {
		return ""
	}
	if extension == "" || len(extension) > maxExtension || plain(extension[1:]) != extension[1:] {
		extension = ".bin"
	}
	file, err := os.CreateTemp(r.saveDir(), "mcp-*"+extension)
	if err != nil {
		return ""
	}
	if _, err := file.Write(data); cmp.Or(err, file.Close()) != nil {
		return ""
	}
	return file.Name()
}
