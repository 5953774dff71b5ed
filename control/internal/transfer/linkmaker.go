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
	"pipit/control/internal/transfer/layout"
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
	m := &linkMaker{names: names, url: -1, code: -1, title: -1, id: -1}
	if names.Template == "" {
		return m, nil
	}
	if names.URL != "" {
		return nil, errors.New("give --template or --url-column, not both")
	}
	if len(names.Template) > destination.MaxBytes {
		return nil, errors.New("--template: is longer than the limit of 16 KiB")
	}
	var err error
	if m.template, err = urltemplate.Parse(names.Template); err != nil {
		return nil, fmt.Errorf("--template: %w", err)
	}
	m.gapNames = m.template.Names()
	return m, nil
}

// score counts the columns that the user named, or else those that are known.
func (m *linkMaker) score(keys []string) int {
	points := 0
	if m.template == nil && m.names.URL == "" {
		points = layout.ScoreHeader(keys)
	}
	for _, name := range slices.Concat(m.gapNames, []string{m.names.URL, m.names.Code, m.names.Title, m.names.ID}) {
		key := table.Key(name)
		if isName := !columnNumber.MatchString(key); isName && slices.Contains(keys, key) {
			points++
		}
	}
	return points
}

var (
	columnNumber = regexp.MustCompile(`^\d*$`)
	// roundedNumber is how Excel saves a long number to CSV, with most of its digits gone.
	roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)
)

// bind finds the columns in a table.
func (m *linkMaker) bind(t *table.Table) (err error) {
	for _, name := range m.gapNames {
		column, err := t.Column(name)
		if err != nil {
			return fmt.Errorf("--template: %w", err)
		}
		m.gaps = append(m.gaps, column)
	}
	m.id = slices.Index(table.Keys(t.Header.Cells), "externalid")
	for _, c := range []struct {
		flag, name string
		column     *int
	}{
		{"--url-column", m.names.URL, &m.url}, {"--code-column", m.names.Code, &m.code},
		{"--title-column", m.names.Title, &m.title}, {"--id-column", m.names.ID, &m.id},
	} {
		if c.name == "" {
			continue
		}
		if *c.column, err = t.Column(c.name); err != nil {
			return fmt.Errorf("%s: %w", c.flag, err)
		}
	}
	if m.template == nil && m.url < 0 {
		if m.url, err = layout.URLColumn(t); errors.Is(err, layout.ErrNoURLColumn) {
			return fmt.Errorf("%w, or build them with --template", err)
		}
	}
	return err
}

func (m *linkMaker) link(row table.Row, shared layout.Link) (*layout.Link, error) {
	link := &shared
	link.URL, link.Code, link.ExternalID = row.Cell(m.url), row.Cell(m.code), row.Cell(m.id)
	link.Title = cmp.Or(row.Cell(m.title), link.Title)
	fault := cmp.Or(checkValue("url", link.URL), checkValue("code", link.Code), checkValue("external_id", link.ExternalID))
	if m.template != nil {
		values := make([]string, len(m.gaps))
		size := 0
		for i, column := range m.gaps {
			size += len(row.Cell(column))
			if size > table.MaxRowBytes { // a template can name one column many times
				return nil, table.ErrRowTooLong
			}
			// Cells that look alike give the same URL, whichever program saved them.
			values[i] = norm.NFC.String(strings.ReplaceAll(row.Cell(column), "\u00a0", " "))
			fault = cmp.Or(fault, checkValue(m.gapNames[i], values[i]))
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

// checkValue refuses what a spreadsheet has spoilt, which would give many people one link.
func checkValue(name, value string) error {
	if table.FailedFormula(value) {
		return fmt.Errorf("%s: is the spreadsheet error %s", name, value)
	}
	if len(value) < 24 && roundedNumber.MatchString(value) {
		return fmt.Errorf("%s: %s is a number that a spreadsheet has rounded; format the column as text, or use the xlsx file", name, value)
	}
	return nil
}
