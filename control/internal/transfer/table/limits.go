package table

import (
	"errors"
	"fmt"
)

// A small file can stand for a huge table. These limits hold whatever parses it.
const (
	// MaxRowBytes is the size of the largest row.
	MaxRowBytes = 64 << 10
	// maxKeptBytes is how much of a larger row is kept, so that it can be written back.
	maxKeptBytes = 1 << 20
	// maxColumns is Excel's own limit.
	maxColumns = 16_384
	// maxTopBytes bounds the rows among which a header is looked for, over all sheets.
	maxTopBytes = 16 << 20

	// MaxUnpackedBytes is the most that an xlsx file's parts may add up to, and the most that its cells may.
	MaxUnpackedBytes = 1 << 30
	// maxPacking is how many times its own size a workbook may unpack to, beyond freeUnpackedBytes.
	maxPacking        = 200
	freeUnpackedBytes = 32 << 20
	maxSheets         = 1000
	// emptyCellBytes is what an empty cell counts for, since it takes memory too.
	emptyCellBytes = 8
)

// ErrRowTooLong is the fault of a row over MaxRowBytes.
var ErrRowTooLong = errors.New("the row is over the limit of 64 KiB")

var errRowTooWide = fmt.Errorf("the row is over the limit of %d columns", maxColumns)

// limitError refuses a whole file.
type limitError string

func (e limitError) Error() string { return string(e) }

const (
	errTopTooLarge   limitError = "the first rows hold more than the limit of 16 MiB; a row may have 64 KiB"
	errCellsTooLarge limitError = "the workbook's cells hold more than the limit of 1 GiB; save it as CSV"
)

func checkUnpacked(packed int64, unpacked uint64) error {
	switch {
	case unpacked > MaxUnpackedBytes:
		return errors.New("the workbook unpacks to more than the limit of 1 GiB; save it as CSV")
	case int64(unpacked) > freeUnpackedBytes+maxPacking*packed:
		return fmt.Errorf("the workbook unpacks to more than the limit of %d times its size; save it as CSV",
			maxPacking)
	}
	return nil
}

// budget is how much more the rows of a file may hold.
type budget struct {
	bytes   int
	refusal limitError
}

// limitedRows charges each row to a budget.
type limitedRows struct {
	rows
	left *budget
}

func (l limitedRows) next() (Row, error) {
	row, err := l.rows.next()
	for _, cell := range row.Cells {
		l.left.bytes -= len(cell)
		if cell == "" {
			l.left.bytes -= emptyCellBytes
		}
	}
	if l.left.bytes < 0 {
		return Row{}, l.left.refusal
	}
	return row, err
}
