package table

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// Writer writes rows as they are given. Close completes the file, and leaves
// the underlying writer open.
type Writer interface {
	Write(cells []string) error
	io.Closer
}

// NewCSV writes UTF-8 with commas. Its byte-order mark makes Excel read it as UTF-8.
func NewCSV(out io.Writer) Writer {
	return newCSVWriter(out, dialect{charset: marked[0], delimiter: ',', lineEnd: "\r\n"})
}

// NewPlainCSV writes UTF-8 with commas, for programs: no byte-order mark hides the first column's name.
func NewPlainCSV(out io.Writer) Writer {
	return newCSVWriter(out, dialect{delimiter: ',', lineEnd: "\n"})
}

// NewLike starts a file of the table's own kind. CSV keeps its encoding, delimiter and line ends.
// A workbook has one sheet, with no styles or formulas.
func (t *Table) NewLike(out io.Writer) (Writer, error) {
	if t.part != "" {
		return NewXLSX(out)
	}
	return newCSVWriter(out, t.dialect), nil
}

type csvWriter struct {
	out     *bufio.Writer // keeps its first error
	encoder io.Closer
	dialect dialect
	special string
}

func newCSVWriter(out io.Writer, d dialect) *csvWriter {
	// Every likely delimiter is quoted, as encoding/csv would not: a split at another one could expose a formula.
	w := &csvWriter{dialect: d, special: "\"\r\n,;\t" + string(rune(d.delimiter))}
	if d.charset.encoding != nil {
		encoder := transform.NewWriter(out, encoding.ReplaceUnsupported(d.charset.encoding.NewEncoder()))
		out, w.encoder = encoder, encoder
	}
	w.out = bufio.NewWriterSize(out, 64<<10)
	if d.charset.mark != "" {
		_, _ = w.out.WriteRune('\ufeff')
	}
	_, _ = w.out.WriteString(d.sepLine)
	return w
}

func (w *csvWriter) Write(cells []string) error {
	for i, cell := range cells {
		if i > 0 {
			_ = w.out.WriteByte(w.dialect.delimiter)
		}
		if strings.ContainsAny(cell, w.special) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		_, _ = w.out.WriteString(cell)
	}
	_, err := w.out.WriteString(w.dialect.lineEnd)
	return err
}

func (w *csvWriter) Close() error {
	if err := w.out.Flush(); err != nil || w.encoder == nil {
		return err
	}
	return w.encoder.Close()
}

// MaxSheetRows is the most rows that a worksheet holds.
const MaxSheetRows = excelize.TotalRows

type xlsxWriter struct {
	file   *excelize.File
	stream *excelize.StreamWriter
	line   int
}

// NewXLSX writes a workbook with one sheet. Every cell is text, so none is a
// formula and none loses its leading zeros.
func NewXLSX(out io.Writer) (Writer, error) {
	file := excelize.NewFile()
	// Left alone, excelize would build the whole archive in memory.
	file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	stream, err := file.NewStreamWriter(file.GetSheetName(0))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &xlsxWriter{file: file, stream: stream}, nil
}

func (w *xlsxWriter) Write(cells []string) error {
	w.line++
	if w.line > MaxSheetRows {
		return fmt.Errorf("a worksheet holds %d rows at most; write CSV instead", MaxSheetRows)
	}
	values := make([]any, len(cells))
	for i, cell := range cells {
		const limit = excelize.TotalCellChars // excelize would cut a longer cell silently
		if len(cell) > limit && len([]rune(cell)) > limit {
			return fmt.Errorf("row %d has a cell over Excel's limit of %d characters; write CSV instead", w.line, limit)
		}
		if cell != "" {
			values[i] = cell
		}
	}
	return w.stream.SetRow(fmt.Sprintf("A%d", w.line), values)
}

func (w *xlsxWriter) Close() error {
	err := w.stream.Flush()
	if err == nil {
		err = w.file.Write(io.Discard)
	}
	return errors.Join(err, w.file.Close())
}
