package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// List is immutable, and so safe for concurrent use.
type List struct {
	reserved  map[string]struct{}
	offensive [buckets][]string
}

// Refuses returns the word that rules out a custom code: a reserved word that is the
// whole code, or an offensive one set apart by separators, capitals or a number.
func (l *List) Refuses(code string) (word string, ok bool) {
	code = norm.NFKC.String(code) // full-width and mathematical letters read as plain ones
	runes, lowered := []rune(code), strings.ToLower(code)
	if _, ok := l.reserved[lowered]; ok {
		return lowered, true
	}
	for start := 0; len(lowered) >= minWordBytes; start++ {
		for _, word := range l.offensive[bucket(lowered)] {
			if !startsWith(lowered, word) {
				continue
			}
			text := lowered[:len(word)]
			// 455 is a room, and a55 a phone.
			number := text != word && !strings.ContainsFunc(text[1:], unicode.IsLetter)
			if !number && isBoundary(runes, start) && isBoundary(runes, start+utf8.RuneCountInString(word)) {
				return word, true
			}
		}
		_, size := utf8.DecodeRuneInString(lowered)
		lowered = lowered[size:]
	}
	return "", false
}

// RefusesGenerated reports whether a generated code, which is ASCII, is a reserved word or has
// an offensive one anywhere in it. It does not allocate.
func (l *List) RefusesGenerated(code string) bool {
	for rest := code; len(rest) >= minWordBytes; rest = rest[1:] {
		for _, word := range l.offensive[bucket(rest)] {
			if startsWith(rest, word) {
				return true
			}
		}
	}
	var lowered [maxWordBytes]byte
	if len(code) > len(lowered) {
		return false
	}
	for i := range len(code) {
		lowered[i] = lower(code[i])
	}
	_, reserved := l.reserved[string(lowered[:len(code)])]
	return reserved
}
