package behaviour

import (
	"bytes"
	"strings"
)

// ClickIDParameter carries a click ID in the destination of a link that tracks conversions.
const ClickIDParameter = "pipit_id"

// AppendLocation appends the destination with the visit's path and query
// forwarded as the options say. The destination's own bytes never change, and
// its parameters win over the visitor's. rest must have passed StaysBelow.
func (o *Options) AppendLocation(dst []byte, destination, rest string, query []byte) []byte {
	if !o.ForwardPath {
		rest = ""
	}
	if !o.ForwardQuery {
		query = nil
	}
	if rest == "" && len(query) == 0 {
		return append(dst, destination...)
	}
	return o.appendJoined(dst, destination, rest, query, QRMarker)
}

// AddQuery gives a destination those parameters of another URL's query that it lacks.
func AddQuery(destination, query string) string {
	var plain Options
	return string(plain.appendJoined(nil, destination, "", []byte(query), ""))
}

// appendJoined leaves the pair called dropped out of the query.
func (o *Options) appendJoined(dst []byte, destination, rest string, query []byte, dropped string) []byte {
	head, fragment := cutBefore(destination, '#')
	path, own := cutBefore(head, '?')
	if rest != "" {
		path = strings.TrimSuffix(path, "/")
	}
	dst = append(appendPrintable(append(dst, path...), rest), own...)

	separator := "&"
	if own == "" {
		separator = "?"
	} else if own == "?" || strings.HasSuffix(own, "&") {
		separator = ""
	}
	owned := []byte(strings.TrimPrefix(own, "?"))
	for len(query) > 0 {
		var pair, name []byte
		pair, name, _, query = nextPair(query)
		if len(pair) == 0 || string(pair) == dropped {
			continue
		}
		if o.TrackConversions && decodesTo(name, ClickIDParameter) { // the edge adds this click's own
			continue
		}
		if _, taken := Parameter(owned, Decode(name)); !taken {
			dst = appendPrintable(append(dst, separator...), pair)
			separator = "&"
		}
	}
	return append(dst, fragment...)
}

// StaysBelow reports whether a forwarded path cannot climb out of the
// destination's path, however a browser or a server decodes it.
func StaysBelow(rest string) bool {
	isSlash := func(r rune) bool { return r == '/' || r == '\\' }
	for segment := range bytes.FieldsFuncSeq([]byte(pathSpellings.Replace(rest)), isSlash) {
		if name, _, _ := bytes.Cut(segment, []byte(";")); string(name) == ".." {
			return false
		}
	}
	return true
}

var pathSpellings = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "%5c", "/", "%5C", "/")

func cutBefore(s string, mark byte) (before, from string) {
	if i := strings.IndexByte(s, mark); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// appendPrintable keeps a visitor's bytes from ending the header or starting a fragment.
func appendPrintable[T string | []byte](dst []byte, text T) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c >= 0x7f || c == '#' {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
