package table

import (
	"errors"
	"io"
	"slices"
)

// Format is a kind of file to write.
type Format string

// The formats. Same is that of the file being read.
const (
	Same Format = ""
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// Extender writes a table again with one more column. It must be given every
// row that Next returned, in order.
type Extender interface {
	Write(row Row, value string) error
	io.Closer
}

// Extend starts a copy whose new column has the given name and index, which must
// be past every row's Width. A CSV file keeps its encoding, delimiter and line
// ends. A workbook keeps its other sheets, styles and formulas.
func (t *Table) Extend(out io.Writer, format Format, column int, name string) (Extender, error) {
	extender, err := t.newExtender(out, format, column)
	if err != nil {
		return nil, err
	}
	for _, row := range t.Above {
		err = errors.Join(err, extender.Write(row, ""))
	}
	if t.Header.Line > 0 {
		err = errors.Join(err, extender.Write(t.Header, name))
	}
	if err != nil {
		_ = extender.Close()
		return nil, err
	}
	return extender, nil
}

func (t *Table) newExtender(out io.Writer, format Format, column int) (Extender, error) {
	copier := &rowCopier{column: column, header: t.Header.Line}
	var err error
	switch workbook := t.part != ""; {
	case workbook && format != CSV:
		return newSheetPatcher(out, t.file, t.part, column+1)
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
	column int
	header int // the header's line
}

func (c *rowCopier) Write(row Row, value string) error {
	if row.Line < c.header || row.Blank() && len(row.Cells) <= 1 {
		return c.Writer.Write(row.Cells)
	}
	cells := make([]string, max(c.column, row.Width()), max(c.column, row.Width())+1)
	copy(cells, row.Cells)
	return c.Writer.Write(slices.Insert(cells, c.column, value))
}
