package table

import (
	"bufio"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"pipit/control/internal/plumbing/scratch"
)

// sharedStrings holds a workbook's texts, which cells name by number. They stay
// on disk: a sheet of a million rows has several million.
type sharedStrings struct {
	texts   *os.File
	offsets *os.File // count+1 positions in texts, of four bytes each
	count   int
}

func (s *sharedStrings) load(book *workbook, part string) error {
	if s.texts != nil {
		return damaged(errors.New("it has two lists of shared strings"))
	}
	content, err := book.open(part)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	s.texts, err = scratch.New()
	if err == nil {
		s.offsets, err = scratch.New()
	}
	if err != nil {
		return err
	}
	texts, offsets := bufio.NewWriter(s.texts), bufio.NewWriter(s.offsets) // Flush reports their errors
	var end uint32
	_, _ = offsets.Write(make([]byte, 4))
	for in := newTokens(content); ; {
		token, err := in.next()
		if errors.Is(err, io.EOF) {
			return errors.Join(texts.Flush(), offsets.Flush())
		} else if err != nil {
			return damaged(err)
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "si" {
			text, err := in.text()
			if err != nil {
				return err
			}
			end += uint32(len(text)) //nolint:gosec // the whole workbook is under 4 GiB
			_, _ = texts.WriteString(text)
			_, _ = offsets.Write(binary.LittleEndian.AppendUint32(offsets.AvailableBuffer(), end))
			s.count++
		}
	}
}

func (s *sharedStrings) get(number string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= s.count {
		return "", damaged(fmt.Errorf("a cell names the missing text %.20q", number))
	}
	var span [8]byte
	if _, err := s.offsets.ReadAt(span[:], 4*int64(i)); err != nil {
		return "", damaged(err)
	}
	start, end := binary.LittleEndian.Uint32(span[:4]), binary.LittleEndian.Uint32(span[4:])
	text := make([]byte, end-start)
	_, err = s.texts.ReadAt(text, int64(start))
	return string(text), damaged(err)
}

func (s *sharedStrings) Close() error {
	if s.texts == nil {
		return nil
	}
	return errors.Join(s.texts.Close(), s.offsets.Close())
}
