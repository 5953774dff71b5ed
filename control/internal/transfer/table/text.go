package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"pipit/control/internal/transfer/option"
)

// Text is a text file, decoded to UTF-8 and without its byte-order mark.
type Text struct {
	*bufio.Reader
	charset charset
}

type charset struct {
	encoding encoding.Encoding // nil for UTF-8
	mark     string
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

	// UTF-32LE comes before UTF-16LE, whose mark starts its own.
	marked = []charset{
		{nil, "\xef\xbb\xbf"},
		{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{utf16LE, "\xff\xfe"},
		{utf16BE, "\xfe\xff"},
	}
)

const textBuffer = 256 << 10

// OpenText opens a text file. Without a label, it works out the encoding.
func OpenText(file File, label string) (*Text, error) {
	set, err := findCharset(file, label)
	if err != nil {
		return nil, err
	}
	mark := int64(len(set.mark))
	var decoded io.Reader = io.NewSectionReader(file, mark, file.Size()-mark)
	if set.encoding != nil {
		decoded = transform.NewReader(decoded, set.encoding.NewDecoder())
	}
	return &Text{bufio.NewReaderSize(decoded, textBuffer), set}, nil
}

func findCharset(file File, label string) (charset, error) {
	start := make([]byte, 512)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return charset{}, err
	}
	start = start[:n]
	for _, set := range marked {
		if bytes.HasPrefix(start, []byte(set.mark)) {
			return set, nil
		}
	}
	if label != "" {
		named, err := htmlindex.Get(label)
		if err != nil {
			return charset{}, option.Encoding.Invalid(
				"%q is not known; try utf-8, utf-16le, windows-1252 or gb18030", label)
		}
		return charset{encoding: named}, nil
	}
	guessed, err := guessEncoding(file, start)
	return charset{encoding: guessed}, err
}
