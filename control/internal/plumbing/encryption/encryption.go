package encryption

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"slices"
)

const (
	format   = 1
	idBytes  = 8
	keyBytes = 32
)

// Why a value does not open.
var (
	ErrUnknownKey = errors.New("it was encrypted with neither --encryption-key nor --previous-encryption-key")
	ErrDamaged    = errors.New("it is damaged, or was encrypted by a newer Pipit")
)

// Keys seals with one key, and opens with that and the one before it. It is safe for concurrent use.
type Keys struct{ all []key }

type key struct {
	header []byte
	aead   cipher.AEAD
}

// New derives the keys from their secrets. previous may be empty.
func New(current, previous string) (*Keys, error) {
	if current == "" {
		return nil, errors.New("there is no encryption key")
	}
	var keys Keys
	for _, secret := range []string{current, previous} {
		if secret == "" {
			continue
		}
		k, err := derive(secret)
		if err != nil {
			return nil, err
		}
		keys.all = append(keys.all, k)
	}
	return &keys, nil
}

func derive(secret string) (key, error) {
	derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "pipit encryption 1", idBytes+keyBytes)
	if err != nil {
		return key{}, err
	}
	block, err := aes.NewCipher(derived[idBytes:])
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{append([]byte{format}, derived[:idBytes]...), aead}, err
}

// Seal encrypts a value. place names what it is and whose, so that it opens in no other row.
func (k *Keys) Seal(place string, value []byte) []byte {
	current := k.all[0]
	return current.aead.Seal(slices.Clone(current.header), nil, value, []byte(place))
}

// Open returns the value that was sealed for the place.
func (k *Keys) Open(place string, sealed []byte) ([]byte, error) {
	if len(sealed) <= 1+idBytes || sealed[0] != format {
		return nil, ErrDamaged
	}
	for _, candidate := range k.all {
		body, fits := bytes.CutPrefix(sealed, candidate.header)
		if !fits {
			continue
		}
		value, err := candidate.aead.Open(nil, nil, body, []byte(place))
		if err != nil {
			return nil, ErrDamaged
		}
		return value, nil
	}
	return nil, ErrUnknownKey
}

// plain begins a value that was kept while the installation had no key.
var plain = []byte{0}

// Keep is Seal for a secret that must be stored even if there are no keys, which a nil k stands for.
func (k *Keys) Keep(place string, value []byte) []byte {
	if k == nil {
		return append(bytes.Clone(plain), value...)
	}
	return k.Seal(place, value)
}

// Read returns what Keep was given.
func (k *Keys) Read(place string, kept []byte) ([]byte, error) {
	if value, isPlain := bytes.CutPrefix(kept, plain); isPlain {
		return value, nil
	}
	if k == nil {
		return nil, ErrUnknownKey
	}
	return k.Open(place, kept)
}

// Reseal returns the value under the current key, or nil if it has that already or does not open.
func (k *Keys) Reseal(place string, sealed []byte) []byte {
	if k == nil || bytes.HasPrefix(sealed, k.all[0].header) {
		return nil
	}
	value, err := k.Read(place, sealed)
	if err != nil {
		return nil
	}
	return k.Seal(place, value)
}
