package layout

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
	"pipit/shared/behaviour"
)

// maxSecondNames bounds the links that one row makes.
const maxSecondNames = 100

// rowReader turns one row into a link. It keeps the first fault that it meets.
type rowReader struct {
	*columns
	row   table.Row
	dates table.Dates
	fault error
	notes []string
	root  bool // the row names a domain and no code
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
	r.state(link)
	r.routing(link)
	r.checkCodeless()
	record.Link, record.Note, record.IgnoresCase = link, strings.Join(r.notes, "; "), c.peer.ignoresCase
	if r.root && r.fault == nil {
		return []Record{rootRecord(record)}
	}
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
		if err == nil && code == "" {
			err = fmt.Errorf("%.100q has no code after the domain", name)
		}
		r.check(fieldSecondNames, err)
		second.Domain, second.Code = cmp.Or(domain, link.Domain), code
		same := func(r Record) bool { return r.Link.Domain == second.Domain && r.Link.Code == code }
		if !slices.ContainsFunc(records, same) {
			record.Link, record.Note, record.SecondName = &second, "", true
			records = append(records, record)
		}
	}
	if r.fault != nil {
		return []Record{{Line: row.Line, Cells: row.Cells, Fault: r.fault}}
	}
	return records
}

// rootRecord turns a link with no code into its domain's root_url.
func rootRecord(record Record) Record {
	link := record.Link
	record.Link, record.Note = nil, ""
	if link.Disabled || link.Limits != (behaviour.Limits{}) {
		record.Fault = errors.New("this root link is protected, limited or turned off, which a root_url cannot be")
		return record
	}
	if len(link.Rules) > 0 {
		record.Note = "the root link's routing does not carry over, since a root_url has no rules"
	}
	record.Root, record.Domain = true, &DomainLine{}
	record.Domain.Name, record.Domain.RootURL = link.Domain, link.URL
	return record
}

func isNameSeparator(r rune) bool { return r == ',' || r == '|' || r == ';' || unicode.IsSpace(r) }

func (r *rowReader) link() *links.Draft {
	link := &links.Draft{}
	link.URL = r.text(fieldURL)
	if link.URL == "" {
		r.check(fieldURL, errors.New("is empty"))
	}
	link.Domain, link.Code = r.name()
	r.checkIntact(fieldExternalID)
	link.Title, link.Campaign, link.ExternalID = r.prose(fieldTitle), r.prose(fieldCampaign), r.text(fieldExternalID)
	link.Tags = splitTags(r.prose(fieldTags), r.peer.name)
	link.CreatedAt, link.UpdatedAt = r.time(fieldCreatedAt), r.time(fieldUpdatedAt)
	link.StartsAt, link.ExpiresAt = r.time(fieldStartsAt), r.time(fieldExpiresAt)
	r.counts(link)
	return link
}

// maxClicks is the highest count that the server takes.
const maxClicks = 1_000_000_000_000

// counts reads the clicks and their limit. A bad count costs only itself, unless the limit depends on it.
func (r *rowReader) counts(link *links.Draft) {
	var err error
	if limit := r.text(fieldMaxClicks); !table.Missing(limit) {
		link.MaxClicks, err = table.ParseCount(limit)
		r.check(fieldMaxClicks, err)
	}
	// Another service's link has a past, while a table of one's own may ask for new links.
	text := r.text(fieldClicks)
	known := text == "" && (r.peer.name == "table" || r.peer.name == "JSON")
	if !table.Missing(text) {
		link.Clicks, err = table.ParseCount(text)
		known = err == nil && link.Clicks <= maxClicks
		if !known {
			link.Clicks = 0
			r.note(fmt.Sprintf("%s: %.60q is not a count, so the link starts at 0 clicks",
				r.columns.name(r.at[fieldClicks]), text))
		}
	}
	link.Spent = min(link.Clicks, link.MaxClicks)
	if link.MaxClicks > 0 && !known {
		link.Disabled = true
		r.note("has a click limit that may be used up, so it is imported disabled")
	}
}

// name prefers the columns of domain and code, and takes what they lack from the short URL.
func (r *rowReader) name() (domain, code string) {
	code = strings.Trim(r.text(fieldCode), "/")
	if strings.Contains(code, "://") {
		var err error
		domain, code, err = splitShortURL(code)
		r.check(fieldCode, err)
	} else if decoded, err := url.PathUnescape(code); err == nil {
		code = decoded
	}
	if code == "_root" && r.peer.name == "Dub" {
		code = ""
	}
	// Shlink writes DEFAULT for its main domain.
	if text := r.text(fieldDomain); text != "" && !strings.EqualFold(text, "default") {
		var err error
		domain, err = DomainName(text)
		r.check(fieldDomain, err)
	}
	if short := r.text(fieldShortURL); short == "" {
		r.checkIntact(fieldCode)
	} else {
		shortDomain, shortCode, err := splitShortURL(short)
		if code == "" && shortCode == domain {
			shortCode = "" // a root link with no scheme
		}
		if code == "" {
			r.check(fieldShortURL, err)
		}
		// A spreadsheet turns the code 007 into 7, but leaves the short URL alone.
		agree := strings.HasSuffix(norm.NFC.String("/"+shortCode), norm.NFC.String("/"+code))
		if code != "" && shortCode != "" && !agree {
			r.check(fieldCode, fmt.Errorf(
				"%.60q is not the code of the short URL %.100q; correct one, or remove its column", code, short))
		}
		domain, code = cmp.Or(domain, shortDomain), cmp.Or(shortCode, code)
	}
	r.root = code == "" && cmp.Or(r.text(fieldCode), r.text(fieldShortURL)) != ""
	return domain, code
}

// checkIntact refuses a cell that a spreadsheet has spoilt. Pipit's export gets a note, since a link may be stored so.
func (r *rowReader) checkIntact(f field) {
	switch err := r.row.Spoilt(r.at[f]); {
	case err == nil || r.flat:
	case r.peer.name == pipitCSV:
		r.note(fmt.Sprintf("%s: %v", r.columns.name(r.at[f]), err))
	default:
		r.check(f, err)
	}
}

func (r *rowReader) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

func (r *rowReader) text(f field) string { return r.row.Cell(r.at[f]) }

var terminalColour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// prose is text on one line, as Pipit stores it.
func (r *rowReader) prose(f field) string {
	text := r.text(f)
	if r.peer.name == pipitCSV {
		return text
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		text = strings.Join(strings.FieldsFunc(terminalColour.ReplaceAllString(text, ""), unicode.IsControl), " ")
	}
	return norm.NFC.String(text)
}

func (r *rowReader) time(f field) *time.Time { return r.timeAt(r.at[f]) }

func (r *rowReader) timeAt(column int) *time.Time {
	text := r.row.Cell(column)
	if table.Missing(text) || text == "0" {
		return nil
	}
	t, err := r.dates.Parse(text)
	r.checkAt(column, err)
	return &t
}

func (r *rowReader) check(f field, err error) { r.checkAt(r.at[f], err) }

func (r *rowReader) checkAt(column int, err error) {
	if err != nil && r.fault == nil {
		r.fault = fmt.Errorf("%s: %w", r.columns.name(column), err)
	}
}
