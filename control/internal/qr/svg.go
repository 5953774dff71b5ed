package qr

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"io"
	"strings"
)

// drawSVG draws all modules as one path, so that no seams show between them when it is scaled.
func (p *Printer) drawSVG(out io.Writer, s symbol) error {
	outer, unit := float64(p.size), ""
	if p.widthMM != 0 {
		outer, unit = p.widthMM, "mm"
	}
	width, height := float64(s.width()), heightOver(s.caption != "")
	body := fmt.Appendf(nil,
		`<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" `+
			`width="%.6[1]g%[3]s" height="%.6[2]g%[3]s" viewBox="0 0 %[4]g %.6[5]g" role="img" aria-label="%[6]s">`+
			`<rect width="%[4]g" height="%.6[5]g" fill="%[7]s"/><path shape-rendering="crispEdges" fill="%[8]s" d="`,
		outer, outer*height, unit, width, width*height, html.EscapeString(strings.TrimSpace("QR code "+s.caption)),
		formatColour(p.background), formatColour(p.foreground))
	for run := range s.runs() {
		body = fmt.Appendf(body, "M%d %dh%dv1h-%[3]dz", run.Min.X+s.margin, run.Min.Y+s.margin, run.Dx())
	}
	body = append(body, `"/>`...)
	if p.logo != nil {
		if p.svgLogo == "" {
			var file bytes.Buffer
			if err := png.Encode(&file, p.embeddedLogo()); err != nil {
				return err
			}
			p.svgLogo = "data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())
		}
		corner, side := s.logoBox()
		body = fmt.Appendf(body, `<image x="%g" y="%[1]g" width="%g" height="%[2]g" xlink:href="%s"/>`,
			corner, side, p.svgLogo)
	}
	if s.caption != "" {
		body = p.appendSVGCaption(body, s.caption, width)
	}
	_, err := out.Write(append(body, "</svg>\n"...))
	return err
}

// appendSVGCaption draws on a grid that is fine enough for whole numbers, which are short and quick to write.
func (p *Printer) appendSVGCaption(body []byte, caption string, width float64) []byte {
	const fine = 10_000
	body = fmt.Appendf(body, `<path transform="translate(0 %g) scale(%g)" fill="%s" d="`,
		width, width/fine, formatColour(p.foreground))
	p.font.trace(caption, fine, func(step stroke) {
		command := byte('C')
		if len(step) == 1 {
			command = 'M'
		}
		body = append(body, command)
		for _, at := range step {
			body = appendNumbers(body, int(at.x), int(at.y))
		}
	})
	return append(body, `"/>`...)
}
