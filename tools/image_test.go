package tools

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestFitImage(t *testing.T) {
	asJPEG := func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
	asGIF := func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }
	plain := func(width, height int) image.Image {
		return image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{color.Gray{Y: 100}})
	}
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)

	for name, c := range map[string]struct {
		source       image.Image
		encode       func(io.Writer, image.Image) error
		size         image.Point
		format, says string
	}{
		"small":      {plain(20, 10), asGIF, image.Pt(20, 10), "gif", ""},
		"tall":       {plain(90, 9000), png.Encode, image.Pt(20, 2000), "png", "from 90×9000 to 20×2000"},
		"a line":     {plain(9000, 1), asGIF, image.Pt(2000, 1), "png", "to 2000×1"},
		"photograph": {plain(4000, 40), asJPEG, image.Pt(2000, 20), "jpeg", "to 2000×20"},
		"heavy":      {noise, png.Encode, image.Pt(1000, 1000), "jpeg", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var file bytes.Buffer
			if err := c.encode(&file, c.source); err != nil {
				t.Fatal(err)
			}
			part, remark, err := FitImage(file.Bytes())
			if err != nil || !strings.Contains(remark, c.says) || (remark == "") != (c.says == "") || len(part.Data) > 5_000_000 {
				t.Fatalf("%d bytes, %q, %v", len(part.Data), remark, err)
			}
			fitted, format, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(part.Data)))
			if err != nil || format != c.format || part.MIME != "image/"+format || fitted.Bounds().Size() != c.size {
				t.Fatalf("got a %s, called %s, of %v: %v", format, part.MIME, fitted.Bounds(), err)
			}
			if grey := color.GrayModel.Convert(fitted.At(c.size.X-1, c.size.Y-1)).(color.Gray).Y; c.source != noise && (grey < 95 || grey > 105) {
				t.Errorf("the far corner is %d, want 100", grey)
			}
		})
	}
}

func TestFitImageRefuses(t *testing.T) {
	for data, why := range map[string]string{
		"<svg/>":                             "not a PNG",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535×65535",
		"GIF89a\xff\x0f\x01\x00\x00\x00\x00": "cannot be scaled",
	} {
		if _, _, err := FitImage([]byte(data)); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q gives %v", data, err)
		}
	}
}
