package qr

import (
	"cmp"
	"fmt"
	"image/color"
	"strings"

	goqr "github.com/piglig/go-qr"
)

const (
	minSize     = 64
	defaultSize = 512
	maxSize     = 4096
	maxMargin   = 16
)

// Options says how a code looks. The case of its strings does not matter.
type Options struct {
	Format     string // svg (the default) or png
	Size       int    // exact width and height in pixels, 64 to 4096; 512 by default
	Margin     int    // blank modules around the code, 0 to 16; the QR standard asks for 4
	Foreground string // RRGGBB or RGB in hex, with or without "#"; black by default
	Background string // likewise; white by default
	Level      string // error correction: L, M (the default), Q or H
}

// OptionError says which option is unusable, and why.
type OptionError struct {
	Field  string // format, size, margin, foreground, background or level
	Reason string
}

// Error gives the field and the reason.
func (e *OptionError) Error() string { return e.Field + ": " + e.Reason }

func invalid(field, format string, args ...any) error {
	return &OptionError{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// style is Options, checked and with the defaults filled in.
type style struct {
	format                 string
	size, margin           int
	foreground, background color.RGBA
	level                  goqr.Ecc
}

// modules is the width of the whole image, margins included.
func (s style) modules(code *goqr.QrCode) int { return code.Size() + 2*s.margin }

var levels = map[string]goqr.Ecc{"L": goqr.Low, "M": goqr.Medium, "Q": goqr.Quartile, "H": goqr.High}

func (o Options) resolve() (style, error) {
	s := style{format: strings.ToLower(cmp.Or(o.Format, "svg")), size: cmp.Or(o.Size, defaultSize), margin: o.Margin}
	if s.format != "svg" && s.format != "png" {
		return style{}, invalid("format", "%q is not svg or png", o.Format)
	}
	if s.size < minSize || s.size > maxSize {
		return style{}, invalid("size", "%d is not between %d and %d pixels", o.Size, minSize, maxSize)
	}
	if s.margin < 0 || s.margin > maxMargin {
		return style{}, invalid("margin", "%d is not between 0 and %d modules", o.Margin, maxMargin)
	}
	var ok bool
	s.level, ok = levels[strings.ToUpper(cmp.Or(o.Level, "M"))]
	if !ok {
		return style{}, invalid("level", "%q is not L, M, Q or H", o.Level)
	}
	var err error
	s.foreground, err = parseColour("foreground", cmp.Or(o.Foreground, "000"))
	if err != nil {
		return style{}, err
	}
	s.background, err = parseColour("background", cmp.Or(o.Background, "fff"))
	if err != nil {
		return style{}, err
	}
	// Blame a colour that the caller chose.
	field := "foreground"
	if o.Foreground == "" {
		field = "background"
	}
	return s, checkContrast(field, s.foreground, s.background)
}
