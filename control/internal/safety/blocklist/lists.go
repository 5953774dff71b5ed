package blocklist

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Lists is safe for concurrent use. It matches nothing until Load has run.
type Lists struct {
	sources []*source
	now     func() time.Time
}

// New takes paths and http or https URLs, and reads none of them yet.
func New(sources []string, refresh time.Duration) (*Lists, error) {
	l := &Lists{now: time.Now}
	for i, location := range sources {
		s, err := newSource(strings.TrimSpace(location), refresh)
		if err != nil { // by position, since a malformed URL cannot be rid of its secrets
			return nil, fmt.Errorf("blocklist number %d %w", i+1, err)
		}
		l.sources = append(l.sources, s)
	}
	return l, nil
}

// Load reads the files that changed and the URLs that are due. A source that fails
// keeps its last good content, and is in the error of every call until it recovers.
func (l *Lists) Load(ctx context.Context) error {
	now, failures := l.now(), make([]error, len(l.sources))
	var group sync.WaitGroup
	for i, s := range l.sources {
		group.Go(func() { failures[i] = s.load(ctx, now) })
	}
	group.Wait()
	return errors.Join(failures...)
}

// Match takes the parts of a destination.URL, and names the entry and the list that cover it.
func (l *Lists) Match(host, port, path, query string) (reason string, ok bool) {
	host = canonicalHost(host)
	for _, s := range l.sources {
		if c := s.content.Load(); c != nil {
			if entry, ok := c.match(host, port, path, query); ok {
				return printable(entry) + " is on the blocklist " + s.name, true
			}
		}
	}
	return "", false
}

// printable keeps a decoded entry short, and fit for a log or a text column.
func printable(entry string) string {
	const maxRunes = 256
	runes := []rune(entry)
	if len(runes) > maxRunes {
		runes = append(runes[:maxRunes], '…')
	}
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}

// Fingerprint depends on the entries alone, not on their order or on where they came from.
func (l *Lists) Fingerprint() string {
	var sum uint64
	for _, s := range l.sources {
		if c := s.content.Load(); c != nil {
			sum += c.sum
		}
	}
	return fmt.Sprintf("%016x", sum)
}

// Complete reports whether every source has loaded at least once.
func (l *Lists) Complete() bool {
	for _, s := range l.sources {
		if s.content.Load() == nil {
			return false
		}
	}
	return true
}

// Len adds up the distinct entries of each list.
func (l *Lists) Len() (entries int) {
	for _, s := range l.sources {
		if c := s.content.Load(); c != nil {
			entries += c.count
		}
	}
	return entries
}
