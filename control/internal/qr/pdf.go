package qr

import (
	"fmt"
	"image/color"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	pointsPerMM  = 72 / mmPerInch
	flate        = "/Filter/FlateDecode"
	pngSubFilter = 1
	// A Type 3 font has this many characters, so each such block of Unicode is a font of its own.
	fontBlock = 256
)

// pdfState is what one document leaves for the next.
type pdfState struct {
	packer
	logo       []byte // packed RGB
	logoSide   int
	glyphPaths map[rune][]byte
}

func (p *Printer) drawPDF(out io.Writer, g grid, codes []Code) error {
	f := newPDFFile(out)
	tree, resources := f.reserve(), f.reserve()
	var (
		pages   []reference
		content []byte
	)
	used := map[rune]bool{}
	for page := range slices.Chunk(codes, g.columns*g.rows) {
		content = content[:0]
		for i, c := range page {
			s, err := p.encode(c)
			if err != nil {
				return err
			}
			content = p.appendLabel(content, s, g.corner(i))
			for _, r := range c.Caption {
				used[r] = true
			}
		}
		drawing := f.stream(flate, p.pdf.pack(content))
		pages = append(pages, f.add("<</Type/Page/Parent %v/MediaBox[0 0 %.3f %.3f]/Resources %v/Contents %v>>",
			tree, g.Width*pointsPerMM, g.Height*pointsPerMM, resources, drawing))
		if f.err != nil {
			return f.err
		}
	}
	f.put(resources, "<</XObject<<%s>>/Font<<%s>>>>", p.addLogo(f), p.addFonts(f, slices.Sorted(maps.Keys(used))))
	f.put(tree, "<</Type/Pages/Count %d/Kids%v>>", len(pages), pages)
	// A viewer that fitted the page to the paper would change the millimetres.
	return f.close(f.add("<</Type/Catalog/Pages %v/ViewerPreferences<</PrintScaling/None>>>>", tree))
}

// appendLabel draws in modules, downwards from the label's top left corner.
func (p *Printer) appendLabel(content []byte, s symbol, corner point) []byte {
	width := float64(s.width())
	content = fmt.Appendf(content, "q %.5f 0 0 -%.5[1]f %.3f %.3f cm %s 0 0 %g %.3f re f %s\n",
		p.widthMM*pointsPerMM/width, corner.x*pointsPerMM, corner.y*pointsPerMM,
		fillColour(p.background), width, width*heightOver(s.caption != ""), fillColour(p.foreground))
	for run := range s.runs() {
		content = append(appendNumbers(content, run.Min.X+s.margin, run.Min.Y+s.margin, run.Dx(), 1), "re\n"...)
	}
	content = append(content, "f\n"...)
	if p.logo != nil {
		at, side := s.logoBox()
		content = fmt.Appendf(content, "q %g 0 0 -%[1]g %g %g cm /Logo Do Q\n", side, at, at+side)
	}
	if s.caption != "" {
		start, unit := p.font.place(s.caption, width)
		content = fmt.Appendf(content, "BT %.4f 0 0 -%.4[1]f %.3f %.3f Tm\n", unit*em, start.x, width+start.y)
		block := rune(-1)
		for _, r := range s.caption {
			if r/fontBlock != block {
				block = r / fontBlock
				content = fmt.Appendf(content, "/F%d 1 Tf", block)
			}
			content = fmt.Appendf(content, "<%02x>Tj", r%fontBlock)
		}
		content = append(content, " ET\n"...)
	}
	return append(content, "Q\n"...)
}

// fillColour names a grey as such, so that a press prints it with black ink alone, and its edges stay sharp.
func fillColour(c color.RGBA) string {
	if c.R == c.G && c.G == c.B {
		return fmt.Sprintf("%.3f g", float64(c.R)/0xff)
	}
	return fmt.Sprintf("%.3f %.3f %.3f rg", float64(c.R)/0xff, float64(c.G)/0xff, float64(c.B)/0xff)
}

// addLogo returns the logo's entry in the resources.
func (p *Printer) addLogo(f *pdfFile) string {
	if p.logo == nil {
		return ""
	}
	if p.pdf.logo == nil {
		logo := p.embeddedLogo()
		// Each pixel is given as its difference from the one on its left, which packs far smaller.
		var rgb []byte
		for row := range slices.Chunk(logo.Pix, logo.Stride) {
			rgb = append(rgb, pngSubFilter)
			left := []byte{0, 0, 0}
			for pixel := range slices.Chunk(row, 4) {
				rgb, left = append(rgb, pixel[0]-left[0], pixel[1]-left[1], pixel[2]-left[2]), pixel
			}
		}
		p.pdf.logo, p.pdf.logoSide = p.pdf.pack(rgb), logo.Rect.Dx()
	}
	entries := fmt.Sprintf("/Subtype/Image/Width %d/Height %[1]d/ColorSpace/DeviceRGB/BitsPerComponent 8"+
		"/DecodeParms<</Predictor 11/Colors 3/Columns %[1]d>>", p.pdf.logoSide)
	return "/Logo " + f.stream(entries+flate, p.pdf.logo).String()
}

// addFonts embeds the glyphs of some sorted characters, and returns the fonts' entries in the resources.
// The glyphs' names let a reader search the captions.
func (p *Printer) addFonts(f *pdfFile, characters []rune) (entries string) {
	for len(characters) > 0 {
		block := characters[0] / fontBlock
		count, _ := slices.BinarySearch(characters, (block+1)*fontBlock)
		first, last := characters[0], characters[count-1]
		var names, procedures strings.Builder
		widths := make([]int, last-first+1)
		for _, r := range characters[:count] {
			fmt.Fprintf(&names, " %d/uni%04X", r%fontBlock, r)
			fmt.Fprintf(&procedures, "/uni%04X %v", r, f.stream(flate, p.glyphPath(r)))
			widths[r-first] = int(p.font.glyphs[r].advance)
		}
		font := f.add("<</Type/Font/Subtype/Type3/FontBBox[%s]/FontMatrix[0.001 0 0 0.001 0 0]/CharProcs<<%s>>"+
			"/Encoding<</Differences[%s]>>/FirstChar %d/LastChar %d/Widths%v>>",
			glyphBox, &procedures, &names, first%fontBlock, last%fontBlock, widths)
		entries, characters = entries+fmt.Sprintf("/F%d %v", block, font), characters[count:]
	}
	return entries
}

// glyphBox holds every glyph of the typeface.
const glyphBox = "-250 -350 1250 1150"

func (p *Printer) glyphPath(r rune) []byte {
	if p.pdf.glyphPaths[r] != nil {
		return p.pdf.glyphPaths[r]
	}
	g := p.font.glyphs[r]
	path := fmt.Appendf(nil, "%g 0 %s d1\n", g.advance, glyphBox)
	for _, step := range g.outline {
		for _, at := range step {
			path = appendNumbers(path, int(at.x), -int(at.y))
		}
		operator := "c\n"
		if len(step) == 1 {
			operator = "m\n"
		}
		path = append(path, operator...)
	}
	if len(g.outline) > 0 {
		path = append(path, "f\n"...)
	}
	p.pdf.glyphPaths[r] = p.pdf.pack(path)
	return p.pdf.glyphPaths[r]
}
