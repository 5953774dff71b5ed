package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
	"pipit/control/internal/transfer/urltemplate"
)

// BulkColumns say where a row's link comes from. Only the destination and
// external_id are found unasked: in a list of people, "title" and "code" mean other things.
type BulkColumns struct {
	Template string
	URL      string
	Code     string
	Title    string
	ID       string
}

// linkMaker turns a spreadsheet's rows into links.
type linkMaker struct {
	names                BulkColumns
	template             *urltemplate.Template
	gapNames             []string
	gaps                 []int
	url, code, title, id int
}

func newLinkMaker(names BulkColumns) (*linkMaker, error) {
	m := &linkMaker{names: names}
	if names.Template == "" {
		return m, nil
	}
	if names.URL != "" {
		return nil, option.Errorf("give %s or %s, not both", option.Template, option.URLColumn)
	}
	if len(names.Template) > destination.MaxBytes {
		return nil, option.Template.Invalid("is longer than the limit of 16 KiB")
	}
	template, err := urltemplate.Parse(names.Template)
	if err != nil {
		return nil, option.Template.Invalid("%w", err)
	}
	m.template, m.gapNames = template, template.Names
	return m, nil
}

// score counts the columns that the user named, here or elsewhere, or else those that are known.
func (m *linkMaker) score(keys, elsewhere []string) int {
	points := 0
	if m.template == nil && m.names.URL == "" {
		points = layout.ScoreHeader(keys)
	}
	named := []string{m.names.URL, m.names.Code, m.names.Title, m.names.ID}
	for _, name := range slices.Concat(m.gapNames, named, elsewhere) {
		key := table.Key(name)
		if isName := !columnNumber.MatchString(key); isName && slices.Contains(keys, key) {
			points++
		}
	}
	return points
}

var columnNumber = regexp.MustCompile(`^\d*$`)

// bind finds the columns in a table.
func (m *linkMaker) bind(t *table.Table) (err error) {
	find := func(by option.Name, name string) int {
		column, failure := layout.NamedColumn(t, by, name)
		err = cmp.Or(err, failure)
		return column
	}
	for _, name := range m.gapNames {
		m.gaps = append(m.gaps, find(option.Template, name))
	}
	m.url, m.code = find(option.URLColumn, m.names.URL), find(option.CodeColumn, m.names.Code)
	m.title, m.id = find(option.TitleColumn, m.names.Title), find(option.IDColumn, m.names.ID)
	if m.id < 0 {
		m.id = slices.Index(table.Keys(t.Header.Cells), "externalid")
	}
	if err == nil && m.template == nil && m.url < 0 {
		m.url, err = layout.URLColumn(t)
		if err == nil && t.Ragged && m.code < 0 {
			return option.Errorf("the file has no header, and its further columns may hold codes; "+
				"give their number as %s, or set %s to %d for new codes", option.CodeColumn, option.URLColumn, m.url+1)
		}
	}
	if errors.Is(err, layout.ErrNoURLColumn) {
		return option.Errorf("%w, or build them with %s", err, option.Template)
	}
	return err
}

func (m *linkMaker) link(row table.Row, shared links.Draft) (*links.Draft, error) {
	link := &shared
	link.URL, link.Code, link.ExternalID = row.Cell(m.url), row.Cell(m.code), row.Cell(m.id)
	link.Title = cmp.Or(row.Cell(m.title), link.Title)
	fault := cmp.Or(checkCell("url", row, m.url), checkCell("code", row, m.code), checkCell("external_id", row, m.id))
	if m.template != nil {
		values := make([]string, len(m.gaps))
		size := 0
		for i, column := range m.gaps {
			size += len(row.Cell(column))
			if size > table.MaxRowBytes { // a template can name one column many times
				return nil, table.ErrRowTooLong
			}
			values[i] = plainCell(row, column)
			fault = cmp.Or(fault, checkCell(m.gapNames[i], row, column))
		}
		var err error
		link.URL, err = m.template.Expand(values)
		fault = cmp.Or(fault, err)
	}
	if fault != nil {
		return nil, fault
	}
	return link, nil
}

// plainCell gives cells that look alike the same text, whichever program saved them.
func plainCell(row table.Row, column int) string {
	return norm.NFC.String(strings.ReplaceAll(row.Cell(column), "\u00a0", " "))
}

// checkCell refuses what a spreadsheet has spoilt, which would give many people one link.
func checkCell(name string, row table.Row, column int) error {
	if err := row.Spoilt(column); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
