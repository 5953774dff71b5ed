package dashboard

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// namePattern matches a quotation, which is left alone, or a word.
var (
	namePattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S*[^\s,;:]`)
	rulePattern = regexp.MustCompile(`^rules\[(\d+)\](?:\.split\[(\d+)\])?(?:\.[a-z.]+)?$`)
)

// Say words a message for the page: a sentence with the page's names for things, and what the viewer typed unchanged.
func (v *visit) Say(message string) string {
	message = namePattern.ReplaceAllStringFunc(message, func(word string) string {
		if v.typed(word) {
			return word
		}
		return pageName(word)
	})
	if first, _, _ := strings.Cut(message, " "); v.typed(first) {
		return strings.TrimSuffix(message, ".") + "."
	}
	return sentence(message)
}

// typed reports whether the word is the whole value of a control.
func (v *visit) typed(word string) bool {
	for _, values := range v.Form {
		if slices.ContainsFunc(values, func(value string) bool { return strings.TrimSpace(value) == word }) {
			return true
		}
	}
	return false
}

func pageName(word string) string {
	if label := controlLabels[word]; label != "" && strings.Contains(word, "_") { // no ordinary word
		return "“" + label + "”"
	}
	indexes := rulePattern.FindStringSubmatch(word)
	if indexes == nil {
		return word
	}
	ordinal := func(index string) string {
		i, _ := strconv.Atoi(index) // digits, by the pattern
		return strconv.Itoa(i + 1)
	}
	if indexes[2] == "" {
		return "Rule " + ordinal(indexes[1])
	}
	return "variant " + ordinal(indexes[2]) + " of Rule " + ordinal(indexes[1])
}
