package layout

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// DomainName returns a domain as the server spells it. For localhost and IP
// addresses it returns "", the default domain.
func DomainName(text string) (string, error) {
	host := strings.TrimSuffix(withoutScheme(text), "/")
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || text == "" {
		return "", nil
	}
	name, err := idna.Lookup.ToASCII(strings.TrimSuffix(host, "."))
	if err != nil || name == "" {
		return "", fmt.Errorf("%.100q is not a domain name", text)
	}
	if name == "localhost" {
		return "", nil
	}
	return name, nil
}

// splitShortURL reads https://s.example/code, s.example/code, /code/ or code. A root link has no code.
func splitShortURL(text string) (domain, code string, err error) {
	path := withoutScheme(text)
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	host, rest, hasPath := strings.Cut(path, "/")
	if strings.Contains(text, "://") || hasPath && (strings.ContainsAny(host, ".:") || host == "localhost") {
		domain, err = DomainName(host)
		if err != nil {
			return "", "", err
		}
		path = rest
	}
	code, err = url.PathUnescape(strings.Trim(path, "/"))
	if err != nil {
		return domain, "", fmt.Errorf("%.100q has no readable code after the domain", text)
	}
	return domain, code, nil
}

func withoutScheme(text string) string {
	if _, rest, found := strings.Cut(text, "://"); found {
		return rest
	}
	return text
}

var (
	tagEscaper   = strings.NewReplacer(`\`, `\\`, "|", `\|`)
	tagUnescaper = strings.NewReplacer(`\\`, `\`, `\|`, "|", "|", "\x00")
)

func joinTags(tags []string) string {
	escaped := make([]string, len(tags))
	for i, tag := range tags {
		escaped[i] = tagEscaper.Replace(tag)
	}
	return strings.Join(escaped, "|")
}

// splitTags takes a comma as part of a tag wherever the file separates with bars.
func splitTags(text, layout string) []string {
	separators := ",;"
	if layout == pipitCSV || strings.Contains(text, "|") {
		text, separators = tagUnescaper.Replace(text), "\x00"
	} else if layout == "Shlink" {
		separators = ""
	}
	var tags []string
	for tag := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		tag = strings.TrimSpace(tag)
		if tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
