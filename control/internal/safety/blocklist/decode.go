package blocklist

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
)

// MaxBytes limits a list, both as it is stored and once it is decompressed.
const MaxBytes = 128 << 20

func readAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("is larger than %d MiB", limit>>20)
	}
	return data, err
}

// decode returns a list's text in UTF-8. It goes by the bytes, since names and Content-Types are often wrong.
func decode(data []byte, limit int64) ([]byte, error) {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = readAll(r, limit)
		}
		if err != nil {
			return nil, fmt.Errorf("decompressing: %w", err)
		}
	}
	if len(data) < 2 {
		return data, nil
	}
	// Without a byte-order mark, the zero half of an ASCII character gives UTF-16 away, which x/text does not see.
	switch mark := string(data[:2]); {
	case mark == "\xff\xfe" || data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case mark == "\xfe\xff" || data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	return data, nil
}
