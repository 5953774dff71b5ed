package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

// Format is a kind of file to write.
type Format string

// The formats. Same is that of the file being read.
const (
	Same Format = ""
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// Extender writes a table again with more columns. It must be given every
// row that Next returned, in order, with the values of the first few of them.
type Extender interface {
	Write(row Row, values ...string) error
	io.Closer
}

// Extend starts a copy whose new columns have the given names. The first one's index must
// be past every row's Width. A CSV file keeps its encoding, delimiter and line
// ends. A workbook keeps its other sheets, styles and formulas.
func (t *Table) Extend(out io.Writer, format Format, column int, names ...string) (Extender, error) {
	extender, err := t.newExtender(out, format, column, len(names))
	if err != nil {
		return nil, err
	}
	for _, row := range t.Above {
		err = errors.Join(err, extender.Write(row))
	}
	if t.Header.Line > 0 {
		err = errors.Join(err, extender.Write(t.Header, names...))
	}
	if err != nil {
		_ = extender.Close()
		return nil, err
	}
	return extender, nil
}

func (t *Table) newExtender(out io.Writer, format Format, column, count int) (Extender, error) {
	copier := &rowCopier{column: column, count: count, header: t.Header.Line}
	var err error
	switch workbook := t.part != ""; {
	case workbook && format != CSV:
		return newSheetPatcher(out, t.file, t.part, column+1, count)
	case workbook:
		copier.Writer = newCSVWriter(out, dialect{delimiter: ',', lineEnd: "\r\n"})
	case format == XLSX:
		copier.Writer, err = NewXLSX(out)
	default:
		copier.Writer = newCSVWriter(out, t.dialect)
	}
	return copier, err
}

type rowCopier struct {
	Writer
	column, count int
	header        int // the header's line
}

func (c *rowCopier) Write(row Row, values ...string) error {
	if row.Line < c.header || row.Blank() && len(row.Cells) <= 1 {
		return c.Writer.Write(row.Cells)
	}
	cells := make([]string, max(c.column, row.Width()), max(c.column, row.Width())+c.count)
	copy(cells, row.Cells)
	cells = slices.Insert(cells, c.column, make([]string, c.count)...)
	copy(cells[c.column:], values)
	return c.Writer.Write(cells)
}

// CheckNewCell refuses text that a copy in a format would not give back as it is. Its errors continue a sentence
// about the text.
func (t *Table) CheckNewCell(format Format, text string) error {
	if workbook := t.part != ""; format == XLSX || workbook && format != CSV {
		return nil
	}
	// An apostrophe would keep a spreadsheet from running it, but every other program would take that for text.
	if risky(text) {
		return fmt.Errorf("starts with %.1q, which in a CSV file is a formula; start with a word, or use xlsx",
			strings.TrimLeft(text, "' "))
	}
	if t.dialect.charset.encoding == nil {
		return nil
	}
	encoder := t.dialect.charset.encoding.NewEncoder()
	if _, read, err := transform.String(encoder, text); err != nil {
		return fmt.Errorf("has %.1q, which the file's encoding lacks; save the file as CSV UTF-8, or use xlsx",
			text[read:])
	}
	return nil
}
