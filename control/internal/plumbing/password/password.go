package password

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"runtime"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/plumbing/problem"
)

// prefix starts a hash in the PHC string format, and is its version. Libraries for that format take the cost from
// the hash, which would let an imported one ask for any amount of memory.
const prefix = "$argon2id$v=19$m=19456,t=2,p=1$"

const saltSize, keySize = 16, 32

// turns leaves half of the cores, and most of the memory, to other work.
var turns = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

func derive(ctx context.Context, password string, salt []byte) ([]byte, error) {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		// Keyboards differ in how they compose accents.
		return argon2.IDKey([]byte(norm.NFC.String(password)), salt, 2, 19456, 1, keySize), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Hash returns what is stored of a new password.
func Hash(ctx context.Context, password string) (string, error) {
	if err := problem.CheckText("password", password, 200); err != nil {
		return "", err
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // never fails
	key, err := derive(ctx, password, salt)
	return prefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key), err
}

func split(hash string) (salt, key []byte, ok bool) {
	rest, ok := strings.CutPrefix(hash, prefix)
	saltText, keyText, _ := strings.Cut(rest, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(saltText)
	key, keyErr := base64.RawStdEncoding.DecodeString(keyText)
	return salt, key, ok && saltErr == nil && keyErr == nil && len(salt) == saltSize && len(key) == keySize
}

// IsHash reports whether Hash could have made the text.
func IsHash(text string) bool {
	_, _, ok := split(text)
	return ok
}

// Matches reports whether the password is the hashed one. It takes as long when there is no hash.
func Matches(ctx context.Context, hash, password string) (bool, error) {
	salt, want, ok := split(hash)
	got, err := derive(ctx, password, salt)
	return ok && err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}
