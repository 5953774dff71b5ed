package destination

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes is the size of the longest destination.
const MaxBytes = 16 << 10

// URL is a valid destination.
type URL struct {
	// Location is the given text if that is printable ASCII, with https:// before
	// it if it had no scheme. Otherwise it is the URL as a browser writes it.
	Location string
	// The rest is as a browser reads it.
	Scheme, Host, Port, Path, Query string
}

// Web reports an http or https URL.
func (u URL) Web() bool { return u.Scheme == "http" || u.Scheme == "https" }

// Unsafe are the schemes that run code or read the visitor's own data. No setting allows them.
var Unsafe = []string{"javascript", "data", "file", "vbscript", "blob", "about", "view-source", "filesystem"}

var (
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	// A host with a port looks like a scheme, as in example.com:8080/x. So does tel:123, which has no dot.
	hostPortPattern = regexp.MustCompile(`^(?i:localhost|[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+):[0-9]+([/?#]|$)`)
)

// Parse checks a destination. Its errors continue a sentence about the field.
func Parse(raw string) (URL, error) {
	if len(raw) > MaxBytes {
		return URL{}, tooLong(len(raw))
	}
	if u, ok := ordinary(raw); ok {
		return u, nil
	}
	return parseFully(raw)
}

func parseFully(raw string) (URL, error) {
	text := strings.TrimFunc(raw, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	if text == "" {
		return URL{}, errors.New("is required")
	}
	printable := true
	for _, r := range text {
		switch {
		case r < ' ' || r == 0x7f:
			return URL{}, fmt.Errorf("contains the control character %U", r)
		case r == utf8.RuneError:
			return URL{}, errors.New("contains text that is not valid UTF-8")
		case r == ' ' || r > 0x7f:
			printable = false
		}
	}
	scheme := schemePattern.FindString(text)
	guessed := scheme == "" || !strings.HasPrefix(text[len(scheme):], "/") && hostPortPattern.MatchString(text)
	if guessed {
		text = strings.TrimPrefix(text, "//")
		if strings.IndexAny(text, `/\?#.`) == 0 {
			return URL{}, errors.New("is relative; give a full URL such as https://example.com/page")
		}
		scheme, text = "https:", "https://"+text
	}
	u := URL{Location: text, Scheme: strings.ToLower(strings.TrimSuffix(scheme, ":"))}
	if slices.Contains(Unsafe, u.Scheme) {
		return URL{}, fmt.Errorf("has the scheme %s:, which is never allowed", u.Scheme)
	}
	if err := checkAuthority(u, text[len(scheme):]); err != nil {
		return URL{}, err
	}
	parsed, err := parseAsBrowser(text)
	if err != nil {
		return URL{}, err
	}
	u.Host, u.Port, u.Path, u.Query = parsed.Hostname(), parsed.Port(), parsed.Pathname(), parsed.Query()
	if guessed && !u.looksLikeAnAddress() {
		return URL{}, errors.New("is not a URL: it has no scheme and no host name such as example.com")
	}
	if !printable {
		u.Location = strings.ReplaceAll(parsed.Href(false), " ", "%20") // mailto: and its like keep their spaces
	}
	if len(u.Location) > MaxBytes {
		return URL{}, tooLong(len(u.Location))
	}
	return u, nil
}

// looksLikeAnAddress keeps a bare word, or a number such as 3.14, which a
// browser would read as the host 3.0.0.14, from passing for a URL without a scheme.
func (u URL) looksLikeAnAddress() bool {
	if _, err := netip.ParseAddr(u.Host); err == nil {
		return strings.HasPrefix(u.Location, "https://"+u.Host)
	}
	return u.Host == "localhost" || strings.ContainsAny(strings.TrimSuffix(u.Host, "."), ".:")
}

// checkAuthority refuses what browsers and other clients would read differently.
func checkAuthority(u URL, afterScheme string) error {
	authority, hasSlashes := strings.CutPrefix(afterScheme, "//")
	if !hasSlashes {
		if u.Web() { // in a Location header, https:page is relative to the short link
			return fmt.Errorf("needs // after %s:", u.Scheme) //nolint:revive,staticcheck // the colon is the scheme's
		}
		return nil
	}
	authority = strings.TrimLeft(authority, `/\`)
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	if strings.Contains(authority, "@") {
		return errors.New("has credentials (user@host), which can disguise where it leads")
	}
	if strings.HasPrefix(authority, "[[") || strings.Contains(authority, "]]") { // which the library lets pass
		return errors.New(badIPv6)
	}
	return nil
}

func tooLong(size int) error {
	return fmt.Errorf("takes %d bytes; the limit is 16 KiB (%d bytes)", size, MaxBytes)
}
