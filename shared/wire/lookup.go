package wire

import (
	"encoding/binary"

	"pipit/shared/linkkey"
)

const listFormat = 1

// MaxLookupKeys is the most keys in one look-up.
const MaxLookupKeys = 512

// AppendKeys appends a list of keys: a look-up, or the hottest links.
func AppendKeys(dst []byte, keys []linkkey.Key) []byte {
	dst = binary.AppendUvarint(append(dst, listFormat), uint64(len(keys)))
	for _, k := range keys {
		dst = AppendKey(dst, k)
	}
	return dst
}

// DecodeKeys reads what AppendKeys wrote.
func DecodeKeys(b []byte) ([]linkkey.Key, error) { return decodeList(b, (*Reader).Key) }

// AppendLinks appends the answer to a look-up: one link for each key, in order.
func AppendLinks(dst []byte, links []Link) []byte {
	dst = binary.AppendUvarint(append(dst, listFormat), uint64(len(links)))
	for i := range links {
		dst = links[i].Append(dst)
	}
	return dst
}

// DecodeLinks reads what AppendLinks wrote.
func DecodeLinks(b []byte) ([]Link, error) { return decodeList(b, (*Reader).link) }

func decodeList[T linkkey.Key | Link](b []byte, item func(*Reader) T) ([]T, error) {
	r := NewReader(b)
	r.Format(listFormat)
	list := make([]T, r.Count())
	for i := range list {
		list[i] = item(r)
	}
	return list, r.Err()
}
