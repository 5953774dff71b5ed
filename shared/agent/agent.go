// Package agent reads the User-Agent and Accept-Language headers.
//
// The edge routes by these answers and control counts by them, so both use this one package.
// No function allocates, keeps its argument, or does more work for a very long header.
package agent

import "bytes"

// Unknown is the device, system or browser of an agent that does not reveal it.
const Unknown = "unknown"

// maxHeader bounds the work for one header. The wordiest in-app views stay under it.
const maxHeader = 512

func clip(header []byte) []byte {
	return header[:min(len(header), maxHeader)]
}

func has(s []byte, part string) bool {
	return bytes.Contains(s, []byte(part))
}

func hasAny(s []byte, parts ...string) bool {
	for _, part := range parts {
		if has(s, part) {
			return true
		}
	}
	return false
}

func starts(s []byte, prefix string) bool {
	return len(s) >= len(prefix) && string(s[:len(prefix)]) == prefix
}

func startsAny(s []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if starts(s, prefix) {
			return true
		}
	}
	return false
}

// firstComment returns the bounds of the text in the first parentheses, where a browser
// names its platform. Without parentheses, both are zero.
func firstComment(ua []byte) (from, to int) {
	from = bytes.IndexByte(ua, '(') + 1
	if from == 0 {
		return 0, 0
	}
	length := bytes.IndexByte(ua[from:], ')')
	if length < 0 {
		return from, len(ua)
	}
	return from, from + length
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
