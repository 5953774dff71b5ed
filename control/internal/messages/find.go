package messages

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// span is where a URL stands in a text.
type span struct{ from, to int }

var (
	// urlStart finds a scheme, or else a host name and the start of its path, if it has one.
	urlStart = regexp.MustCompile(`(?i:https?://)|` +
		`((?:[A-Za-z0-9][A-Za-z0-9-]*\.)+[A-Za-z][A-Za-z0-9-]+)((?::\d+)?[/?]\S|)`)
	// nextURL finds a second URL that follows the first with no space.
	nextURL = regexp.MustCompile(`(?i)[,;|・]https?://`)
	openers = map[rune]rune{')': '(', ']': '[', '}': '{'}
)

const (
	// addressSigns make a host name that follows them part of an e-mail address, a path or a parameter.
	addressSigns = `@/\_=`
	// joiners are part of the spelling of Persian and Indic words.
	joiners = "\u200c\u200d"
	// wordSigns stand within the words and names of Japanese, Hebrew, Tibetan and other scripts.
	wordSigns = "・＝゠〜־׳״་" + joiners
	// closing is what ends a sentence or an emphasis more often than a URL. IDs often end in '-' and '_', which stay.
	closing = `.,;:!?'*~|([{’–·・〜` + joiners
)

// findURLs finds what starts with http://, https:// or www., and host names that have a path.
// A host name alone is as often a brand, or two sentences with no space between them.
func findURLs(text string) (found []span) {
	for at := 0; ; {
		match := urlStart.FindStringSubmatchIndex(text[at:])
		if match == nil {
			return found
		}
		from, end := at+match[0], at+match[1]
		hasScheme := match[2] < 0
		if !hasScheme {
			end = at + match[3]
		}
		if !hasScheme && !isAddress(text[:from], text[from:end], text[end:], match[5] > match[4]) {
			at = end
			if strings.HasPrefix(text[end:], "://") { // its last part is a scheme, as in now.https://
				at = from + strings.LastIndexByte(text[from:end], '.')
			}
			continue
		}
		at = max(end, from+urlLength(text[from:]))
		if at > end || !hasScheme {
			found = append(found, span{from, at})
		}
	}
}

// isAddress tells a host name that stands for a URL from a file's name, and from part of an e-mail address or a path.
func isAddress(before, host, after string, hasPath bool) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	inWord := strings.ContainsRune(addressSigns, last) || endsInLabel(before) && !unspaced(last)
	if inWord || strings.HasPrefix(after, "@") {
		return false
	}
	top := host[strings.LastIndexByte(host, '.')+1:]
	if _, exists := publicsuffix.PublicSuffix("a." + strings.ToLower(top)); !exists {
		return false
	}
	// In capitals it is more likely a name, as ASP.NET/C# is.
	return strings.HasPrefix(strings.ToLower(host), "www.") || hasPath && top == strings.ToLower(top)
}

// endsInLabel reports a text that would be read as the start of a host name that follows it, as "café." would.
func endsInLabel(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(strings.TrimSuffix(text, "."), "-·"+joiners))
	return unicode.In(last, unicode.L, unicode.M, unicode.N)
}

// urlLength says how much of a text is the URL that it starts with.
func urlLength(text string) int {
	open, previous := map[rune]int{}, rune(0)
	end := strings.IndexFunc(text, func(r rune) bool {
		afterASCII := previous < utf8.RuneSelf && (unicode.IsLetter(previous) || unicode.IsDigit(previous))
		previous = r
		open[r]++
		if opener, closes := openers[r]; closes {
			return open[r] > open[opener]
		}
		if strings.ContainsRune(wordSigns, r) {
			return afterASCII
		}
		return !inURL(r) || afterASCII && unspaced(r)
	})
	if end >= 0 {
		text = text[:end]
	}
	// In a query, a second URL is a parameter of the first.
	if next := nextURL.FindStringIndex(text); next != nil && !strings.Contains(text[:next[0]], "?") {
		text = text[:next[0]]
	}
	return len(strings.TrimRight(text, closing))
}

func inURL(r rune) bool {
	if r < utf8.RuneSelf {
		return r > ' ' && r != 0x7f && !strings.ContainsRune("<>\"`", r)
	}
	// Titles of articles and values in queries have these signs, and those of currencies.
	return unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Sc) || strings.ContainsRune("’–·°×", r)
}

// unspaced reports the scripts in which a word may follow a URL with no space.
func unspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
