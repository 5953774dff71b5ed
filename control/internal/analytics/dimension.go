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
	DimChannel
	DimRule
	NumDimensions
)

// Dimensions names every breakdown and filter. Callers must not change it.
var Dimensions = [NumDimensions]string{
	"country", "region", "city", "device", "os", "browser", "language", "referrer", "channel", "rule",
}

// The values that Pipit itself gives a dimension.
const (
	Unknown     = agent.Unknown
	Direct      = "direct"  // no referrer, or no channel
	DefaultRule = "default" // no rule matched
	qrChannel   = "qr"
	Other       = "other" // the values of a breakdown that are not listed

	MaxValueRunes = 128
)

// printable makes any bytes fit to show: valid UTF-8 of a bounded length, without control characters.
func printable(text string) string {
	runes := 0
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		runes++
		if runes > MaxValueRunes || unicode.IsControl(r) {
			return -1
		}
		return r
	}, text))
}

// countryOf reads a proxy's header, and returns "" for the codes that mean "nowhere".
func countryOf(header []byte) string {
	code := strings.ToUpper(string(header))
	notLetter := func(r rune) bool { return r < 'A' || r > 'Z' }
	if len(code) != 2 || code == "XX" || code == "ZZ" || strings.ContainsFunc(code, notLetter) {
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
	return cmp.Or(strings.Join(parts, "-"), Unknown)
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
		return Direct
	}
	parsed, err := url.Parse(string(origin))
	if err != nil {
		return Unknown
	}
	return cmp.Or(printable(strings.ToLower(strings.TrimSuffix(parsed.Hostname(), "."))), Unknown)
}

func channelOf(source []byte) string {
	text, err := url.QueryUnescape(string(source))
	if err != nil {
		text = string(source)
	}
	return cmp.Or(printable(text), Direct)
}

func ruleOf(label []byte) string { return cmp.Or(printable(string(label)), DefaultRule) }

func placeOf(name string) string { return cmp.Or(printable(name), Unknown) }

// RuleAndChannel returns the values that those dimensions have for what an edge saw of a click.
func RuleAndChannel(label, source []byte, qr bool) (rule, channel string) {
	if qr {
		return ruleOf(label), qrChannel
	}
	return ruleOf(label), channelOf(source)
}
