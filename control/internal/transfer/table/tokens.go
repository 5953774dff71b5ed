package table

import (
	"bufio"
	"encoding/xml"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// maxTokenBytes bounds what encoding/xml holds at once.
const maxTokenBytes = 2 << 20

// tokens reads a workbook's XML, and keeps the bytes of the latest token.
type tokens struct {
	in      *bufio.Reader
	decoder *xml.Decoder
	pending []byte // read from in, from the latest token's start
	length  int    // of the latest token
}

func newTokens(part io.Reader) *tokens {
	t := &tokens{in: bufio.NewReaderSize(part, 64<<10)}
	t.decoder = xml.NewDecoder(t)
	return t
}

// Read is there for xml.NewDecoder's signature; the decoder calls ReadByte.
func (t *tokens) Read(p []byte) (int, error) { return t.in.Read(p) }

func (t *tokens) ReadByte() (byte, error) {
	if len(t.pending) > maxTokenBytes {
		return 0, limitError("the workbook has a value over the limit of 2 MiB")
	}
	b, err := t.in.ReadByte()
	if err == nil {
		t.pending = append(t.pending, b)
	}
	return b, err
}

func (t *tokens) next() (xml.Token, error) {
	t.pending = t.pending[:copy(t.pending, t.pending[t.length:])]
	start := t.decoder.InputOffset()
	token, err := t.decoder.RawToken()
	t.length = int(t.decoder.InputOffset() - start)
	return token, err
}

// raw is the latest token as it was written. The end of <a/> is empty.
func (t *tokens) raw() []byte { return t.pending[:t.length] }

// text reads to the end of the current cell or shared string. It leaves out
// formulas, and the pronunciation guides of Japanese text.
func (t *tokens) text() (string, error) {
	var text []byte
	wanted, guide := false, false
	for depth := 1; depth > 0; {
		token, err := t.next()
		if err != nil {
			return "", damaged(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			guide = guide || token.Name.Local == "rPh"
			wanted = !guide && (token.Name.Local == "t" || token.Name.Local == "v")
		case xml.EndElement:
			depth--
			wanted, guide = false, guide && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				text = append(text, token[:min(len(token), maxKeptBytes-len(text))]...)
			}
		}
	}
	return unescapeControls(string(text)), nil
}

var controlPattern = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescapeControls reads _x000D_, Excel's spelling of what XML cannot hold.
func unescapeControls(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return controlPattern.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name && attr.Name.Space == "" {
			return attr.Value
		}
	}
	return ""
}
