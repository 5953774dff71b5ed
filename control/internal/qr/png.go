package qr

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	goqr "github.com/piglig/go-qr"
)

// drawPNG gives every module the same whole number of pixels, since uneven ones scan badly.
// The pixels left over widen the margin.
func drawPNG(code *goqr.QrCode, s style) ([]byte, error) {
	scale := s.size / s.modules(code)
	start := (s.size - code.Size()*scale) / 2
	picture := image.NewPaletted(image.Rect(0, 0, s.size, s.size), color.Palette{s.background, s.foreground})
	row := make([]byte, code.Size()*scale)
	for y := range code.Size() {
		clear(row)
		for x := range row {
			if code.Module(x/scale, y) {
				row[x] = 1
			}
		}
		for line := range scale {
			copy(picture.Pix[picture.PixOffset(start, start+y*scale+line):], row)
		}
	}
	var body bytes.Buffer
	if err := png.Encode(&body, picture); err != nil {
		return nil, fmt.Errorf("encode PNG: %w", err)
	}
	return body.Bytes(), nil
}
