package table

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"
)

// sheetPatcher copies a workbook byte for byte, and adds cells to one sheet as it passes. excelize
// would hold the sheet in memory.
type sheetPatcher struct {
	content io.ReadCloser
	in      *tokens
	archive *zip.Writer
	out     *bufio.Writer // keeps its first error
	column  int           // from 1
	letters []string      // of the new columns
	line    int
}

func newSheetPatcher(out io.Writer, file File, part string, column, count int) (*sheetPatcher, error) {
	var letters []string
	for i := range count {
		name, err := excelize.ColumnNumberToName(column + i)
		if err != nil {
			return nil, errors.New("the sheet has no room for another column")
		}
		letters = append(letters, name)
	}
	source, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged(err)
	}
	p := &sheetPatcher{archive: zip.NewWriter(out), column: column, letters: letters}
	if err := p.start(source, part); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *sheetPatcher) start(source *zip.Reader, part string) error {
	sheet := findPart(source, part)
	if sheet == nil {
		return errors.New("the workbook changed while it was read")
	}
	for _, file := range source.File {
		if file != sheet {
			if err := p.archive.Copy(file); err != nil {
				return err
			}
		}
	}
	header := &zip.FileHeader{Name: sheet.Name, Method: zip.Deflate, Modified: sheet.Modified}
	entry, err := p.archive.CreateHeader(header)
	if err != nil {
		return err
	}
	p.content, err = sheet.Open()
	if err != nil {
		return damaged(err)
	}
	p.in, p.out = newTokens(p.content), bufio.NewWriterSize(entry, 64<<10)
	return nil
}

// Write copies up to where the row's new cells belong, and writes them.
func (p *sheetPatcher) Write(row Row, values ...string) error {
	if !slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
		return nil
	}
	for column, written := 0, 0; written < len(values); {
		token, err := p.in.next()
		if err != nil {
			return damaged(err)
		}
		drop := false
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "dimension": // optional, and some readers would stop at its old width
				drop = true
			case "row":
				p.line, err = rowNumber(element, p.line)
				column = 0
			case "c":
				column, err = columnNumber(element, column)
				for ; p.line == row.Line && written < len(values) && p.column+written <= column; written++ {
					p.cell(element.Name.Space, written, values[written])
					drop = column == p.column+written // an empty cell that only had a style
				}
			}
		case xml.EndElement:
			for ; element.Name.Local == "row" && p.line == row.Line && written < len(values); written++ {
				p.cell(element.Name.Space, written, values[written])
			}
		}
		if err == nil && drop {
			_, err = p.in.text()
		} else if err == nil {
			_, err = p.out.Write(p.in.raw())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *sheetPatcher) cell(prefix string, index int, value string) {
	if prefix != "" {
		prefix += ":"
	}
	_, _ = fmt.Fprintf(p.out, `<%sc r="%s%d" t="inlineStr"><%[1]sis><%[1]st>`, prefix, p.letters[index], p.line)
	_ = xml.EscapeText(p.out, []byte(value))
	_, _ = fmt.Fprintf(p.out, `</%st></%[1]sis></%[1]sc>`, prefix)
}

func (p *sheetPatcher) Close() error {
	_, _ = p.out.Write(p.in.pending[p.in.length:])
	_, err := io.Copy(p.out, p.in.in)
	return errors.Join(err, p.out.Flush(), p.archive.Close(), p.content.Close())
}
