package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// columns says where each field is in a row.
type columns struct {
	layout string
	header []string
	at     [fieldCount]int // -1 for a field that the file lacks
	// defused is set for files that Pipit wrote: an export, or refused rows.
	defused bool
}

// matchColumns assigns a header's columns. url and code are the user's choices, or -1.
func matchColumns(header []string, url, code int) (*columns, error) {
	keys := table.Keys(header)
	p := recognise(keys)
	c := &columns{layout: p.name, header: header}
	c.defused = p.name == pipitCSV || len(keys) > 2 && slices.Equal(keys[:2], RefusedColumns)
	for f := range c.at {
		c.at[f] = -1
	}
	if code < 0 && p.code != "" {
		code = slices.Index(keys, p.code)
	}
	c.at[fieldURL], c.at[fieldCode] = url, code
	for f, candidate := range fields {
		for _, key := range candidate.keys {
			i := slices.Index(keys, key)
			if c.at[f] >= 0 || i < 0 || slices.Contains(c.at[:], i) {
				continue
			}
			if twin := slices.Index(keys[i+1:], key); twin >= 0 && !slices.Contains(c.at[:], i+1+twin) {
				return nil, fmt.Errorf("columns %d and %d are both named %q; rename one", i+1, i+twin+2, header[i])
			}
			c.at[f] = i
		}
	}
	return c, nil
}

// RefusedColumns start a file of refused rows. The rows' own columns follow, so
// that the file can be corrected and imported.
var RefusedColumns = []string{"line", "reason"}

// tableColumns also looks at the data, for a table whose URLs are under an unknown name.
func tableColumns(t *table.Table, urlName, codeName string) (*columns, error) {
	url, urlErr := NamedColumn(t, option.URLColumn, urlName)
	code, codeErr := NamedColumn(t, option.CodeColumn, codeName)
	if err := cmp.Or(urlErr, codeErr); err != nil {
		return nil, err
	}
	c, err := matchColumns(t.Header.Cells, url, code)
	if err != nil || c.at[fieldURL] >= 0 {
		return c, err
	}
	free := slices.DeleteFunc(slices.Clone(t.URLColumns), func(i int) bool { return slices.Contains(c.at[:], i) })
	c.at[fieldURL], err = onlyURLColumn(t, free)
	return c, err
}

// NamedColumn finds the column that an option names. With no name it returns -1.
func NamedColumn(t *table.Table, by option.Name, name string) (int, error) {
	if name == "" {
		return -1, nil
	}
	column, err := t.Column(name)
	if err != nil {
		return -1, by.Invalid("%w", err)
	}
	return column, nil
}

// URLColumn finds a table's column of destinations, by its name or its values.
func URLColumn(t *table.Table) (int, error) {
	keys := table.Keys(t.Header.Cells)
	named := -1
	for _, key := range slices.Backward(fields[fieldURL].keys) {
		i := slices.Index(keys, key)
		if i >= 0 && (slices.Contains(t.URLColumns, i) || !slices.Contains(t.URLColumns, named)) {
			named = i
		}
	}
	// A "Destination" in a list of recipients may well be a phone number.
	if named >= 0 && (len(t.URLColumns) == 0 || slices.Contains(t.URLColumns, named)) {
		return t.Column(t.Header.Cell(named))
	}
	return onlyURLColumn(t, t.URLColumns)
}

// ErrNoURLColumn is returned for a table in which nothing looks like a destination.
var ErrNoURLColumn = option.Errorf("no column of destinations was found; name it with %s", option.URLColumn)

func onlyURLColumn(t *table.Table, candidates []int) (int, error) {
	switch len(candidates) {
	case 0:
		return 0, fmt.Errorf("%w (%s)", ErrNoURLColumn, t.Describe())
	case 1:
		return candidates[0], nil
	}
	return 0, option.Errorf("columns %d and %d both hold URLs; choose the destinations with %s (%s)",
		candidates[0]+1, candidates[1]+1, option.URLColumn, t.Describe())
}

func (c *columns) name(column int) string {
	if name := (table.Row{Cells: c.header}).Cell(column); name != "" {
		return name
	}
	return "column " + strconv.Itoa(column+1)
}

// describe adds the columns to info.
func (c *columns) describe(info *Info) {
	if info.Columns == nil {
		info.Layout, info.Columns = c.layout, map[string]string{}
	}
	for f, column := range c.at {
		if column >= 0 {
			info.Columns[fields[f].name] = c.name(column)
		}
	}
	for i, name := range c.header {
		const most = 100 // JSON objects can bring new keys without end
		unused := table.Key(name) != "" && !slices.Contains(c.at[:], i)
		if unused && !slices.Contains(info.Ignored, c.name(i)) && len(info.Ignored) < most {
			info.Ignored = append(info.Ignored, c.name(i))
		}
	}
}
