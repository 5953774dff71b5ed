package blocklist

import (
	"encoding/hex"
	"path"
	"slices"
	"strings"
)

// target is a URL without what can be respelled while it leads to the same page.
// Entries and the URLs checked against them take the same form.
type target struct {
	host, port string
	path       string   // empty for the root, and with no trailing slash
	parameters []string // sorted name=value pairs
}

func newTarget(host, port, rawPath, query string) target {
	t := target{host: host}
	if port != "80" && port != "443" { // the scheme does not count, so neither do the ports it implies
		t.port = port
	}
	t.path = strings.TrimSuffix(path.Clean("/"+strings.ReplaceAll(fold(rawPath), `\`, "/")), "/")
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter != "" {
			t.parameters = append(t.parameters, strings.ReplaceAll(fold(parameter), "+", " "))
		}
	}
	slices.Sort(t.parameters)
	t.parameters = slices.Compact(t.parameters)
	return t
}

// fold removes case and every layer of percent-encoding, in one pass.
func fold(text string) string {
	if !strings.Contains(text, "%") {
		return strings.ToLower(text)
	}
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		out = append(out, text[i])
		for n := len(out); n >= 3 && out[n-3] == '%'; n = len(out) {
			var decoded [1]byte
			if _, err := hex.Decode(decoded[:], out[n-2:]); err != nil {
				break
			}
			out = append(out[:n-3], decoded[0])
		}
	}
	return strings.ToLower(string(out))
}

// allows reports whether other has the port and the parameters that t insists on.
func (t target) allows(other target) bool {
	for _, parameter := range t.parameters {
		if _, ok := slices.BinarySearch(other.parameters, parameter); !ok {
			return false
		}
	}
	return t.port == "" || t.port == other.port
}

func (t target) String() string {
	text := t.host
	if strings.Contains(text, ":") {
		text = "[" + text + "]"
	}
	if t.port != "" {
		text += ":" + t.port
	}
	if len(t.parameters) == 0 {
		return text + t.path
	}
	return text + t.path + "?" + strings.Join(t.parameters, "&")
}
