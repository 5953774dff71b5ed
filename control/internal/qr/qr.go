package qr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	goqr "github.com/piglig/go-qr"
)

const (
	minModulePixels = 2  // scanners lose modules of a single pixel
	utf8Charset     = 26 // the ECI number of UTF-8
	bestMask        = -1
)

// Render draws text as a QR code. A bad option gives an *OptionError; any other error means
// that text is empty or too long for any QR code.
func Render(text string, o Options) (body []byte, contentType string, err error) {
	s, err := o.resolve()
	if err != nil {
		return nil, "", err
	}
	code, err := encode(text, s.level)
	if err != nil {
		return nil, "", err
	}
	if least := s.modules(code) * minModulePixels; s.size < least {
		return nil, "", invalid("size", "%d pixels is too small for this code, which needs at least %d", s.size, least)
	}
	if s.format == "png" {
		body, err = drawPNG(code, s)
		return body, "image/png", err
	}
	return drawSVG(code, s), "image/svg+xml", nil
}

func encode(text string, level goqr.Ecc) (*goqr.QrCode, error) {
	segments, err := segment(text)
	if err != nil {
		return nil, fmt.Errorf("encode QR code: %w", err)
	}
	at := func(level goqr.Ecc) (*goqr.QrCode, error) {
		return goqr.EncodeSegments(segments, level, goqr.MinVersion, goqr.MaxVersion, bestMask, false)
	}
	code, err := at(level)
	if err == nil {
		return code, nil
	}
	if _, lowErr := at(goqr.Low); lowErr == nil {
		return nil, invalid("level", "%d bytes do not fit at this level; choose a lower one", len(text))
	}
	return nil, fmt.Errorf("encode QR code: %w", err)
}

func segment(text string) ([]*goqr.QrSegment, error) {
	if text == "" {
		return nil, errors.New("the text is empty")
	}
	segments, err := goqr.MakeSegments(text)
	if err != nil || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return segments, err
	}
	// Left to guess the character set, scanners garble codes such as "café".
	charset, err := goqr.MakeEci(utf8Charset)
	if err != nil {
		return nil, err
	}
	return append([]*goqr.QrSegment{charset}, segments...), nil
}
