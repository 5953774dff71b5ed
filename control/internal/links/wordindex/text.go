package wordindex

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// Fold puts text in the form in which it is searched.
func Fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// Readable undoes a URL's percent-encoding.
func Readable(destination string) string {
	if text, err := url.PathUnescape(destination); err == nil {
		return text
	}
	return destination
}

// punycodeWord finds the blocks that have an international host in Punycode alone, as earlier versions wrote them.
// Blocks that have the host's own words leave it out.
const punycodeWord = "xn"

var punycodeLabel = regexp.MustCompile(`(?i)\bxn--[a-z0-9-]+`)

// International spells the Punycode labels of a URL as they are typed.
func International(destination string) string {
	if !strings.Contains(destination, "--") { // spares most links the pattern
		return destination
	}
	return punycodeLabel.ReplaceAllStringFunc(destination, func(label string) string {
		typed, _ := idna.Punycode.ToUnicode(strings.ToLower(label)) // a bad label comes back as it is
		return typed
	})
}

// eachIndexWord is EachWord for the index, and for the questions put to it.
func eachIndexWord(text string, visit func(string)) {
	EachWord(strings.ReplaceAll(Fold(text), punycodeWord+"--", " "), visit)
}

// EachWord splits folded text at all that is no letter or digit. In scripts
// without spaces each character is a word, and so is an emoji.
func EachWord(text string, visit func(string)) {
	start := 0
	for i, r := range text + " " {
		alone := r > 0x0dff && r != unicode.ReplacementChar &&
			unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So)
		if !alone && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 && start < i {
			visit(strings.ToValidUTF8(text[start:min(i, start+maxWordBytes)], ""))
		}
		start = -1
		if alone {
			visit(string(r))
		}
	}
}
