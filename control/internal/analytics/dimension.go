package analytics

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"pipit/shared/agent"
)

// The order of the dimensions is part of the stored formats.
const (
	dimCountry = iota
	dimRegion
	dimCity
	dimDevice
	dimOS
	dimBrowser
	dimLanguage
	dimReferrer
	dimChannel
	dimRule
	dimensions
)

// Dimensions names every breakdown and filter. Callers must not change it.
var Dimensions = [dimensions]string{"country", "region", "city", "device", "os", "browser", "language", "referrer", "channel", "rule"}

const (
	unknown     = agent.Unknown
	direct      = "direct"  // no referrer, or no channel
	defaultRule = "default" // no rule matched
	qrChannel   = "qr"
	other       = "other" // the values of a breakdown that are not listed

	maxValueRunes = 128
)

// printable makes any bytes fit to show: valid UTF-8 of a bounded length, without control characters.
func printable(text string) string {
	runes := 0
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if runes++; runes > maxValueRunes || unicode.IsControl(r) {
			return -1
		}
		return r
	}, text))
}

// countryOf reads a proxy's header, and returns "" for the codes that mean "nowhere".
func countryOf(header []byte) string {
	code := strings.ToUpper(string(header))
	if len(code) != 2 || code == "XX" || code == "ZZ" || strings.ContainsFunc(code, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return ""
	}
	return code
}

// languageOf returns the first choice in its conventional case, such as zh-Hant-TW.
func languageOf(header []byte) string {
	parts := strings.Split(strings.ToLower(string(agent.Language(header))), "-")
	for i, part := range parts {
		switch {
		case i > 0 && len(part) == 2:
			parts[i] = strings.ToUpper(part)
		case i > 0 && len(part) == 4:
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return cmp.Or(strings.Join(parts, "-"), unknown)
}

// originOf cuts a Referer before its path, which may be private and need not be well-formed.
func originOf(header []byte) []byte {
	_, rest, found := bytes.Cut(header, []byte("://"))
	if end := bytes.IndexAny(rest, "/?#"); found && end >= 0 {
		return header[:len(header)-len(rest)+end]
	}
	return header
}

func referrerOf(origin []byte) string {
	if len(origin) == 0 {
		return direct
	}
	parsed, err := url.Parse(string(origin))
	if err != nil {
		return unknown
	}
	return cmp.Or(printable(strings.ToLower(strings.TrimSuffix(parsed.Hostname(), "."))), unknown)
}

func channelOf(source []byte) string {
	text, err := url.QueryUnescape(string(source))
	if err != nil {
		text = string(source)
	}
	return cmp.Or(printable(text), direct)
}

func ruleOf(label []byte) string { return cmp.Or(printable(string(label)), defaultRule) }

func placeOf(name string) string { return cmp.Or(printable(name), unknown) }
