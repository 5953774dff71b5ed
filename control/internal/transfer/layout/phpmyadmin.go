package layout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"pipit/control/internal/transfer/option"
)

// phpMyAdmin's JSON is a list of a header, a database and its tables, each with its rows under "data".
var (
	databaseStart = regexp.MustCompile(`^\[\s*\{[^{}]*"type"\s*:\s*"header"`)
	rowsStart     = regexp.MustCompile(`"data"\s*:\s*\[$`)
	tableName     = regexp.MustCompile(`"name"\s*:\s*"([^"]*)"[^{}]*$`)
)

// nextTable reads up to the first row of the next table, and returns io.EOF if there is none.
func (e *entries) nextTable() error {
	var text []byte
	for len(text) < maxEntryBytes {
		b, err := e.read()
		if errors.Is(err, io.EOF) && !bytes.Contains(text, []byte("]")) {
			return fmt.Errorf("line %d: the file ends inside its list of tables, so it was cut short", e.line)
		} else if err != nil {
			e.database = false // so that a further call finds the end again
			return err
		}
		text = append(text, b)
		if b == '[' && rowsStart.Match(text[max(0, len(text)-100):]) {
			e.table, e.list = "", true
			if name := tableName.FindSubmatch(text); name != nil {
				e.table = string(name[1])
			}
			return nil
		}
	}
	return fmt.Errorf(`line %d: a table has no rows under "data"; export it as CSV`, e.line)
}

// otherTable passes over a row of a table without destinations, such as YOURLS's log. A plugin may keep
// its passwords or expiry dates in one.
func (r *jsonReader) otherTable() ([]Record, error) {
	if r.passed == r.table {
		return nil, nil
	}
	r.passed = r.table
	ignored := func(c choice) bool { return c.by == option.IgnoreColumn && c.names(r.table) }
	r.unmet = slices.DeleteFunc(r.unmet, ignored)
	if roleOf(r.table) == roleMayClose && !slices.ContainsFunc(r.choices, ignored) {
		return nil, option.Errorf("the table %q may say that links are protected, limited, expired or deleted; "+
			"export a query that joins it to the links, or name it in %s", r.table, option.IgnoreColumn)
	}
	return []Record{{Note: fmt.Sprintf("the table %q has no column of destinations, and is left out", r.table)}}, nil
}
