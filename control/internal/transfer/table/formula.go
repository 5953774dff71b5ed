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

// DefuseID is Defuse, but for a phone number, which can call no function and must match the one in other lists.
func DefuseID(id string) string {
	if strings.Trim(id, "+-0123456789 ().") == "" {
		return id
	}
	return Defuse(id)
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
