// Package idlist reads a file of external IDs: a bare list, or a column of a table.
package idlist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/table"
)

// Read returns the IDs in a file's order. With no column, the file has one named external_id, or else only IDs.
func Read(path, column string, options table.Options) ([]string, error) {
	file, err := disk.OpenInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	name := cmp.Or(column, "external_id")
	t, err := table.Open(file, options, func(keys []string) int {
		if slices.Contains(keys, table.Key(name)) {
			return 1
		}
		return 0
	})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	at, err := t.Column(name)
	if err != nil && column != "" {
		return nil, fmt.Errorf("--id-column: %w", err)
	}
	bare := err != nil
	var ahead []table.Row
	// With no name to know a header by, the first row is read too: a person who is missed is worse than an unknown ID.
	if _, notNumber := strconv.Atoi(column); bare || notNumber == nil {
		ahead = append(slices.Clone(t.Above), t.Header)
	}
	return readIDs(t, ahead, at, bare)
}

// readIDs begins with the rows ahead, which were taken for a header.
func readIDs(t *table.Table, ahead []table.Row, column int, bare bool) (ids []string, err error) {
	for {
		var row table.Row
		if len(ahead) > 0 {
			row, ahead = ahead[0], ahead[1:]
		} else {
			row, err = t.Next()
		}
		switch {
		case errors.Is(err, io.EOF) && len(ids) == 0:
			return nil, errors.New("the file has no IDs in it")
		case errors.Is(err, io.EOF):
			return ids, nil
		case err != nil:
			return nil, err
		case row.Fault != nil:
			return nil, fmt.Errorf("line %d: %w", row.Line, row.Fault)
		case bare && row.Width() > 1:
			return nil, fmt.Errorf("line %d has several cells, and no column is named external_id; "+
				"name one with --id-column, or give --delimiter tab if each line is one ID", row.Line)
		case !row.Blank() && row.Cell(column) != "":
			ids = append(ids, table.Restore(row.Cell(column)))
		}
	}
}
