package codes

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
)

const rounds = 10

// permutation is a Feistel network with AES as its round function.
type permutation struct{ block cipher.Block }

func newPermutation(secret string) permutation {
	key := sha256.Sum256([]byte("pipit codes\x00" + secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		panic(err) // the key has a valid size
	}
	return permutation{block}
}

// apply maps 0..size-1 onto itself, differently for each size. The network
// permutes the next even power of two, and is walked until it lands inside.
func (p permutation) apply(x, size uint64) uint64 {
	half := (bits.Len64(size-1) + 1) / 2
	mask := uint64(1)<<half - 1
	buf := make([]byte, 2*aes.BlockSize)
	in, out := buf[:aes.BlockSize], buf[aes.BlockSize:]
	binary.BigEndian.PutUint64(in, size)
	for {
		left, right := x>>half, x&mask
		for round := range uint64(rounds) {
			binary.BigEndian.PutUint64(in[8:], round<<56|right)
			p.block.Encrypt(out, in)
			left, right = right, left^binary.BigEndian.Uint64(out)&mask
		}
		x = left<<half | right
		if x < size {
			return x
		}
	}
}
