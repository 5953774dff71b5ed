package qr

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"slices"

	"github.com/disintegration/imaging"
	"golang.org/x/image/vector"
)

// A PNG always has a palette, even with a logo, since one in full colour takes several times as long to write.

// shades is how many steps a caption has from the background to the foreground.
const shades = 16

// pngState is what one picture leaves for the next.
type pngState struct {
	buffer *png.EncoderBuffer
	logos  map[int]*image.Paletted // by their side
	pen    vector.Rasterizer
}

func (s *pngState) Get() *png.EncoderBuffer  { return s.buffer }
func (s *pngState) Put(b *png.EncoderBuffer) { s.buffer = b }

// drawPNG gives every module the same whole number of pixels, since uneven ones scan badly.
// The pixels left over widen the margin.
func (p *Printer) drawPNG(out io.Writer, s symbol) error {
	scale := p.size / s.width()
	start := (p.size - s.Size()*scale) / 2
	pixels := func(modules image.Rectangle) image.Rectangle {
		return image.Rectangle{modules.Min.Mul(scale), modules.Max.Mul(scale)}.Add(image.Pt(start, start))
	}
	steps := 2
	if s.caption != "" || p.logo != nil {
		steps = shades
	}
	height := int(float64(p.size) * heightOver(s.caption != ""))
	picture := image.NewPaletted(image.Rect(0, 0, p.size, height), p.ramp(steps))
	ink := slices.Repeat([]byte{byte(steps - 1)}, p.size)
	for run := range s.runs() {
		paste(picture, pixels(run), ink, 0)
	}
	if p.logo != nil {
		box := pixels(s.hole).Inset(scale / 2)
		logo := p.palettedLogo(box.Dx())
		picture.Palette = logo.Palette
		paste(picture, box, logo.Pix, logo.Stride)
	}
	if s.caption != "" {
		p.drawPNGCaption(picture, s.caption)
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &p.png}
	return encoder.Encode(out, picture)
}

// paste fills a box with rows of pixels that start stride apart.
func paste(picture *image.Paletted, box image.Rectangle, pixels []byte, stride int) {
	for y := range box.Dy() {
		copy(picture.Pix[picture.PixOffset(box.Min.X, box.Min.Y+y):][:box.Dx()], pixels[y*stride:])
	}
}

// ramp goes from the background to the foreground.
func (s style) ramp(steps int) (colours color.Palette) {
	for i := range steps {
		mix := func(from, to uint8) uint8 { return uint8(int(from) + (int(to)-int(from))*i/(steps-1)) }
		from, to := s.background, s.foreground
		colours = append(colours, color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff})
	}
	return colours
}

func (p *Printer) palettedLogo(side int) *image.Paletted {
	if p.png.logos[side] != nil {
		return p.png.logos[side]
	}
	scaled := imaging.Resize(p.logo, side, side, imaging.Lanczos)
	logo := image.NewPaletted(scaled.Rect, append(p.ramp(shades), commonColours(scaled, 256-shades)...))
	draw.FloydSteinberg.Draw(logo, logo.Rect, scaled, image.Point{})
	p.png.logos[side] = logo
	return logo
}

// commonColours groups an opaque picture's similar colours, and returns the commonest colour of the largest groups.
func commonColours(picture *image.NRGBA, most int) (colours color.Palette) {
	type group struct {
		pixels int
		colour color.RGBA
	}
	var groups [16 * 16 * 16]group
	counts := map[color.RGBA]int{}
	for pixel := range slices.Chunk(picture.Pix, 4) {
		c := color.RGBA{pixel[0], pixel[1], pixel[2], 0xff}
		g := &groups[int(c.R>>4)<<8|int(c.G>>4)<<4|int(c.B>>4)]
		g.pixels++
		counts[c]++
		if counts[c] > counts[g.colour] {
			g.colour = c
		}
	}
	slices.SortStableFunc(groups[:], func(a, b group) int { return cmp.Compare(b.pixels, a.pixels) })
	for _, g := range groups[:most] {
		if g.pixels > 0 {
			colours = append(colours, g.colour)
		}
	}
	return colours
}

func (p *Printer) drawPNGCaption(picture *image.Paletted, caption string) {
	band := image.NewAlpha(image.Rect(0, 0, p.size, picture.Rect.Dy()-p.size))
	pen := &p.png.pen
	pen.Reset(band.Rect.Dx(), band.Rect.Dy())
	p.font.trace(caption, float64(p.size), func(s stroke) {
		if len(s) == 1 {
			pen.MoveTo(float32(s[0].x), float32(s[0].y))
			return
		}
		pen.CubeTo(float32(s[0].x), float32(s[0].y), float32(s[1].x), float32(s[1].y), float32(s[2].x), float32(s[2].y))
	})
	pen.Draw(band, band.Rect, image.Opaque, image.Point{})
	below := picture.Pix[picture.PixOffset(0, p.size):]
	for i, coverage := range band.Pix {
		below[i] = coverage / (256 / shades)
	}
}
