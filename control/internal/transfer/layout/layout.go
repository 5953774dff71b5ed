package layout

import (
	"io"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
)

// Options say what cannot be told from a file. Each is optional.
type Options struct {
	Table      table.Options
	Dates      table.Dates
	URLColumn  string
	CodeColumn string
	Answers    Answers
}

// Record is one entry of a file: a domain, a campaign, a link, or a fault.
type Record struct {
	Line     int
	Domain   *DomainLine
	Campaign *campaigns.Draft
	Link     *links.Draft
	Fault    error // why the entry cannot be read; those after it still can

	// SecondName marks a further code of the link before it.
	SecondName bool
	// Root marks a Domain that stands for a link with no code, and has only its RootURL.
	Root bool
	// IgnoresCase says that the link's source finds it in any case.
	IgnoresCase bool
	// Note tells of something that did not carry over.
	Note string
	// Cells is the entry as the file has it, under Info.Header.
	Cells []string
}

// Info says how a file is read.
type Info struct {
	Layout string `json:"layout"`
	// Columns maps a link's field to the column that gives it.
	Columns map[string]string `json:"columns,omitempty"`
	Ignored []string          `json:"ignored_columns,omitempty"`
	// Codeless counts the links that have no code in the file. It is for the caller to set.
	Codeless int64    `json:"without_code,omitempty"`
	Header   []string `json:"-"`
}

// Reader streams a file's records.
type Reader interface {
	// Next returns io.EOF after the last record. Any other error means that the
	// file as a whole cannot be trusted.
	Next() (Record, error)
	// Info is complete once Next has returned io.EOF.
	Info() Info
	io.Closer
}

// Open recognises a file by its content.
func Open(file table.File, options Options) (Reader, error) {
	workbook, err := table.IsWorkbook(file)
	if err != nil {
		return nil, err
	}
	if !workbook {
		text, err := table.OpenText(file, options.Table.Encoding)
		if err != nil {
			return nil, err
		}
		if entries := newEntries(text); entries != nil {
			info := Info{Layout: "JSON", Header: []string{"record"}}
			return &jsonReader{
				entries: entries, options: options, info: info, choices: options.choices(), unmet: options.choices(),
			}, nil
		}
	}
	return openTable(file, options)
}
