package behaviour

import (
	"bytes"
	"net/url"
)

// QRMarker is the query that our QR codes carry, so that scans count as a channel.
const QRMarker = "qr=1"

// nextPair cuts the first name=value pair off a raw query.
func nextPair(query []byte) (pair, name, value, rest []byte) {
	pair, rest, _ = bytes.Cut(query, []byte("&"))
	name, value, _ = bytes.Cut(pair, []byte("="))
	return pair, name, value, rest
}

// Parameter returns the first value of a parameter, still percent-encoded.
func Parameter(query []byte, want string) (value []byte, ok bool) {
	for len(query) > 0 {
		var name []byte
		_, name, value, query = nextPair(query)
		if decodesTo(name, want) {
			return value, true
		}
	}
	return nil, false
}

// FromQR reports whether a visit's query has the QR marker.
func FromQR(query []byte) bool {
	value, _ := Parameter(query, "qr")
	return string(value) == "1"
}

func decodesTo(raw []byte, want string) bool {
	if bytes.IndexByte(raw, '%') < 0 && bytes.IndexByte(raw, '+') < 0 {
		return string(raw) == want
	}
	return Decode(raw) == want
}

// Decode undoes a query's percent-encoding. Text that is not well encoded stays as it is.
func Decode(raw []byte) string {
	if text, err := url.QueryUnescape(string(raw)); err == nil {
		return text
	}
	return string(raw)
}
