package destination

import (
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// parseAsBrowser follows the URL Standard, and words its refusals for people.
func parseAsBrowser(text string) (*whatwg.Url, error) {
	parsed, err := whatwg.Parse(text)
	if err != nil && whatwgerrors.Type(err) == whatwgerrors.DomainToASCII {
		parsed, err = parseWithOpaquePunycode(text)
	}
	if err != nil {
		return nil, errors.New(reason(whatwgerrors.Type(err)))
	}
	return parsed, nil
}

// parseWithOpaquePunycode hides an ASCII host's xn-- labels from the library,
// which checks their Punycode. The standard takes such a host as it is.
func parseWithOpaquePunycode(text string) (*whatwg.Url, error) {
	var ascii string
	hide := func(_ *whatwg.Url, host string) string {
		decoded, err := url.PathUnescape(host)
		if err != nil || strings.ContainsFunc(decoded, func(r rune) bool { return r == '%' || r >= utf8.RuneSelf }) {
			return host
		}
		ascii = strings.ToLower(decoded)
		return strings.ReplaceAll(ascii, "xn--", "x")
	}
	restore := func(*whatwg.Url, string) string { return ascii }
	return whatwg.NewParser(whatwg.WithPreParseHostFunc(hide), whatwg.WithPostParseHostFunc(restore)).Parse(text)
}

const badIPv6 = "has an invalid IPv6 address"

func reason(fault whatwgerrors.ErrorType) string {
	switch fault {
	case whatwgerrors.HostMissing:
		return "has no host name"
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return "has a port that is not a number from 0 to 65535"
	case whatwgerrors.DomainInvalidCodePoint, whatwgerrors.HostInvalidCodePoint:
		return "has a space, or another character that is not allowed, in its host name"
	case whatwgerrors.DomainToASCII:
		return "has a host name that is not a valid domain name"
	case whatwgerrors.IPv4EmptyPart, whatwgerrors.IPv4TooManyParts, whatwgerrors.IPv4NonNumericPart,
		whatwgerrors.IPv4OutOfRangePart:
		return "has a host that ends in a number but is not an IPv4 address"
	}
	if strings.Contains(string(fault), "IPv6") { // the library has ten kinds
		return badIPv6
	}
	return "is not a valid URL"
}
