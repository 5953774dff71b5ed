package agent

import "bytes"

const (
	fullWeight = 1000 // q=1 in thousandths, the header's own precision
	maxTag     = 35   // the length that RFC 5646 asks implementations to hold
	maxSubtag  = 8
)

// Language returns the most preferred tag of an Accept-Language header, as a subslice in its
// original case. The earlier tag wins a tie, and "*" and tags with q=0 never win.
// It returns nil if there is no such tag or the header is malformed.
func Language(acceptLanguage []byte) []byte {
	return LanguageAmong(acceptLanguage, nil)
}

// LanguageAmong is Language over only the tags for which offered is true. A nil offered takes all.
func LanguageAmong(acceptLanguage []byte, offered func(tag []byte) bool) []byte {
	rest := acceptLanguage
	if len(rest) > maxHeader {
		// Cut between entries: one that lost its weight would count as a first choice.
		rest = rest[:bytes.LastIndexByte(clip(rest), ',')+1]
	}
	var best []byte
	bestWeight := 0
	for len(rest) > 0 {
		var entry []byte
		entry, rest, _ = bytes.Cut(rest, []byte(","))
		tag, parameter, weighted := bytes.Cut(entry, []byte(";"))
		tag = trimBlanks(tag)
		if len(tag) == 0 && !weighted {
			continue
		}
		weight, ok := fullWeight, true
		if weighted {
			weight, ok = parseWeight(trimBlanks(parameter))
		}
		wildcard := string(tag) == "*"
		if !ok || !wildcard && !isTag(tag) {
			return nil
		}
		if weight > bestWeight && !wildcard && (offered == nil || offered(tag)) {
			best, bestWeight = tag, weight
		}
	}
	return best
}

func trimBlanks(s []byte) []byte {
	return bytes.Trim(s, " \t")
}

// parseWeight reads "q=0.8" as 800. Digits past the third decimal, which some clients print
// from a float, are dropped.
func parseWeight(parameter []byte) (weight int, ok bool) {
	if !startsAny(parameter, "q=0", "q=1", "Q=0", "Q=1") {
		return 0, false
	}
	weight = int(parameter[2]-'0') * fullWeight
	decimals, dotted := bytes.CutPrefix(parameter[3:], []byte("."))
	if !dotted && len(decimals) > 0 {
		return 0, false
	}
	place := fullWeight
	for _, c := range decimals {
		if !isDigit(c) {
			return 0, false
		}
		place /= 10
		weight += int(c-'0') * place
	}
	return weight, weight <= fullWeight
}

func isTag(tag []byte) bool {
	if len(tag) > maxTag {
		return false
	}
	length, primary := 0, true
	for _, c := range tag {
		switch {
		case c == '-' && length > 0:
			length, primary = 0, false
		case length < maxSubtag && (isLetter(c) || isDigit(c) && !primary):
			length++
		default:
			return false
		}
	}
	return length > 0
}
