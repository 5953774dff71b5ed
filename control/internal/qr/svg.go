package qr

import (
	"fmt"

	goqr "github.com/piglig/go-qr"
)

// drawSVG draws all modules as one path, so that no seams show between them when it is scaled.
func drawSVG(code *goqr.QrCode, s style) []byte {
	body := fmt.Appendf(nil,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" `+
			`role="img" aria-label="QR code">`+
			`<rect width="%[2]d" height="%[2]d" fill="%[3]s"/><path shape-rendering="crispEdges" fill="%[4]s" d="`,
		s.size, s.modules(code), formatColour(s.background), formatColour(s.foreground))
	for y := range code.Size() {
		for x := 0; x < code.Size(); x++ {
			from := x
			for x < code.Size() && code.Module(x, y) {
				x++
			}
			if run := x - from; run > 0 {
				body = fmt.Appendf(body, "M%d %dh%dv1h-%dz", from+s.margin, y+s.margin, run, run)
			}
		}
	}
	return append(body, "\"/></svg>\n"...)
}
