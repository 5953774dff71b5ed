package qr

import (
	"fmt"
	"sync"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"pipit/control/internal/plumbing/problem"
)

// A caption is drawn from its font's outlines in every format, so it looks the same wherever it is opened.

const (
	maxCaption = 60
	em         = 1000 // the units of a glyph

	// These are shares of the picture's width. The caption stands below the margin, which must stay blank.
	captionHeight   = 0.14
	captionBaseline = 0.08
	captionSize     = 0.08
	captionWidth    = 0.92
)

// heightOver is a picture's height, if its width is 1.
func heightOver(captioned bool) float64 {
	if captioned {
		return 1 + captionHeight
	}
	return 1
}

var typeface = sync.OnceValues(func() (*sfnt.Font, error) { return sfnt.Parse(goregular.TTF) })

type point struct{ x, y float64 }

// stroke is one step of an outline, in which y grows downwards: a move to one point, or a cubic curve through three.
type stroke []point

type glyph struct {
	outline []stroke
	advance float64
}

// font has the glyphs that have been used.
type font struct {
	glyphs map[rune]glyph
	buffer sfnt.Buffer
}

func (f *font) load(r rune) error {
	if _, loaded := f.glyphs[r]; loaded {
		return nil
	}
	face, err := typeface()
	if err != nil {
		return err
	}
	index, err := face.GlyphIndex(&f.buffer, r)
	if err != nil || index == 0 {
		return problem.Invalid("caption", "has %q, and the font has only Latin, Greek and Cyrillic letters", r)
	}
	advance, err := face.GlyphAdvance(&f.buffer, index, em, 0)
	if err != nil {
		return fmt.Errorf("measure %q: %w", r, err)
	}
	segments, err := face.LoadGlyph(&f.buffer, index, em, nil)
	if err != nil {
		return fmt.Errorf("load %q: %w", r, err)
	}
	f.glyphs[r] = glyph{outlineOf(segments), float64(advance)}
	return nil
}

// outlineOf makes cubic curves, which all formats have, of TrueType's lines and quadratic ones.
func outlineOf(segments sfnt.Segments) (outline []stroke) {
	at := func(p fixed.Point26_6) point { return point{float64(p.X), float64(p.Y)} }
	twoThirds := func(from, to point) point { return point{(from.x + 2*to.x) / 3, (from.y + 2*to.y) / 3} }
	var pen point
	for _, segment := range segments {
		first, second := at(segment.Args[0]), at(segment.Args[1])
		step := stroke{first}
		switch segment.Op {
		case sfnt.SegmentOpLineTo:
			step = stroke{pen, first, first}
		case sfnt.SegmentOpQuadTo:
			step = stroke{twoThirds(pen, first), twoThirds(second, first), second}
		default:
		}
		outline, pen = append(outline, step), step[len(step)-1]
	}
	return outline
}

// CheckCaption refuses a caption that cannot be drawn, and loads the glyphs of any other.
func (p *Printer) CheckCaption(caption string) error {
	if err := problem.CheckText("caption", caption, maxCaption); err != nil {
		return err
	}
	for _, r := range caption {
		if err := p.font.load(r); err != nil {
			return err
		}
	}
	return nil
}

// place centres a caption in the band below a picture of some width. It returns the start of the baseline within
// the band, and the size of a glyph's unit.
func (f *font) place(caption string, width float64) (start point, unit float64) {
	length := 0.0
	for _, r := range caption {
		length += f.glyphs[r].advance
	}
	unit = width * min(captionSize/em, captionWidth/length)
	return point{(width - length*unit) / 2, width * captionBaseline}, unit
}

// trace visits the strokes of a caption, as place puts it.
func (f *font) trace(caption string, width float64, visit func(stroke)) {
	pen, unit := f.place(caption, width)
	var placed stroke
	for _, r := range caption {
		for _, step := range f.glyphs[r].outline {
			placed = placed[:0]
			for _, p := range step {
				placed = append(placed, point{pen.x + p.x*unit, pen.y + p.y*unit})
			}
			visit(placed)
		}
		pen.x += f.glyphs[r].advance * unit
	}
}
