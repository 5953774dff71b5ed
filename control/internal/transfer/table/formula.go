package table

import "strings"

// Defuse puts an apostrophe before text that a spreadsheet would run as a
// formula. Text that looks defused already gets another, so that Restore is exact.
func Defuse(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Restore undoes Defuse.
func Restore(text string) string {
	if rest, found := strings.CutPrefix(text, "'"); found && risky(rest) {
		return rest
	}
	return text
}

func risky(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "' "), "=+-@\t\r\n＝＋－＠") == 0
}
