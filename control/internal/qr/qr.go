package qr

import (
	"image"
	"io"
	"slices"

	"pipit/control/internal/plumbing/problem"
)

const (
	minModulePixels = 2    // scanners lose modules of a single pixel
	minModuleMM     = 0.25 // and a phone cannot focus on finer ones
)

// Code is what one picture holds.
type Code struct {
	// Spellings are ASCII texts that mean the same. The first that gives the smallest symbol is used.
	Spellings []string
	Caption   string
}

// Printer draws codes in one style. It keeps what they share, and is not safe for concurrent use.
type Printer struct {
	style
	font font
	png  pngState
	pdf  pdfState
	// svgLogo is the logo as a data URL.
	svgLogo string
}

// New checks the options.
func New(o Options) (*Printer, error) {
	s, err := o.resolve()
	return &Printer{
		style: s,
		font:  font{glyphs: map[rune]glyph{}},
		png:   pngState{logos: map[int]*image.Paletted{}},
		pdf:   pdfState{glyphPaths: map[rune][]byte{}},
	}, err
}

// Format is svg, png or pdf.
func (p *Printer) Format() string { return p.format }

// ContentType is the format's.
func (p *Printer) ContentType() string { return contentTypes[p.format] }

// CheckSize refuses a style in which the modules of the longest code would be too small to scan.
func (p *Printer) CheckSize(codes ...Code) error {
	longest := slices.MaxFunc(codes, func(a, b Code) int { return len(a.Spellings[0]) - len(b.Spellings[0]) })
	s, err := p.encode(longest)
	if err != nil {
		return err
	}
	if least := float64(s.width()) * minModuleMM; p.widthMM != 0 && p.widthMM < least {
		return problem.Invalid("width_mm", "%g mm is too small for this code, which needs at least %g",
			p.widthMM, least)
	}
	if least := s.width() * minModulePixels; p.widthMM == 0 && p.size < least {
		return problem.Invalid("size", "%d pixels is too small for this code, which needs at least %d", p.size, least)
	}
	return nil
}

// Draw writes a code that has passed CheckSize and CheckCaption as a file of its own.
func (p *Printer) Draw(out io.Writer, c Code) error {
	if p.format == "pdf" {
		height := p.widthMM * heightOver(c.Caption != "")
		return p.drawPDF(out, grid{Paper{p.widthMM, height}, 1, 1, p.widthMM, height}, []Code{c})
	}
	s, err := p.encode(c)
	if err != nil {
		return err
	}
	if p.format == "png" {
		return p.drawPNG(out, s)
	}
	return p.drawSVG(out, s)
}
