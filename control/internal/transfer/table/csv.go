package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"pipit/control/internal/transfer/option"
)

var errNotText = option.Errorf(
	"the row has bytes that are not text in the file's encoding; name the right one with %s", option.Encoding)

// csvRows parses CSV. encoding/csv cannot serve: this reader bounds a row's size, takes a lone
// CR as a line's end, keeps blank lines, and never lets a stray quote swallow the rows below.
type csvRows struct {
	in        *bufio.Reader
	delimiter byte
	line      int // the lines read so far

	text []byte // the current row's cells, end to end
	ends []int
	size int
}

func (c *csvRows) next() (Row, error) {
	if _, err := c.in.Peek(1); err != nil {
		return Row{}, err
	}
	c.line++
	row := Row{Line: c.line}
	c.text, c.ends, c.size = c.text[:0], c.ends[:0], 0
	cells := 0
	for more := true; more; {
		if c.size > maxKeptBytes {
			c.skipCells()
		}
		var err error
		more, err = c.cell()
		if err != nil {
			return Row{}, err
		}
		c.size++
		cells++
		if cells < maxColumns || !more {
			c.ends = append(c.ends, len(c.text))
		}
	}
	text, start := string(c.text), 0
	row.Cells = make([]string, len(c.ends))
	for i, end := range c.ends {
		row.Cells[i], start = text[start:end], end
	}
	switch {
	case c.size-1 > MaxRowBytes:
		row.Fault = ErrRowTooLong
	case cells > maxColumns:
		row.Fault = errRowTooWide
	case !utf8.Valid(c.text):
		row.Fault = errNotText
	}
	return row, nil
}

func (*csvRows) Close() error { return nil }

// skipCells passes quickly over the unquoted cells that are at hand, in a row that is too long to keep.
func (c *csvRows) skipCells() {
	ahead, _ := c.in.Peek(c.in.Buffered())
	for _, stop := range []byte("\"\r\n") {
		ahead, _, _ = bytes.Cut(ahead, []byte{stop})
	}
	skipped, _ := c.in.Discard(bytes.LastIndexByte(ahead, c.delimiter) + 1)
	c.size += skipped
}

// cell reads one cell, and reports whether the row has another.
func (c *csvRows) cell() (more bool, err error) {
	start, opening := len(c.text), true
	for {
		b, err := c.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		case b == c.delimiter:
			return true, nil
		case b == '\r' && c.skip('\n'), b == '\r', b == '\n':
			return false, nil
		case b == '"' && opening:
			c.text, opening = c.text[:start], false
			if err := c.quoted(); err != nil {
				return false, err
			}
		default:
			opening = opening && b == ' '
			c.keep(b)
		}
	}
}

// quoted reads from after an opening quote to after the closing one.
func (c *csvRows) quoted() error {
	start, opened := len(c.text), c.line
	for {
		b, err := c.in.ReadByte()
		if errors.Is(err, io.EOF) {
			return strayQuote(opened)
		} else if err != nil {
			return err
		}
		if b == '"' && !c.skip('"') {
			break
		}
		if b == '\r' || b == '\n' && !bytes.HasSuffix(c.text[start:], []byte("\r")) {
			c.line++
		}
		c.keep(b)
	}
	spaces := 0
	for c.delimiter != ' ' && c.skip(' ') {
		spaces++
	}
	if after, _ := c.in.Peek(1); len(after) == 0 || after[0] == c.delimiter || after[0] == '\r' || after[0] == '\n' {
		return nil
	}
	if c.line > opened {
		return strayQuote(opened)
	}
	// The quotes were part of the text, as in: "Big" sale
	c.text = fmt.Appendf(c.text[:start], `"%s"%*s`, string(c.text[start:]), min(spaces, MaxRowBytes), "")
	c.size += 2 + spaces
	if c.size > maxKeptBytes {
		c.text = c.text[:start]
	}
	return nil
}

func strayQuote(line int) error {
	return fmt.Errorf(
		"line %d: a quote opens a value and is not closed; close it, or check that the file is complete", line)
}

func (c *csvRows) keep(b byte) {
	c.size++
	if c.size <= maxKeptBytes {
		c.text = append(c.text, b)
	}
}

func (c *csvRows) skip(b byte) bool {
	if next, _ := c.in.Peek(1); len(next) == 0 || next[0] != b {
		return false
	}
	_, _ = c.in.Discard(1)
	return true
}
