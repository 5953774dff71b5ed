package words

import (
	"strings"
	"unicode"
)

// isBoundary reports whether a word may start or end before code[i].
func isBoundary(code []rune, i int) bool {
	if i == 0 || i == len(code) {
		return true
	}
	before, after := code[i-1], code[i]
	switch {
	case !joins(before) || !joins(after):
		return true
	case unicode.IsDigit(before) != unicode.IsDigit(after):
		return !insideWord(code, i)
	case unicode.IsUpper(after): // bigSale, BIGSale
		return unicode.IsLower(before) || i+1 < len(code) && unicode.IsLower(code[i+1])
	}
	return false
}

// joins is false for separators, and for scripts that put no space between words.
func joins(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// insideWord reports whether the digits next to i stand for letters between other letters, as in cl4ss.
func insideWord(code []rune, i int) bool {
	const lettersAsDigits = "01345789"
	start, end := i, i
	for start > 0 && strings.ContainsRune(lettersAsDigits, code[start-1]) {
		start--
	}
	for end < len(code) && strings.ContainsRune(lettersAsDigits, code[end]) {
		end++
	}
	return start > 0 && end < len(code) && unicode.IsLetter(code[start-1]) && unicode.IsLetter(code[end])
}
