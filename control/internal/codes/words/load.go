package words

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"pipit/shared/linkkey"
)

const (
	maxFileBytes = 1 << 20
	maxWordBytes = 64
	// A shorter offensive word would taint a large share of generated codes.
	minWordBytes = 3
)

//go:embed builtin.txt
var builtin []byte

// Load reads the list at path, which replaces the built-in one. "" gives the built-in list.
func Load(path string) (*List, error) {
	if path == "" {
		return parse(builtin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: is larger than 1 MiB", path)
	}
	list, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

func parse(data []byte) (*List, error) {
	data, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	list, reserved := &List{reserved: map[string]struct{}{}}, false
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", i+1)
		}
		for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(line)), isSeparator) {
			if word == "[reserved]" || word == "[offensive]" {
				reserved = word == "[reserved]"
			} else if err := list.add(word, reserved); err != nil {
				return nil, fmt.Errorf("line %d: %.80q %w", i+1, word, err)
			}
		}
	}
	return list, nil
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '\ufeff' }

func (l *List) add(word string, reserved bool) error {
	switch err := linkkey.CheckCode(word); {
	case word[0] == '[':
		return errors.New("is not a heading; use [reserved] or [offensive]")
	case err != nil:
		return err
	case len(word) > maxWordBytes:
		return fmt.Errorf("is longer than %d bytes", maxWordBytes)
	case reserved:
		l.reserved[word] = struct{}{}
	case len(word) < minWordBytes:
		return errors.New("is too short to be looked for inside codes; list it under [reserved]")
	default:
		l.offensive[bucket(word)] = append(l.offensive[bucket(word)], word)
	}
	return nil
}
