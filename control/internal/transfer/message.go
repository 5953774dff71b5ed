package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pipit/control/internal/messages"
	"pipit/control/internal/plumbing/gaps"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// linkGap is the column of the gap {link}, which no file has.
const linkGap = -1

// Message asks a Bulk for a text in each row. Its zero value asks for none.
type Message struct {
	// Template has {link} for the short link, and the names of columns in braces.
	Template   string
	OmitScheme bool
	// Column names the column of texts. If it is empty, that is message.
	Column string
}

// columns names the new columns of texts and of their segments.
func (m Message) columns() []string {
	switch {
	case m.Template == "":
		return nil
	case m.Column == "" || m.Column == "message":
		return []string{"message", "segments"}
	}
	return []string{m.Column, m.Column + "_segments"}
}

// messageMaker fills a message's template from a spreadsheet's rows.
type messageMaker struct {
	Message
	text    gaps.Text
	columns []int
	// check refuses a text that the output cannot hold.
	check func(string) error
}

func newMessageMaker(m Message) (*messageMaker, error) {
	if m.Template == "" {
		if m != (Message{}) {
			return nil, option.Message.Invalid("is needed for the other settings of a message")
		}
		return &messageMaker{}, nil
	}
	if !utf8.ValidString(m.Template) || utf8.RuneCountInString(m.Template) > messages.MaxText {
		return nil, option.Message.Invalid("must be text of up to %d characters", messages.MaxText)
	}
	text, err := gaps.Parse(m.Template)
	if err != nil {
		return nil, option.Message.Invalid("%w", err)
	}
	if !slices.ContainsFunc(text.Names, isLinkGap) {
		return nil, option.Message.Invalid("needs {link} where the short link goes")
	}
	return &messageMaker{Message: m, text: text}, nil
}

func isLinkGap(name string) bool { return strings.EqualFold(name, "link") }

// columnNames lists the columns that the template needs.
func (m *messageMaker) columnNames() []string {
	return slices.DeleteFunc(slices.Clone(m.text.Names), isLinkGap)
}

// bind finds the columns in a table.
func (m *messageMaker) bind(t *table.Table, format table.Format) (err error) {
	for _, name := range m.text.Names {
		column := linkGap
		if !isLinkGap(name) {
			column, err = t.Column(name)
		}
		if err != nil {
			return option.Message.Invalid("%w", err)
		}
		m.columns = append(m.columns, column)
	}
	if m.Template == "" {
		return nil
	}
	m.check = func(text string) error { return t.CheckNewCell(format, text) }
	if err := m.check(m.text.Fill(func(int) string { return "x" })); err != nil {
		return option.Message.Invalid("%w", err)
	}
	return nil
}

// fill returns a row's message, and the name of a column that it needs and that is empty, if one is.
func (m *messageMaker) fill(row table.Row, shortURL string) (text, blank string, fault error) {
	var written strings.Builder
	size := 0
	for gap, name := range m.text.Names {
		written.WriteString(m.text.Literals[gap])
		if fault != nil {
			continue
		}
		value := shortURL
		if m.columns[gap] != linkGap {
			value = plainCell(row, m.columns[gap])
		} else if m.OmitScheme {
			value = messages.OmitScheme(written.String(), shortURL)
		}
		size += utf8.RuneCountInString(value)
		if size > messages.MaxText { // a template can name one column many times
			fault = errors.New("the row's values make the message too long")
		}
		if value == "" {
			blank = cmp.Or(blank, name)
		}
		fault = cmp.Or(fault, checkCell(name, row, m.columns[gap]))
		written.WriteString(value)
	}
	written.WriteString(m.text.Literals[len(m.text.Names)])
	text = written.String()
	if err := m.check(text); fault == nil && err != nil {
		fault = fmt.Errorf("the message %w", err)
	}
	return text, blank, fault
}
