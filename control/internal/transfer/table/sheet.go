package table

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"pipit/control/internal/transfer/option"
)

// sheetRows reads the rows that a worksheet stores. Line is the row's number.
type sheetRows struct {
	book    *workbook
	content io.Closer
	in      *tokens
	line    int
	ended   bool
}

func (t *Table) openSheet(name string, score Scorer, topLimit *budget) error {
	book, err := openWorkbook(t.file)
	if err != nil {
		return err
	}
	t.part, err = book.choose(name, score, topLimit)
	var source *sheetRows
	if err == nil {
		source, err = book.rows(t.part)
	}
	if err != nil {
		_ = book.Close()
		return err
	}
	t.rows = limitedRows{source, &budget{MaxUnpackedBytes, errCellsTooLarge}}
	t.OtherSheets = len(book.sheets) > 1
	return nil
}

// choose returns the named sheet, or else the only visible one with the wanted table.
func (w *workbook) choose(name string, score Scorer, topLimit *budget) (string, error) {
	var names []string
	var best []sheetEntry
	bestRank := 0
	for _, sheet := range w.sheets {
		if strings.EqualFold(sheet.Name, name) {
			return sheet.part, nil
		}
		names = append(names, sheet.Name)
		if name != "" || strings.HasSuffix(strings.ToLower(sheet.State), "hidden") {
			continue
		}
		rank, err := w.rank(sheet.part, score, topLimit)
		if err != nil {
			return "", err
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, sheet)
		}
	}
	switch {
	case name != "":
		return "", option.Sheet.Invalid("the workbook has no sheet %q, only %q", name, names)
	case bestRank == 0:
		return "", errors.New("the file is empty")
	case len(best) > 1:
		return "", option.Errorf("the sheets %q and %q both hold a table; choose one with %s",
			best[0].Name, best[1].Name, option.Sheet)
	}
	return best[0].part, nil
}

// rank orders sheets: empty, with anything, with URLs, with the wanted header. Of the same kind, a lone cell is a
// note, and comes after a table.
func (w *workbook) rank(part string, score Scorer, topLimit *budget) (int, error) {
	source, err := w.rows(part)
	if err != nil {
		return 0, err
	}
	defer func() { _ = source.content.Close() }()
	top, err := readTop(limitedRows{source, topLimit})
	if err != nil || !slices.ContainsFunc(top, func(r Row) bool { return !r.Blank() }) {
		return 0, err
	}
	cells := 0
	for _, row := range top {
		cells += filled(row)
	}
	if _, points := findHeader(top, score); points > 0 && cells > 1 {
		return 5, nil
	}
	return 2*min(1, len(urlColumns(top))) + min(2, cells), nil
}

func (w *workbook) rows(part string) (*sheetRows, error) {
	content, err := w.open(part)
	if err != nil {
		return nil, err
	}
	return &sheetRows{book: w, content: content, in: newTokens(content)}, nil
}

func (s *sheetRows) next() (Row, error) {
	var row Row
	column, size := 0, 0
	for {
		token, err := s.in.next()
		if errors.Is(err, io.EOF) && s.ended { // only here has the archive checked its sum
			return Row{}, io.EOF
		} else if err != nil {
			return Row{}, damaged(err)
		}
		switch element := token.(type) {
		case xml.StartElement:
			if element.Name.Local == "row" && !s.ended {
				s.line, err = rowNumber(element, s.line)
			} else if element.Name.Local == "c" && !s.ended {
				var text string
				column, err = columnNumber(element, column)
				if err == nil && size <= maxKeptBytes { // past that, no shared text is fetched only to be dropped
					text, err = s.cell(element)
				}
				size += len(text)
				if lostDigits(text) && cmp.Or(attribute(element, "t"), "n") == "n" {
					row.rounded = append(row.rounded, column-1)
				}
				if text != "" {
					row.Cells = append(append(row.Cells, make([]string, column-1-len(row.Cells))...), text)
				}
			}
			if err != nil {
				return Row{}, err
			}
		case xml.EndElement:
			s.ended = s.ended || element.Name.Local == "sheetData"
			if element.Name.Local == "row" && !s.ended {
				row.Line = s.line
				if size > MaxRowBytes {
					row.Fault = ErrRowTooLong
				}
				return row, nil
			}
		}
	}
}

func (s *sheetRows) cell(element xml.StartElement) (string, error) {
	text, err := s.in.text()
	if err != nil || text == "" {
		return "", err
	}
	switch attribute(element, "t") {
	case "s":
		return s.book.strings.get(text)
	case "b":
		return strconv.FormatBool(text != "0"), nil
	case "", "n":
		return s.book.number(text, attribute(element, "s")), nil
	}
	return text, nil
}

func (s *sheetRows) Close() error { return errors.Join(s.content.Close(), s.book.Close()) }

// rowNumber and columnNumber count on from the previous where a file leaves out the reference.
func rowNumber(element xml.StartElement, previous int) (int, error) {
	reference := attribute(element, "r")
	if reference == "" {
		return previous + 1, nil
	}
	n, err := strconv.Atoi(reference)
	if err != nil || n <= previous {
		return 0, damaged(fmt.Errorf("row %.20q follows row %d", reference, previous))
	}
	return n, nil
}

func columnNumber(element xml.StartElement, previous int) (int, error) {
	n, reference := previous+1, attribute(element, "r")
	if reference != "" {
		n, _ = excelize.ColumnNameToNumber(strings.TrimRight(reference, "0123456789"))
	}
	if n <= previous || n > maxColumns {
		return 0, damaged(fmt.Errorf("the cell %.20q is out of place", reference))
	}
	return n, nil
}
