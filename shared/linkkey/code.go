package linkkey

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckCode says why a code, in NFC, could not be reached by a request.
func CheckCode(code string) error {
	if n := utf8.RuneCountInString(code); n == 0 || n > MaxCodeRunes {
		return fmt.Errorf("must have 1 to %d characters, not %d", MaxCodeRunes, n)
	}
	previous := '/'
	for _, r := range code {
		if !standsAlone(r) && (previous == '/' || !modifies(r)) {
			return fmt.Errorf("contains %q; use letters, digits, emoji, '-', '_', '.', '+', '&' and inner '/'", r)
		}
		previous = r
	}
	for segment := range strings.SplitSeq(code, "/") {
		switch segment {
		case "":
			return errors.New("may have '/' only between other characters")
		case ".", "..":
			return fmt.Errorf("has the path segment %q, which browsers remove", segment)
		}
	}
	return nil
}

func standsAlone(r rune) bool {
	return strings.ContainsRune("-_./+&", r) || unicode.IsLetter(r) || unicode.IsDigit(r) || isSymbol(r)
}

// isSymbol reports emoji and their like.
func isSymbol(r rune) bool {
	switch r {
	case '‼', '⁉', '〰', '〽', '↔', '⤴', '⤵', '◻', '◼', '◽', '◾':
		return true
	case utf8.RuneError, '\ufffc':
		return false
	}
	// The whole pictograph range, so that emoji newer than Go's tables pass.
	return unicode.Is(unicode.So, r) || r >= 0x1f000 && r <= 0x1faff
}

// modifies reports the accents, joiners and tags that belong to the character before them.
func modifies(r rune) bool {
	return unicode.IsMark(r) || r == joiner || r >= 0xe0020 && r <= 0xe007f
}
