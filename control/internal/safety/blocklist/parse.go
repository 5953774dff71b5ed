package blocklist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

const (
	// MaxEntries limits the distinct entries of one list.
	MaxEntries = 2_000_000
	// MaxLineBytes is the size above which a line is skipped.
	MaxLineBytes = 32 << 10
)

// parse skips lines that it cannot read, because every public list has a few.
// If they outnumber the rest, this is an error page or another format.
func parse(data []byte) (*content, error) {
	text, err := decode(data, MaxBytes)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("<")) {
		return nil, errors.New("is a web page, not a list; use the address of the raw file")
	}
	c, read := newContent(), 0
	for number := 1; len(text) > 0; number++ {
		var line []byte
		line, text = cutLine(text)
		fields := fieldsOf(string(line[:min(len(line), MaxLineBytes)]))
		switch {
		case len(fields) == 0:
		case len(line) <= MaxLineBytes && c.addLine(fields):
			read++
		default:
			c.skipped++
			if c.skipped == 1 {
				c.firstSkipped = number
			}
		}
		if c.count > MaxEntries {
			return nil, fmt.Errorf("has more than %d entries", MaxEntries)
		}
	}
	if c.skipped > read {
		return nil, fmt.Errorf(
			"is not a list of hosts or URLs, one a line: %d of %d lines cannot be read, starting with line %d",
			c.skipped, c.skipped+read, c.firstSkipped)
	}
	return c, nil
}

func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 {
		return text, nil
	}
	if bytes.HasPrefix(text[end:], []byte("\r\n")) {
		return text[:end], text[end+2:]
	}
	return text[:end], text[end+1:]
}

// fieldsOf returns the words before a line's comment. Joined files have byte-order marks in the middle.
func fieldsOf(line string) []string {
	fields := strings.FieldsFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a'
	})
	for i, field := range fields {
		if strings.IndexByte("#!;", field[0]) >= 0 || field == "//" || i == 0 && strings.HasPrefix(field, "//") {
			return fields[:i]
		}
		if name, _, found := strings.Cut(field, "#"); found && !strings.ContainsAny(name, "/?") {
			return append(fields[:i], name)
		}
	}
	return fields
}

func (c *content) addLine(fields []string) bool {
	first := fields[0]
	switch {
	case len(fields) > 1 && isAddress(first):
		understood := true
		for _, name := range fields[1:] {
			understood = (isMachineName(name) || c.addName(name)) && understood
		}
		return understood
	case len(fields) > 1:
		return strings.Contains(first, "://") && c.addURL(strings.Join(fields, " "))
	}
	first = strings.Trim(first, `"`)
	return c.addName(first) || c.addURL(first)
}

// isMachineName reports the names that open a hosts file and block nothing.
func isMachineName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "ip6-") && !strings.Contains(name, ".") ||
		slices.Contains([]string{"localhost", "localhost.localdomain", "local", "broadcasthost", "0.0.0.0"}, name)
}

// addName takes a top-level domain only as *.zip, so that a heading such as "link" cannot block one.
func (c *content) addName(name string) bool {
	host, ok := hostEntry(name)
	if !ok || !strings.ContainsAny(host, ".:") && !strings.HasPrefix(name, "*.") {
		return false
	}
	c.addHost(host)
	return true
}

func (c *content) addURL(text string) bool {
	if scheme, _, found := strings.Cut(text, "://"); !found || strings.ContainsAny(scheme, "/?") {
		end := strings.IndexAny(text, "/?:")
		if end < 0 || strings.Contains(text[:end], "@") || isRange(text) {
			return false
		}
		text = "http://" + text
	}
	u, err := whatwg.Parse(text)
	if err != nil {
		return false
	}
	host, ok := hostEntry(u.Hostname())
	if !ok || !strings.ContainsAny(host, ".:") {
		return false
	}
	c.addPage(newTarget(host, u.Port(), u.Pathname(), u.Query()))
	return true
}

// isRange reports text such as 192.0.2.0/24, which would otherwise pass for a URL.
func isRange(text string) bool {
	address, bits, _ := strings.Cut(text, "/")
	return isAddress(address) && bits != "" && strings.Trim(bits, "0123456789") == ""
}
