package layout

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"pipit/control/internal/transfer/table"
)

// tableReader reads a CSV or xlsx file in any layout.
type tableReader struct {
	*table.Table
	file    table.File
	options Options
	columns *columns
	waiting []Record // of the latest row, which can have several names
}

func openTable(file table.File, options Options) (Reader, error) {
	t, err := table.Open(file, options.Table, options.score)
	if err != nil {
		return nil, err
	}
	c, err := tableColumns(t, options)
	if err != nil {
		_ = t.Close()
		return nil, err
	}
	return &tableReader{Table: t, file: file, options: options, columns: c}, nil
}

// score lets the column that the user named stand for the destination.
func (o Options) score(keys []string) int {
	if key := table.Key(o.URLColumn); key != "" && slices.Contains(keys, key) {
		return ScoreHeader(append([]string{"url"}, keys...))
	}
	return ScoreHeader(keys)
}

func (r *tableReader) Next() (Record, error) {
	for len(r.waiting) == 0 {
		row, err := r.Table.Next()
		if err != nil {
			return Record{}, err
		}
		if row.Blank() {
			continue
		}
		r.waiting = r.columns.records(row, r.options.Dates)
		if fault := r.waiting[0].Fault; errors.Is(fault, table.ErrAmbiguousDate) {
			r.options.Dates.Order, err = r.provenOrder()
			if err != nil {
				return Record{}, err
			} else if r.options.Dates.Order == "" {
				return Record{}, fmt.Errorf("line %d: %w", row.Line, fault)
			}
			r.waiting = r.columns.records(row, r.options.Dates)
		}
		if fault := r.waiting[0].Fault; isQuestion(fault) {
			return Record{}, fmt.Errorf("line %d: %w", row.Line, fault)
		}
	}
	record := r.waiting[0]
	r.waiting = r.waiting[1:]
	return record, nil
}

// provenOrder reads the whole file for dates such as 31/01/2024, which decide
// the order of the others. It returns none if they disagree.
func (r *tableReader) provenOrder() (table.DateOrder, error) {
	t, err := table.Open(r.file, r.options.Table, r.options.score)
	if err != nil {
		return "", err
	}
	defer t.Close()
	var proven table.DateOrder
	for {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return proven, nil
		} else if err != nil {
			return "", err
		}
		for _, f := range []field{fieldCreatedAt, fieldUpdatedAt, fieldStartsAt, fieldExpiresAt} {
			switch order := table.OrderOf(row.Cell(r.columns.at[f])); {
			case proven == "":
				proven = order
			case order != "" && order != proven:
				return "", nil
			}
		}
	}
}

func (r *tableReader) Info() Info {
	info := Info{Header: r.Header.Cells}
	r.columns.describe(&info)
	return info
}
