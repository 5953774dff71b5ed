package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	"pipit/control/internal/transfer/option"
)

const maxSample = 64 << 10

// guessEncoding is the only guess at an encoding, kept for the files that releases have read. Add no case to it:
// any other file names its encoding. It returns nil for UTF-8, and reads the whole file, because the only accent
// may be in the last row.
func guessEncoding(file File, start []byte) (encoding.Encoding, error) {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch n := len(start); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return nil, errors.New("the file is compressed with gzip; unpack it first")
	case zeros[1] > n/8 && zeros[0] <= zeros[1]/4:
		return utf16LE, nil
	case zeros[0] > n/8 && zeros[1] <= zeros[0]/4:
		return utf16BE, nil
	}
	var sample []byte
	var firstBad, good, bad int
	lines := bufio.NewScanner(FromStart(file))
	lines.Buffer(make([]byte, textBuffer), 2*textBuffer)
	lines.Split(scanPieces)
	for line := 1; len(sample) < maxSample && lines.Scan(); {
		text := lines.Bytes()
		if !utf8.Valid(text) {
			bad++
			firstBad = cmp.Or(firstBad, line)
			sample = append(sample, text...)
		} else if utf8.RuneCount(text) < len(text) {
			good++
		}
		line += bytes.Count(text, []byte("\n"))
	}
	if err := lines.Err(); err != nil || bad == 0 {
		return nil, err
	}
	western, chinese := looksWestern(sample), looksChinese(sample)
	switch {
	// A short Chinese name can be valid UTF-8 by chance. Western text hardly can.
	case good > bad || good > 0 && !chinese:
		return nil, option.Errorf("line %d is not UTF-8, though other lines are; "+
			"save the file again, or choose with %s", firstBad, option.Encoding)
	case western && !chinese:
		return charmap.Windows1252, nil
	case chinese && !western:
		return simplifiedchinese.GB18030, nil
	}
	return nil, option.Errorf("line %d is not UTF-8, and the encoding cannot be told; name it with %s, "+
		"such as windows-1252, windows-1251, gb18030, big5, shift_jis or euc-kr", firstBad, option.Encoding)
}

// scanPieces yields lines, and cuts very long ones between UTF-8 characters.
func scanPieces(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data, '\n') + 1
	switch {
	case n > 0:
	case atEOF && len(data) > 0:
		n = len(data)
	case len(data) >= textBuffer:
		n = len(data) - 1
		for n > len(data)-utf8.UTFMax && !utf8.RuneStart(data[n]) {
			n--
		}
	default:
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// looksWestern holds where nearly all high bytes stand alone, or are a few
// letters and quotation marks inside a Latin word.
func looksWestern(sample []byte) bool {
	latin := func(i int) bool { return i >= 0 && i < len(sample) && sample[i]|0x20 >= 'a' && sample[i]|0x20 <= 'z' }
	likely, unlikely := 0, 0
	for i := 0; i < len(sample); i++ {
		start, wordy, defined := i, true, true
		for ; i < len(sample) && sample[i] >= utf8.RuneSelf; i++ {
			r := charmap.Windows1252.DecodeByte(sample[i])
			defined = defined && r != utf8.RuneError && !unicode.IsControl(r)
			wordy = wordy && (unicode.IsLetter(r) && r != 'ƒ' || strings.ContainsRune("‘’“”„«»–—…®™€¿¡\u00a0", r))
		}
		switch n := i - start; {
		case n == 0:
		case !defined:
			return false
		case n == 1, n <= 3 && wordy && (latin(start-1) || latin(i) || bytes.IndexByte(sample[start:i], 0xa0) >= 0):
			likely++
		default:
			unlikely++
		}
	}
	return likely > 9*unlikely
}

// looksChinese holds for valid GB18030 that is mostly everyday characters.
// Russian, Japanese and Korean bytes are often valid too, but give rare ones.
func looksChinese(sample []byte) bool {
	common, rare := 0, 0
	onlyHangul, spaced := true, false
	for i := 0; i < len(sample); i++ {
		lead, rest := sample[i], sample[i+1:]
		switch {
		case lead <= 0x80: // 0x80 is the euro sign in Windows's dialect
			continue
		case len(rest) >= 3 && rest[0] >= '0' && rest[0] <= '9' && rest[1] > 0x80 && rest[2] >= '0' && rest[2] <= '9':
			common++
			i += 2
		case len(rest) == 0 || rest[0] < 0x40 || rest[0] == 0x7f || rest[0] == 0xff || lead == 0xff:
			return false
		case rest[0] >= 0xa1 && (lead >= 0xb0 && lead <= 0xd7 || lead >= 0xa1 && lead <= 0xa3 || lead == 0xa8):
			common++
		default:
			rare++
		}
		onlyHangul = onlyHangul && lead >= 0xb0 && lead <= 0xc8
		spaced = spaced || len(rest) > 2 && rest[1] == ' ' && rest[2] > 0x80
		i++
	}
	mayBeKorean := onlyHangul && (spaced || common > 8)
	return common > 2*rare && !mayBeKorean
}
