package codes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
)

// alphabets has, for each name, its characters on a case-sensitive and a case-insensitive domain.
var alphabets = map[string][2]string{
	"base62": {"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuvwxyz"},
	"base58": {"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz", "23456789abcdefghjkmnpqrstuvwxyz"},
}

// randomBits is the strength of a random code.
const randomBits = 128

// LooksRandom tells a generated code's style by its length. No alphabet has more than 6 bits to a character.
func LooksRandom(code string) bool { return 6*len(code) >= randomBits }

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

// Next returns a code that no generator has returned with this key and alphabet.
func (g *Generator) Next(ctx context.Context, singleCase bool) (string, error) {
	id, err := g.segments.Next(ctx)
	if err != nil {
		return "", err
	}
	return g.spell(uint64(id), g.alphabet(singleCase))
}

func (g *Generator) alphabet(singleCase bool) string {
	if singleCase {
		return alphabets[g.config.Alphabet][1]
	}
	return alphabets[g.config.Alphabet][0]
}

func (g *Generator) spell(id uint64, alphabet string) (string, error) {
	base, size, length := uint64(len(alphabet)), uint64(1), 0
	for length < g.config.Length || float64(id+1) > g.config.Density*float64(size) {
		if size > math.MaxUint64/base {
			return "", errors.New("codes are used up at this --code-density")
		}
		size, length = size*base, length+1
	}
	code := make([]byte, length)
	for i, n := 0, g.permutation.apply(id, size); i < length; i, n = i+1, n/base {
		code[i] = alphabet[n%base]
	}
	return string(code), nil
}

// Random returns a code that cannot be guessed even with the secret.
func (g *Generator) Random(singleCase bool) string {
	alphabet := g.alphabet(singleCase)
	length := int(math.Ceil(randomBits / math.Log2(float64(len(alphabet)))))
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
