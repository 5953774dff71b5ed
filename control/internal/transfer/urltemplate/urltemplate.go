package urltemplate

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"pipit/control/internal/plumbing/gaps"
	"pipit/control/internal/transfer/option"
)

// Template is a URL with named gaps.
type Template struct {
	gaps.Text
	parts []part // in which each gap lies
}

type part int

const (
	host part = iota
	path
	queryOrFragment
)

var schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)

// Parse reads a template. {{ and }} stand for the braces themselves.
func Parse(text string) (*Template, error) {
	parsed, err := gaps.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	t := &Template{Text: parsed}
	var skeleton strings.Builder
	for i := range parsed.Names {
		skeleton.WriteString(parsed.Literals[i])
		if skeleton.Len() == 0 {
			return nil, option.Errorf("must start with a scheme such as https://; for a column of whole URLs use %s",
				option.URLColumn)
		}
		t.parts = append(t.parts, partAfter(skeleton.String()))
		skeleton.WriteByte('_')
	}
	if len(t.Names) == 0 && t.Literals[0] == "" {
		return nil, errors.New("is empty")
	}
	return t, nil
}

// partAfter says in which part of a URL the text that follows start lies.
func partAfter(start string) part {
	if strings.ContainsAny(start, "?#") {
		return queryOrFragment
	}
	scheme := schemePattern.FindString(start)
	rest := start[len(scheme):]
	web := strings.EqualFold(scheme, "http:") || strings.EqualFold(scheme, "https:")
	opaque := scheme != "" && !web && !strings.HasPrefix(rest, "//") // mailto:, tel:
	if opaque || strings.ContainsAny(strings.TrimLeft(rest, `/\`), `/\`) {
		return path
	}
	return host
}

// Expand fills the gaps with one value for each of Names.
func (t *Template) Expand(values []string) (string, error) {
	out := make([]byte, 0, 128)
	for i, name := range t.Names {
		out = append(out, t.Literals[i]...)
		switch value, part := values[i], t.parts[i]; {
		case value == "":
			return "", fmt.Errorf("%s: is empty", name)
		case part == host && strings.ContainsFunc(value, notInLabel):
			return "", fmt.Errorf("%s: %.60q goes in the host name, where only letters, digits and '-' may stand",
				name, value)
		case part == host:
			out = append(out, value...)
		case part == path && (value == "." || value == ".."): // browsers resolve these even when escaped
			return "", fmt.Errorf("%s: %q in a path would lead to another page", name, value)
		default:
			// Every part reads %20 as a space; '+' is one only in some queries.
			out = append(out, strings.ReplaceAll(url.QueryEscape(value), "+", "%20")...)
		}
	}
	return string(append(out, t.Literals[len(t.Names)]...)), nil
}

// notInLabel includes the dot, with which a value could name someone else's domain.
func notInLabel(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
