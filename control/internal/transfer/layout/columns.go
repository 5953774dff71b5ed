package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// columns says where each field is in a row.
type columns struct {
	peer       peer
	header     []string
	at         [fieldCount]int  // -1 for a field that the file lacks
	roles      []role           // of each column
	openValues map[int][]string // of the columns with roleOpenIf, in lower case
	// defused is set for files that Pipit wrote: an export, or refused rows.
	defused bool
	// flat is set for JSON, whose nested members have columns of their own.
	flat bool
}

var chosenFields = map[option.Name]field{
	option.URLColumn: fieldURL, option.CodeColumn: fieldCode, option.LimitColumn: fieldMaxClicks,
}

// matchColumns assigns a header's columns. chosen has the user's choices for each column.
func matchColumns(header []string, chosen map[int][]choice, inJSON bool) (*columns, error) {
	keys := table.Keys(header)
	c := &columns{peer: recognise(keys, inJSON), header: header, flat: inJSON}
	c.roles, c.openValues = make([]role, len(header)), map[int][]string{}
	c.defused = c.peer.name == pipitCSV || !inJSON && ListsRefused(keys)
	for f := range c.at {
		c.at[f] = -1
	}
	for i, choices := range chosen {
		keys[i] = "" // so that no field takes it by its name
		for _, choice := range slices.Backward(choices) {
			if f, isField := chosenFields[choice.by]; isField {
				c.at[f] = i
			}
			if choice.by == option.OpenIf {
				c.openValues[i] = append(c.openValues[i], strings.ToLower(choice.value))
			}
			c.roles[i] = cmp.Or(chosenRoles[choice.by], roleIgnored)
		}
	}
	if c.at[fieldCode] < 0 && c.peer.code != "" {
		c.at[fieldCode] = slices.Index(keys, c.peer.code)
	}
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
	for i, name := range header {
		if slices.Contains(c.at[:], i) {
			c.roles[i] = roleIgnored
		} else if c.roles[i] == roleUnknown {
			c.roles[i] = cmp.Or(c.peer.roles[keys[i]], roleOf(name))
		}
	}
	return c, nil
}

// RefusedColumns start a file of refused rows. The rows' own columns follow, so
// that the file can be corrected and imported.
var RefusedColumns = []string{"line", "reason"}

// ListsRefused reports whether a header, given as its keys, is that of a file of refused rows.
func ListsRefused(keys []string) bool { return len(keys) > 2 && slices.Equal(keys[:2], RefusedColumns) }

// maxUnnamed is how many columns of a file with no header are looked at.
const maxUnnamed = 100

// tableColumns also looks at the data, for a table whose URLs are under an unknown name.
func tableColumns(t *table.Table, options Options) (*columns, error) {
	header := t.Header.Cells
	if t.Header.Line == 0 {
		header = make([]string, maxUnnamed)
	}
	chosen := map[int][]choice{}
	for _, choice := range options.choices() {
		column, err := NamedColumn(t, choice.by, choice.column)
		if err != nil {
			return nil, err
		} else if column < 0 || column >= len(header) {
			return nil, choice.by.Invalid("%q is not one of the first %d columns", choice.column, len(header))
		}
		chosen[column] = append(chosen[column], choice)
	}
	c, err := matchColumns(header, chosen, false)
	if err != nil {
		return nil, err
	}
	if c.at[fieldURL] < 0 {
		taken := func(i int) bool { return i >= len(header) || chosen[i] != nil || slices.Contains(c.at[:], i) }
		c.at[fieldURL], err = onlyURLColumn(t, slices.DeleteFunc(slices.Clone(t.URLColumns), taken))
		if err != nil {
			return nil, err
		}
		c.roles[c.at[fieldURL]] = roleIgnored
	}
	for i, role := range c.roles {
		if role == roleUnknown && t.Header.Line == 0 {
			c.roles[i] = roleMayBeCode
		}
	}
	return c, nil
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

// handle is what names a column to an option: its name, or else its number.
func (c *columns) handle(column int) string {
	return cmp.Or(table.Row{Cells: c.header}.Cell(column), strconv.Itoa(column+1))
}

func (c *columns) name(column int) string {
	return cmp.Or(table.Row{Cells: c.header}.Cell(column), "column "+strconv.Itoa(column+1))
}

// describe adds the columns to info.
func (c *columns) describe(info *Info) {
	if info.Columns == nil {
		info.Layout, info.Columns = c.peer.name, map[string]string{}
	}
	for f, column := range c.at {
		if column >= 0 {
			info.Columns[fields[f].name] = c.name(column)
		}
	}
	for i, name := range c.header {
		const most = 100 // JSON objects can bring new keys without end
		field, used := roleFields[c.roles[i]]
		if listed := info.Columns[field]; used && !strings.Contains(", "+listed+", ", ", "+c.name(i)+", ") {
			info.Columns[field] = strings.TrimPrefix(listed+", "+c.name(i), ", ")
		}
		unused := !used && table.Key(name) != "" && !slices.Contains(c.at[:], i)
		if unused && !slices.Contains(info.Ignored, c.name(i)) && len(info.Ignored) < most {
			info.Ignored = append(info.Ignored, c.name(i))
		}
	}
}
