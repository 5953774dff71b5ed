package destination

import "strings"

// byteSet has the characters that a browser leaves as they are in a part of a URL.
type byteSet [256]bool

func setOf(characters string) (set byteSet) {
	for _, c := range []byte(characters) {
		set[c] = true
	}
	return set
}

func (s *byteSet) has(text string) bool {
	for i := range len(text) {
		if !s[text[i]] {
			return false
		}
	}
	return true
}

const (
	lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
	inPath         = lowerAndDigits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._~!$&()*+,;=:@/%"
)

var hostBytes, pathBytes, queryBytes = setOf(lowerAndDigits + "-."), setOf(inPath), setOf(inPath + "?[]")

// ordinary reads a web URL in which a browser would change nothing, which most
// are, at a fraction of the full parser's cost. A fuzz target holds the two together.
func ordinary(text string) (u URL, ok bool) {
	scheme, rest, _ := strings.Cut(text, "://")
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	u = URL{Location: text, Scheme: scheme, Host: rest, Path: "/", Query: query}
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		u.Host, u.Path = rest[:slash], rest[slash:]
	}
	// A last label that starts with a digit could make the host an IP address.
	last := u.Host[strings.LastIndexByte(u.Host, '.')+1:]
	return u, u.Web() && last >= "a" && hostBytes.has(u.Host) && !strings.Contains(u.Host, "xn--") &&
		pathBytes.has(u.Path) && !strings.Contains(u.Path, "/.") && !strings.Contains(u.Path, "/%2") &&
		queryBytes.has(query) && queryBytes.has(fragment)
}
