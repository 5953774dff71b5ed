package linkkey

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

// Candidate is one link that a request path may mean.
type Candidate struct {
	Code string
	// Rest is what follows the code, as it was sent, starting with '/'. A
	// candidate with a Rest matches only a link that forwards paths.
	Rest string
}

const (
	// maxTrimmed bounds the closing punctuation that is taken off a path.
	maxTrimmed = 8
	// maxPrefixes bounds the segments of a code that forwards paths.
	maxPrefixes = 4
	// MaxForwardingSlashes is how many '/' the code of a link that forwards paths may have.
	MaxForwardingSlashes = maxPrefixes - 1

	// closing is what sentences and mail programs leave at the end of a link.
	closing = "/.,;:!?)]}>'\"* \u00a0。，、；：！？）】」』》’”…"
)

// Candidates lists what a raw request path, without its query, may mean. The
// first one that exists wins: the path itself, then the path with less and less
// closing punctuation, then its leading segments from the longest down.
func Candidates(rawPath string, caseInsensitive bool) []Candidate {
	rawPath = strings.TrimPrefix(rawPath, "/")
	var found []Candidate
	add := func(code, rest string) {
		if len(code) > 3*MaxCodeBytes { // composing shrinks text by a factor of three at most
			return
		}
		if code = Fold(code, caseInsensitive); CheckCode(code) == nil {
			found = append(found, Candidate{code, rest})
		}
	}
	if path, err := url.PathUnescape(rawPath); err == nil {
		add(path, "")
		for range maxTrimmed {
			last, size := utf8.DecodeLastRuneInString(path)
			if size == 0 || !strings.ContainsRune(closing, last) {
				break
			}
			path = path[:len(path)-size]
			add(path, "")
		}
	}
	var slashes []int
	for i := 0; i < len(rawPath) && len(slashes) < maxPrefixes; i++ {
		if rawPath[i] == '/' {
			slashes = append(slashes, i)
		}
	}
	for i := len(slashes) - 1; i >= 0; i-- {
		if code, err := url.PathUnescape(rawPath[:slashes[i]]); err == nil {
			add(code, rawPath[slashes[i]:])
		}
	}
	return found
}
