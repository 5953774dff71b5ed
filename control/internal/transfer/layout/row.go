package layout

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
)

// maxSecondNames bounds the links that one row makes.
const maxSecondNames = 100

// rowReader turns one row into a link. It keeps the first fault that it meets.
type rowReader struct {
	*columns
	row   table.Row
	dates table.Dates
	fault error
}

// records returns a row's link and its second names, or its fault.
func (c *columns) records(row table.Row, dates table.Dates) []Record {
	record := Record{Line: row.Line, Cells: row.Cells, Fault: row.Fault}
	if row.Fault != nil {
		return []Record{record}
	}
	if c.defused {
		row.Cells = slices.Clone(row.Cells)
		for i, cell := range row.Cells {
			row.Cells[i] = table.Restore(cell)
		}
		record.Cells = row.Cells
	}
	r := &rowReader{columns: c, row: row, dates: dates}
	link := r.link()
	record.Link, record.Note = link, r.state(link)
	records := []Record{record}
	names := strings.FieldsFunc(r.text(fieldSecondNames), isNameSeparator)
	if len(names) > maxSecondNames {
		r.check(fieldSecondNames, fmt.Errorf("has more than the limit of %d names", maxSecondNames))
		names = nil
	}
	for _, name := range names {
		second := *link
		second.Clicks, second.ExternalID = 0, "" // the total belongs to the first name alone
		domain, code, err := splitShortURL(name)
		r.check(fieldSecondNames, err)
		second.Domain, second.Code = cmp.Or(domain, link.Domain), code
		same := func(r Record) bool { return r.Link.Domain == second.Domain && r.Link.Code == code }
		if !slices.ContainsFunc(records, same) {
			records = append(records, Record{Line: row.Line, Cells: row.Cells, Link: &second, SecondName: true})
		}
	}
	if r.fault != nil {
		return []Record{{Line: row.Line, Cells: row.Cells, Fault: r.fault}}
	}
	return records
}

func isNameSeparator(r rune) bool { return r == ',' || r == '|' || r == ';' || unicode.IsSpace(r) }

func (r *rowReader) link() *links.Draft {
	link := &links.Draft{}
	link.URL = r.text(fieldURL)
	if link.URL == "" {
		r.check(fieldURL, errors.New("is empty"))
	}
	link.Domain, link.Code = r.name()
	link.Title, link.Campaign, link.ExternalID = r.prose(fieldTitle), r.prose(fieldCampaign), r.text(fieldExternalID)
	link.Tags = splitTags(r.prose(fieldTags), r.layout)
	link.CreatedAt, link.UpdatedAt = r.time(fieldCreatedAt), r.time(fieldUpdatedAt)
	link.StartsAt, link.ExpiresAt = r.time(fieldStartsAt), r.time(fieldExpiresAt)
	link.Clicks, link.MaxClicks = r.count(fieldClicks), r.count(fieldMaxClicks)
	if link.MaxClicks > 0 {
		link.Spent = min(link.Clicks, link.MaxClicks)
	}
	return link
}

// name prefers the columns of domain and code, and takes what they lack from the short URL.
func (r *rowReader) name() (domain, code string) {
	code = strings.Trim(r.text(fieldCode), "/")
	if strings.Contains(code, "://") {
		var err error
		domain, code, err = splitShortURL(code)
		r.check(fieldCode, err)
	}
	// Shlink writes DEFAULT for its main domain.
	if text := r.text(fieldDomain); text != "" && !strings.EqualFold(text, "default") {
		var err error
		domain, err = DomainName(text)
		r.check(fieldDomain, err)
	}
	if short := r.text(fieldShortURL); short != "" {
		shortDomain, shortCode, err := splitShortURL(short)
		if code == "" {
			r.check(fieldShortURL, err)
		}
		// A spreadsheet turns the code 007 into 7, but leaves the short URL alone.
		if code != "" && shortCode != "" && shortCode != code && !strings.HasSuffix(shortCode, "/"+code) {
			r.check(fieldCode, fmt.Errorf(
				"%.60q is not the code of the short URL %.100q; correct one, or remove its column", code, short))
		}
		domain, code = cmp.Or(domain, shortDomain), cmp.Or(shortCode, code)
	}
	return domain, code
}

// state turns off a link that was not open to everyone, and returns a note on it.
func (r *rowReader) state(link *links.Draft) (note string) {
	if text := r.text(fieldDisabled); !table.Missing(text) {
		var err error
		link.Disabled, err = table.ParseBool(text)
		r.check(fieldDisabled, err)
	}
	status := table.Key(r.text(fieldStatus))
	switch status {
	case "disabled", "inactive", "deactivated", "paused", "deleted", "blocked", "banned", "usedup", "spent":
		link.Disabled = true
	case "expired":
		link.Disabled = link.Disabled || link.ExpiresAt == nil
	case "scheduled", statusProtected, statusLimited:
		if r.layout == pipitCSV {
			link.Disabled = true
			return "is " + status + ", which CSV cannot carry, so it is imported disabled; " +
				"the NDJSON export keeps everything"
		}
	}
	password := r.text(fieldPassword)
	if has, err := table.ParseBool(password); !table.Missing(password) && (has || err != nil) {
		link.Disabled = true
		return "has a password, which does not carry over, so it is imported disabled; set a password, then enable it"
	}
	return ""
}

func (r *rowReader) text(f field) string { return r.row.Cell(r.at[f]) }

var terminalColour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// prose is text on one line, as Pipit stores it.
func (r *rowReader) prose(f field) string {
	text := r.text(f)
	if r.layout == pipitCSV {
		return text
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		text = strings.Join(strings.FieldsFunc(terminalColour.ReplaceAllString(text, ""), unicode.IsControl), " ")
	}
	return norm.NFC.String(text)
}

func (r *rowReader) time(f field) *time.Time {
	text := r.text(f)
	if table.Missing(text) || text == "0" {
		return nil
	}
	t, err := r.dates.Parse(text)
	r.check(f, err)
	return &t
}

func (r *rowReader) count(f field) int64 {
	text := r.text(f)
	if table.Missing(text) {
		return 0
	}
	n, err := table.ParseCount(text)
	r.check(f, err)
	return n
}

func (r *rowReader) check(f field, err error) {
	if err != nil && r.fault == nil {
		r.fault = fmt.Errorf("%s: %w", r.columns.name(r.at[f]), err)
	}
}
