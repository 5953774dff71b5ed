package linkkey

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Candidate is one link that a request path may mean.
type Candidate struct {
	Code string
	// Rest is what follows the code, as it was sent, starting with '/'. A
	// candidate with a Rest matches only a link that forwards paths.
	Rest string
}

const (
	// maxTrimmed bounds the closing punctuation that is taken off a path.
	maxTrimmed = 8
	// maxPrefixes bounds the segments of a code that forwards paths.
	maxPrefixes = 4
	// maxRespelt bounds the other spellings of emoji that one path adds.
	maxRespelt = 16
	// MaxForwardingSlashes is how many '/' the code of a link that forwards paths may have.
	MaxForwardingSlashes = maxPrefixes - 1
)

// Candidates lists what a raw request path, without its query, may mean. The
// first one that exists wins: the path itself, then the path with less and less
// closing punctuation, then its leading segments from the longest down. Each is
// followed by the other spellings of its emoji.
func Candidates(rawPath string, caseInsensitive bool) []Candidate {
	list := candidates{caseInsensitive: caseInsensitive}
	list.addTrimmed(decode(rawPath))
	rawPath = strings.TrimPrefix(rawPath, "/")
	var slashes []int
	for i := 0; i < len(rawPath) && len(slashes) < maxPrefixes; i++ {
		if rawPath[i] == '/' {
			slashes = append(slashes, i)
		}
	}
	for _, slash := range slices.Backward(slashes) {
		list.add(unescape(rawPath[:slash]), rawPath[slash:])
	}
	return list.found
}

// Previewed lists the links whose preview a raw path may ask for, with a '+' after the code.
func Previewed(rawPath string, caseInsensitive bool) []Candidate {
	list := candidates{caseInsensitive: caseInsensitive}
	if code, ok := strings.CutSuffix(strings.TrimRightFunc(decode(rawPath), closes), "+"); ok {
		list.addTrimmed(code)
	}
	return list.found
}

// ScanMark follows the code in a QR code's URL. Of the characters in the symbol's dense mode, it is one that no code
// can have, and that every release takes for closing punctuation, so an edge that does not know it still redirects.
const ScanMark = "*"

// Scanned reports whether a raw path is a stored code followed by ScanMark and nothing else.
func Scanned(rawPath, code string, caseInsensitive bool) bool {
	text, marked := strings.CutSuffix(decode(rawPath), ScanMark)
	return marked && Fold(text, caseInsensitive) == code
}

// glue finds a parameter that was added as if the URL had a query already, or with its '?' escaped.
// It takes an '=', so that AT&T does not mean AT.
var glue = regexp.MustCompile(`(?i)(?:&|%26|%3F)(?:amp(?:;|%3B))?([\w.-]+(=|%3D).*)`)

// Unglue splits a raw path from the parameters that are glued to it, which it returns as a raw query.
func Unglue(rawPath string) (path, query string) {
	if !strings.ContainsAny(rawPath, "&%") {
		return rawPath, ""
	}
	at := glue.FindStringSubmatchIndex(rawPath)
	if at == nil {
		return rawPath, ""
	}
	query = rawPath[at[2]:]
	if escapedWhole := rawPath[at[4]] == '%'; escapedWhole {
		query = unescape(query)
	}
	return rawPath[:at[0]], strings.ReplaceAll(query, "&amp;", "&")
}

// decode returns the text of a raw path, without its first slash and its glued parameters.
func decode(rawPath string) string {
	path, _ := Unglue(strings.TrimPrefix(rawPath, "/"))
	return unescape(path)
}

// unescape decodes text, and drops the invisible marks that no code can have. Badly escaped text gives nothing.
func unescape(raw string) string {
	text, _ := url.PathUnescape(raw)
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) && !modifies(r) {
			return -1
		}
		return r
	}, text)
}

// closes reports what sentences, messengers and mail programs leave at the end of a link.
func closes(r rune) bool {
	switch r {
	case '-', '_': // more likely a longer code that was cut short
		return false
	case '>', joiner, '\ufffc':
		return true
	}
	return unicode.In(r, unicode.P, unicode.White_Space, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

type candidates struct {
	caseInsensitive bool
	found           []Candidate
	respelt         int
}

func (c *candidates) addTrimmed(path string) {
	c.add(path, "")
	for range maxTrimmed {
		last, size := utf8.DecodeLastRuneInString(path)
		if !closes(last) {
			return
		}
		path = path[:len(path)-size]
		c.add(path, "")
	}
}

func (c *candidates) add(code, rest string) {
	if len(code) > 3*MaxCodeBytes { // composing shrinks text by a factor of three at most
		return
	}
	code = Fold(code, c.caseInsensitive)
	if !c.put(Candidate{code, rest}) {
		return
	}
	for _, spelling := range spellings(code) {
		if c.respelt < maxRespelt && c.put(Candidate{Fold(spelling, false), rest}) {
			c.respelt++
		}
	}
}

// put reports whether the candidate is possible and new.
func (c *candidates) put(candidate Candidate) bool {
	if CheckCode(candidate.Code) != nil || slices.Contains(c.found, candidate) {
		return false
	}
	c.found = append(c.found, candidate)
	return true
}
