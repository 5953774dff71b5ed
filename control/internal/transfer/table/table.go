package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// Options say what cannot be told from a file. Each is optional.
type Options struct {
	Encoding  string // a WHATWG label, such as windows-1252
	Delimiter string // one character, or "tab"
	Sheet     string
}

// Row is one row of a table.
type Row struct {
	Line  int // where it starts, from 1
	Cells []string
	Fault error // why this row cannot be trusted; those after it still can
	// rounded lists the columns in which a workbook has a number that seems to have lost its last digits.
	rounded []int
}

// Cell returns a cell without the space around it. A missing cell is empty.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return trim(r.Cells[column])
}

// Blank reports a row with nothing in it, or only the fence of a table copied from Markdown.
func (r Row) Blank() bool {
	return r.Fault == nil && (r.Width() == 0 || r.Width() == 1 && strings.HasPrefix(r.Cell(0), "```"))
}

// Width counts the cells up to the last that holds something.
func (r Row) Width() int {
	n := len(r.Cells)
	for n > 0 && r.Cell(n-1) == "" {
		n--
	}
	return n
}

func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\u200b'
	})
}

// rows is a file's rows from the top. next returns io.EOF after the last.
type rows interface {
	next() (Row, error)
	io.Closer
}

// Table is an open file, read up to the end of its header.
type Table struct {
	// Header has Line 0 and no cells in a file that starts with its data.
	Header Row
	// Above holds the titles and notes before the header.
	Above []Row
	// URLColumns are the columns in which the first rows have URLs.
	URLColumns []int
	// Ragged is set for text with no header and no given delimiter, whose first rows differ in length.
	Ragged bool
	// OtherSheets is set for a workbook that has more sheets than this one.
	OtherSheets bool
	// Defused makes Next undo Defuse in every cell. The caller sets it, for a file that was written so.
	Defused bool

	file    File
	dialect dialect // of a CSV file
	part    string  // of a workbook: the sheet's name in the archive
	rows    rows
	ahead   []Row
	bare    bool // the first rows are URLs alone, so no delimiter was seen
}

// Open reads a file up to its header: the row near the top to which score gives
// the most. If none scores, it is the row above the first URL, or with no URL the first row after the titles.
func Open(file File, options Options, score Scorer) (*Table, error) {
	workbook, err := IsWorkbook(file)
	if err != nil {
		return nil, err
	}
	t := &Table{file: file}
	topLimit := &budget{maxTopBytes, errTopTooLarge}
	if workbook {
		err = t.openSheet(options.Sheet, score, topLimit)
	} else {
		err = t.openCSV(options, score)
	}
	if err != nil {
		return nil, err
	}
	top, err := readTop(limitedRows{t.rows, topLimit})
	if err == nil && !slices.ContainsFunc(top, func(r Row) bool { return !r.Blank() }) {
		err = errors.New("the file is empty")
	}
	if err != nil {
		_ = t.Close()
		return nil, err
	}
	at, points := findHeader(top, score)
	if points == 0 && len(urlColumns(top)) == 0 {
		at = tableTop(top, at)
	}
	if at >= 0 {
		t.Header, t.Above = top[at], top[:at]
	}
	if t.Header.Fault != nil {
		_ = t.Close()
		return nil, fmt.Errorf("line %d, the header: %w", t.Header.Line, t.Header.Fault)
	}
	t.ahead = top[at+1:]
	t.URLColumns = urlColumns(t.ahead)
	if !workbook && at < 0 && options.Delimiter == "" {
		data := slices.DeleteFunc(slices.Clone(top), Row.Blank)
		t.Ragged = slices.ContainsFunc(data, func(r Row) bool { return len(r.Cells) != len(data[0].Cells) })
		t.bare = !t.Ragged && len(data[0].Cells) == 1
	}
	return t, nil
}

// Next returns the next row, blank ones too, and io.EOF after the last.
func (t *Table) Next() (row Row, err error) {
	if len(t.ahead) > 0 {
		row, t.ahead = t.ahead[0], t.ahead[1:]
	} else {
		row, err = t.rows.next()
	}
	if err != nil {
		return Row{}, err
	}
	if t.Defused {
		for i, cell := range row.Cells {
			row.Cells[i] = Restore(cell)
		}
	}
	// In CSV, spare cells mean that a value was split and the later ones moved.
	if named := len(t.Header.Cells); row.Fault == nil && t.part == "" && named > 0 && row.Width() > named {
		row.Fault = fmt.Errorf("the row has %d cells and the header %d; put quotes around a value that contains %q",
			row.Width(), named, t.dialect.delimiter)
	}
	if t.bare && row.Fault == nil && row.Width() > 1 {
		row.Fault = fmt.Errorf("the first rows have one cell and this has %d; put quotes around a URL that contains %q",
			row.Width(), t.dialect.delimiter)
	}
	return row, nil
}

// Close releases what reading took. The file stays open.
func (t *Table) Close() error { return t.rows.Close() }
