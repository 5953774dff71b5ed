package destination

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mtibben/confusables"
	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

var hostPattern = regexp.MustCompile(`^(?:[A-Za-z]+://)?([A-Za-z0-9.-]+)(?:[:/?#]|$)`)

// Readable spells the international host of a URL, or a host alone, in its own letters.
// A host that could pass for another stays in Punycode, as it does in a browser.
func Readable(link string) string {
	at := hostPattern.FindStringSubmatchIndex(link)
	if at == nil {
		return link
	}
	stored := strings.ToLower(link[at[2]:at[3]])
	host, err := idna.Display.ToUnicode(stored)
	if err != nil || isASCII(host) {
		return link
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	ending := labels[len(labels)-1]
	for _, label := range labels {
		if isASCII(label) {
			continue
		}
		// Under an ending such as .рф, no host can pass for one in ASCII.
		if !inOneScript(label) || isASCII(ending) && isASCII(confusables.Skeleton(label)) {
			return link
		}
	}
	return link[:at[2]] + host + link[at[3]:]
}

func isASCII(text string) bool { return len(text) == utf8.RuneCountInString(text) }

func inOneScript(label string) bool {
	scripts := map[string]bool{}
	for _, r := range label {
		if r != '-' && (r < '0' || r > '9') {
			scripts[scriptOf(r)] = true
		}
	}
	return len(scripts) == 1 && !scripts[""]
}

// scriptOf returns "" for what is no letter of everyday writing: symbols, loose accents, phonetic signs.
func scriptOf(r rune) string {
	switch {
	case r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana):
		return "Han" // Japanese mixes them
	case !unicode.IsLetter(r) && !unicode.IsMark(r) || unicode.In(r, unicode.Common, unicode.Inherited):
		return ""
	case unicode.Is(unicode.Latin, r):
		if norm.NFD.String(string(r))[0] >= utf8.RuneSelf && !strings.ContainsRune("ßæðøþđħıłœə", r) {
			return ""
		}
	}
	for name, letters := range unicode.Scripts {
		if unicode.Is(letters, r) {
			return name
		}
	}
	return ""
}
