package tools

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode, as is webp
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp"

	"sluice/engine/event"
)

const (
	// maxImageSide is the most pixels that every provider takes, however many images a request has.
	maxImageSide = 2000
	// maxImageBytes comes to 5 MB in base64, the least that providers take.
	maxImageBytes = 3_750_000
	// maxImagePixels bounds the memory for decoding.
	maxImagePixels = 64 << 20
)

// FitImage returns an image as every provider takes it, and a sentence for the
// model if that took scaling. The bytes say what it is, since a stated type may be wrong.
func FitImage(data []byte) (part event.Part, remark string, err error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch longest := max(size.Width, size.Height); {
	case errors.Is(err, image.ErrFormat):
		return part, "", errors.New("not a PNG, JPEG, GIF or WebP image")
	case err != nil && len(data) <= maxImageBytes: // the provider may read a variant that Go does not
	case int64(size.Width)*int64(size.Height) > maxImagePixels:
		return part, "", fmt.Errorf("at %d×%d, it is over the limit of %d megapixels", size.Width, size.Height, maxImagePixels>>20)
	case longest > maxImageSide || len(data) > maxImageBytes:
		width, height := size.Width, size.Height
		if longest > maxImageSide {
			width, height = max(width*maxImageSide/longest, 1), max(height*maxImageSide/longest, 1)
			remark = fmt.Sprintf("The image was scaled from %d×%d to %d×%d; to see more detail, crop a copy.", size.Width, size.Height, width, height)
		}
		if data, format, err = scale(data, width, height); err != nil {
			return part, "", fmt.Errorf("it is too large, and cannot be scaled: %w", err)
		}
	}
	return event.Part{Kind: event.PartImage, MIME: "image/" + format, Data: base64.StdEncoding.EncodeToString(data)}, remark, nil
}

// scale gives a PNG, which keeps text sharp, unless that is too large or the image was a photograph.
func scale(data []byte, width, height int) (_ []byte, format string, err error) {
	source, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", err
	}
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src) // a JPEG has no transparency
	from := source.Bounds()
	shrink := f64.Aff3{float64(width) / float64(from.Dx()), 0, 0, 0, float64(height) / float64(from.Dy()), 0}
	draw.BiLinear.Transform(scaled, shrink, source, from, draw.Over, nil) // Scale would take hundreds of MB more

	var out bytes.Buffer
	if format != "jpeg" && png.Encode(&out, scaled) == nil && out.Len() <= maxImageBytes/2 {
		return out.Bytes(), "png", nil
	}
	out.Reset()
	err = jpeg.Encode(&out, scaled, &jpeg.Options{Quality: 80})
	return out.Bytes(), "jpeg", err
}
