package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"sluice/acp/internal/methods"
	"sluice/acp/jsonrpc"
	"sluice/acp/wire"
	"sluice/engine/event"
	"sluice/tools"
)

// input returns a prompt's session and its content. An attachment that cannot be
// passed on becomes a note that says why, so that it does not cost the user's words.
func (s *server) input(params methods.PromptParams) (*forwarder, []event.Part, error) {
	f, err := s.forwarder(params.SessionID)
	if err != nil {
		return nil, nil, err
	}
	var content []event.Part
	usable, fault := false, "the prompt is empty"
	for i, block := range params.Prompt {
		if f.client.unescapedURIs {
			block = withEscapedURI(block)
		}
		part, err := partOf(block)
		if err != nil {
			fault = fmt.Sprintf("block %d of the prompt: %v", i+1, err)
			part = event.Part{Kind: event.PartText, Text: fmt.Sprintf("[An attachment (%.100s) was left out: %v]", cmp.Or(block.MimeType, block.Type), err)}
		}
		usable = usable || err == nil && (part.Kind != event.PartText || strings.TrimSpace(part.Text) != "")
		if content = append(content, part); block.Type == "image" && part.Kind != event.PartResource && strings.HasPrefix(block.URI, "file:") {
			content = append(content, event.Part{Kind: event.PartLink, URI: block.URI, Name: block.URI})
			usable = true
		}
	}
	if !usable {
		return nil, nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "%s", fault)
	}
	return f, content, nil
}

func partOf(block wire.ContentBlock) (event.Part, error) {
	switch resource := block.Resource; {
	case block.Type == "text":
		return event.Part{Kind: event.PartText, Text: block.Text}, nil
	case block.Type == "image":
		return binaryPart(block.Data, cmp.Or(block.URI, "attachment:image"), block.MimeType)
	case block.Type == "resource_link":
		return event.Part{Kind: event.PartLink, URI: block.URI, Name: block.Name}, nil
	case block.Type != "resource" || resource == nil:
		return event.Part{}, errors.New("its type must be text, image, resource or resource_link")
	case resource.Text != nil:
		return event.Part{Kind: event.PartResource, URI: resource.URI, MIME: resource.MimeType, Text: *resource.Text}, nil
	case resource.Blob != nil:
		if part, err := binaryPart(*resource.Blob, resource.URI, resource.MimeType); err == nil {
			return part, nil
		}
	}
	// The model could do nothing with other bytes, but it may with their place.
	return event.Part{Kind: event.PartLink, URI: block.Resource.URI, Name: block.Resource.URI}, nil
}

// maxSVG bounds, in bytes, a drawing that the model is given as text.
const maxSVG = 64 << 10

// binaryPart takes an image in base64, with or without its padding, or as a data URL.
func binaryPart(encoded, uri, mime string) (event.Part, error) {
	if strings.HasPrefix(encoded, "data:") {
		_, encoded, _ = strings.Cut(encoded, ",")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return event.Part{}, errors.New("the image is not in base64")
	}
	image, _, err := tools.FitImage(data)
	if err != nil && strings.HasPrefix(mime, "image/svg+xml") && len(data) <= maxSVG && utf8.Valid(data) {
		return event.Part{Kind: event.PartResource, URI: uri, MIME: mime, Text: string(data)}, nil
	}
	return image, err
}

func withEscapedURI(block wire.ContentBlock) wire.ContentBlock {
	if block.URI = escapeFileURI(block.URI); block.Resource != nil {
		block.Resource.URI = escapeFileURI(block.Resource.URI)
	}
	return block
}

// escapeFileURI mends a URI that is file:// and a bare path, in which #, ? and % would be misread.
// One that names no file is left as it is, in case the editor has learned to escape.
func escapeFileURI(uri string) string {
	path, isFile := strings.CutPrefix(uri, "file://")
	if !isFile || !filepath.IsAbs(path) {
		return uri
	}
	if _, err := os.Lstat(path); err != nil {
		return uri
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
