// Package linkkey names a link, and says which links a request path may mean.
package linkkey

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
)

// MaxCodeRunes is the length of the longest code.
const MaxCodeRunes = 100

// MaxCodeBytes is the most that a code takes in UTF-8.
const MaxCodeBytes = 4 * MaxCodeRunes

// Key names a link for ever: no other link gets it, even after deletion.
type Key struct {
	Domain uint32
	Code   string // as Fold returns it
}

// Hash places the key in filters and slots. Snapshots depend on its values.
func (k Key) Hash() uint64 { return mix(k.Domain, xxhash.Sum64String(k.Code)) }

// Hash equals Key.Hash, for a code that is still in a request's buffer.
func Hash(domain uint32, code []byte) uint64 { return mix(domain, xxhash.Sum64(code)) }

func mix(domain uint32, code uint64) uint64 { return code + uint64(domain)*0x9e3779b97f4a7c15 }

func (k Key) String() string { return strconv.FormatUint(uint64(k.Domain), 10) + ":" + k.Code }

// Compare gives the order in which every transaction locks links.
func Compare(a, b Key) int {
	return cmp.Or(strings.Compare(a.Code, b.Code), cmp.Compare(a.Domain, b.Domain))
}

// Fold returns the form in which a code is stored and looked up.
func Fold(code string, caseInsensitive bool) string {
	if caseInsensitive {
		// Through upper case, so that letters with two lower-case forms (σ, ς) meet.
		code = strings.ToLower(strings.ToUpper(norm.NFC.String(code)))
	}
	return norm.NFC.String(code)
}

// Columns splits keys into the two arrays that SQL's unnest takes.
func Columns(keys []Key) (codes []string, domains []uint32) {
	codes, domains = make([]string, len(keys)), make([]uint32, len(keys))
	for i, k := range keys {
		codes[i], domains[i] = k.Code, k.Domain
	}
	return codes, domains
}
