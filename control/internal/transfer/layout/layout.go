// Package layout reads links from other shorteners' exports, from Pipit's own,
// and from any table with a column of URLs. Every layout gives the same Records.
package layout

import (
	"encoding/json"
	"io"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
)

// Options settle what cannot be told from a file. Each is optional.
type Options struct {
	Table      table.Options
	Dates      table.Dates
	URLColumn  string
	CodeColumn string
}

// Record is one entry of a file: a domain, a campaign, a link, or a fault.
type Record struct {
	Line     int
	Domain   *Domain
	Campaign *Campaign
	Link     *Link
	Fault    error // why the entry cannot be read; those after it still can

	// SecondName marks a further code of the link before it.
	SecondName bool
	// Note tells of something that did not carry over.
	Note string
	// Cells is the entry as the file has it, under Info.Header.
	Cells []string
}

// Link is a row of the bulk API.
type Link = links.Draft

// Domain is a short domain with its settings.
type Domain struct {
	Name            string `json:"name"`
	Default         bool   `json:"default,omitempty"`
	CaseInsensitive bool   `json:"case_insensitive,omitempty"`
	Shared          bool   `json:"shared,omitempty"`
	DomainSettings
}

// DomainSettings are what a domain answers besides links.
type DomainSettings struct {
	RootURL     string          `json:"root_url,omitempty"`
	NotFoundURL string          `json:"not_found_url,omitempty"`
	CutoverURL  string          `json:"cutover_url,omitempty"`
	AppleApps   json.RawMessage `json:"apple_app_site_association,omitempty"`
	AndroidApps json.RawMessage `json:"assetlinks,omitempty"`
}

// Campaign is a named group of links.
type Campaign struct {
	Name   string     `json:"name"`
	EndsAt *time.Time `json:"ends_at,omitempty"`
}

// Info says how a file is read.
type Info struct {
	Layout string `json:"layout"`
	// Columns maps a link's field to the column that gives it.
	Columns map[string]string `json:"columns,omitempty"`
	Ignored []string          `json:"ignored_columns,omitempty"`
	Header  []string          `json:"-"`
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
			return newJSONReader(entries, options), nil
		}
	}
	return openTable(file, options)
}

// queue holds the records of a row that has more than one name.
type queue []Record

func (q *queue) pop() Record {
	record := (*q)[0]
	*q = (*q)[1:]
	return record
}
