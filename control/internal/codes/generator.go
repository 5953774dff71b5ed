package codes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// alphabets has, for each name, its characters on a case-sensitive and a case-insensitive domain.
var alphabets = map[string][2]string{
	"base62": {"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
		"0123456789abcdefghijklmnopqrstuvwxyz"},
	"base58": {"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz", "23456789abcdefghjkmnpqrstuvwxyz"},
}

// randomBits is the strength of a random code.
const randomBits = 128

// LooksRandom tells a generated code's style by its length. No alphabet has more than 6 bits to a character.
func LooksRandom(code string) bool {
	return 6*len(code[strings.LastIndexAny(code, Separators)+1:]) >= randomBits
}

// Separators can end the prefix of a generated code.
const Separators = "/-_."

// Shape is what a domain asks of its generated codes.
type Shape struct {
	Domain     uint32
	SingleCase bool
	Length     int // the least; 0 for the installation's
}

// CheckLength refuses a code_length that is set, and out of range.
func CheckLength(length int) error {
	if length == 0 {
		return nil
	}
	return problem.CheckRange("code_length", int64(length), 4, 10)
}

// Config holds the flags that shape generated codes.
type Config struct {
	Secret   string  `kong:"-"`
	Alphabet string  `name:"code-alphabet" default:"base62" enum:"base62,base58" help:"base62, or base58, which leaves out 0, O, I and l."`
	Length   int     `name:"code-length" default:"7" help:"Length of the first generated codes, from 5 to 10."`
	Density  float64 `name:"code-density" default:"0.001" help:"Share of a length's codes that is used before codes grow by a character."`
}

// Validate names the flag that is out of range.
func (c Config) Validate() error {
	if c.Length < 5 || c.Length > 10 {
		return fmt.Errorf("--code-length: must be from 5 to 10, not %d", c.Length)
	}
	if !(c.Density >= 1e-6 && c.Density <= 1) {
		return fmt.Errorf("--code-density: must be from 0.000001 to 1, not %g", c.Density)
	}
	return nil
}

// Generator is safe for concurrent use.
type Generator struct {
	config      Config
	segments    *Segments
	permutation permutation
}

// NewGenerator returns a generator that takes its IDs from segments.
func NewGenerator(config Config, segments *Segments) *Generator {
	return &Generator{config, segments, newPermutation(config.Secret)}
}

// Next returns a code that no generator has returned for the domain with this key and alphabet.
//
// The installation's IDs would soon outgrow a length below its own, so a domain counts such codes for itself.
// Each length is filled from one counter, and only up to the density.
func (g *Generator) Next(ctx context.Context, shape Shape) (string, error) {
	alphabet, least := g.alphabet(shape.SingleCase), g.leastLength(shape)
	if least < g.config.Length {
		own := g.segments.of(shape.Domain)
		id, err := own.Next(ctx)
		if err != nil {
			return "", err
		}
		code, err := g.spell(uint64(id), alphabet, least, newPermutation(g.config.Secret+own.leasedSalt()))
		if err == nil && len(code) < g.config.Length {
			return code, nil
		}
	}
	id, err := g.segments.Next(ctx)
	if err != nil {
		return "", err
	}
	return g.spell(uint64(id), alphabet, max(least, g.config.Length), g.permutation)
}

func (g *Generator) leastLength(shape Shape) int { return cmp.Or(shape.Length, g.config.Length) }

func (g *Generator) alphabet(singleCase bool) string {
	if singleCase {
		return alphabets[g.config.Alphabet][1]
	}
	return alphabets[g.config.Alphabet][0]
}

func (g *Generator) spell(id uint64, alphabet string, least int, order permutation) (string, error) {
	base, size, length := uint64(len(alphabet)), uint64(1), 0
	for length < least || float64(id+1) > g.config.Density*float64(size) {
		if size > math.MaxUint64/base {
			return "", errors.New("codes are used up at this --code-density")
		}
		size, length = size*base, length+1
	}
	code := make([]byte, length)
	for i, n := 0, order.apply(id, size); i < length; i, n = i+1, n/base {
		code[i] = alphabet[n%base]
	}
	return string(code), nil
}

// Random returns a code that cannot be guessed even with the secret.
func (g *Generator) Random(singleCase bool) string {
	alphabet := g.alphabet(singleCase)
	length := g.RandomLength(singleCase)
	code := make([]byte, 0, length)
	var noise [64]byte
	for len(code) < length {
		_, _ = rand.Read(noise[:]) // never fails
		for _, b := range noise {
			// Values past the alphabet are skipped, since wrapping them would favour its start.
			if i := int(b % 64); i < len(alphabet) && len(code) < length {
				code = append(code, alphabet[i])
			}
		}
	}
	return string(code)
}
