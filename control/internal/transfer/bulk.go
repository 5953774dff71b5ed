package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// maxPadding bounds the empty cells that short rows gain, since the new column stands after the widest row.
const maxPadding = 100_000_000

// Bulk gives each row of a spreadsheet its own link.
type Bulk struct {
	File    table.File
	Table   table.Options
	Columns BulkColumns
	// Link holds what all the links share, such as the domain and the campaign.
	Link links.Draft
	// Run tells this run from others of the same file and settings, which
	// otherwise get the same links for 24 hours.
	Run string

	Message Message
	// NextCodes and Proceed are needed with a Message. Proceed is told what the messages will cost before any link is
	// made. If it reports false, the job ends with that forecast, and writes nothing.
	NextCodes func(ctx context.Context, domain string) (links.NextCodes, error)
	Proceed   func(forecast *MessageSummary) bool

	Out       io.Writer
	Format    table.Format
	OutColumn string    // short_url if empty
	Refused   io.Writer // optional

	Create   CreateLinks
	Progress Progress
}

// BulkSummary is what a Bulk did.
type BulkSummary struct {
	Rows    int64    `json:"rows"`
	Links   int64    `json:"links"`
	Refused Findings `json:"refused"`
	// Expired counts the rows whose link has expired already.
	Expired int64 `json:"expired"`
	// Notes are those rows, the ones that share an earlier row's link, and the ones whose link has other settings.
	Notes Findings `json:"notes"`
	// Messages are those that were written. If Held is set, nothing was made, and they are the forecast.
	Messages *MessageSummary `json:"messages,omitempty"`
	Held     bool            `json:"held,omitempty"`
}

// count adds a row that got a link. first is the first line that got the same.
func (s *BulkSummary) count(line, first int, result Result) {
	s.Links++
	var reasons []string
	if result.Expired {
		s.Expired++
		reasons = append(reasons, "the link has expired already")
	}
	if first != line {
		reasons = append(reasons, fmt.Sprintf("it shares the link of line %d, which has the same ID or code", first))
	}
	if len(result.Differs) > 0 {
		reasons = append(reasons, result.difference())
	}
	if len(reasons) > 0 {
		s.Notes.Add(line, strings.Join(reasons, "; "))
	}
}

// firstLines finds the rows that share a link. It keeps a hash for each link, to stay small.
type firstLines map[uint64]int

func (f firstLines) of(it item, result Result) int {
	if it.link.ExternalID == "" && it.link.Code == "" { // such a row always has its own link
		return it.row.Line
	}
	link := xxhash.Sum64String(result.ShortURL)
	f[link] = cmp.Or(f[link], it.row.Line)
	return f[link]
}

// Do writes the file to Out with a column of short URLs. A refused row stays in
// the output, without one.
func (b Bulk) Do(ctx context.Context) (summary BulkSummary, err error) {
	b.OutColumn = cmp.Or(b.OutColumn, "short_url")
	b.File = table.Until(ctx, b.File)
	t, maker, texts, err := b.open()
	if err != nil {
		return summary, err
	}
	defer t.Close()
	width, err := b.survey(ctx, &summary)
	if err != nil {
		return summary, err
	}
	if b.Message.Template != "" {
		summary.Held = !b.Proceed(summary.Messages)
		if summary.Held {
			return summary, nil
		}
		summary.Messages = &MessageSummary{}
	}
	settings, err := json.Marshal(b.Link)
	if err != nil {
		return summary, err
	}
	// The message is no part of the key, so a reworded one gets the same links.
	key, err := runKey(b.File, fmt.Sprintf("bulk %s %q %q %q", settings, b.Table, b.Columns, b.Run))
	if err != nil {
		return summary, err
	}
	out, err := t.Extend(b.Out, b.Format, width, b.newColumns()...)
	if err != nil {
		return summary, err
	}
	refused := refusals{out: b.Refused, header: t.Header.Cells}
	s := sender{create: b.Create, key: key}
	s.next = func() (item, error) {
		row, err := t.Next()
		it := item{row: row}
		if err == nil && row.Fault == nil && !row.Blank() {
			it.link, it.row.Fault = maker.link(row, b.Link)
		}
		return it, err
	}
	first := firstLines{}
	s.done = func(it item, result Result) error {
		if result.Error != "" {
			if err := refused.refuse(it.row, result.Error); err != nil {
				return err
			}
		} else if it.sent {
			summary.count(it.row.Line, first.of(it, result), result)
		}
		b.Progress.report("shortening", summary.Links+refused.Count, summary.Rows)
		cells := []string{result.ShortURL}
		if summary.Messages != nil && result.ShortURL != "" {
			cells = append(cells, summary.Messages.add(texts, it.row, result.ShortURL)...)
		}
		return out.Write(it.row, cells...)
	}
	err = s.run(ctx)
	summary.Refused = refused.Findings
	return summary, cmp.Or(err, out.Close(), refused.close())
}

func (b Bulk) open() (*table.Table, *linkMaker, *messageMaker, error) {
	maker, err := newLinkMaker(b.Columns)
	if err != nil {
		return nil, nil, nil, err
	}
	texts, err := newMessageMaker(b.Message)
	if err != nil {
		return nil, nil, nil, err
	}
	t, err := table.Open(b.File, b.Table, func(keys []string) int { return maker.score(keys, texts.columnNames()) })
	if err != nil {
		return nil, nil, nil, err
	}
	if err := cmp.Or(maker.bind(t), texts.bind(t, b.Format), b.checkNewColumns(t), b.checkPrefix()); err != nil {
		_ = t.Close()
		return nil, nil, nil, err
	}
	t.Defused = layout.ListsRefused(table.Keys(t.Header.Cells))
	return t, maker, texts, nil
}

func (b Bulk) newColumns() []string { return append([]string{b.OutColumn}, b.Message.columns()...) }

func (b Bulk) checkNewColumns(t *table.Table) error {
	header, by := slices.Clone(t.Header.Cells), option.OutColumn
	for _, name := range b.newColumns() {
		if at := slices.Index(table.Keys(header), table.Key(name)); at >= 0 && table.Key(name) != "" {
			return option.Errorf("the file has a column %q already; name the new one with %s",
				table.Row{Cells: header}.Cell(at), by)
		}
		header, by = append(header, name), option.MessageColumn
	}
	return nil
}

// checkPrefix refuses a bad one once, and not for each row.
func (b Bulk) checkPrefix() error {
	_, err := links.Prefix(b.Link.CodePrefix)
	if wrong, ok := errors.AsType[*problem.Error](err); ok {
		return option.CodePrefix.Invalid("%s", wrong.Message)
	}
	return err
}

// survey counts the rows, forecasts their messages, and returns the first column that none of them uses.
func (b Bulk) survey(ctx context.Context, summary *BulkSummary) (width int, err error) {
	t, maker, texts, err := b.open()
	if err != nil {
		return 0, err
	}
	defer t.Close()
	var shortURLs standIns
	if b.Message.Template != "" {
		summary.Messages = &MessageSummary{}
		shortURLs, err = b.standIns(ctx)
		if err != nil {
			return 0, err
		}
	}
	width = t.Header.Width()
	var cells int64
	for lines := len(t.Above) + min(t.Header.Line, 1); ctx.Err() == nil; lines++ {
		row, err := t.Next()
		switch {
		case errors.Is(err, io.EOF) && summary.Rows == 0:
			return 0, fmt.Errorf("the file has no rows to shorten; %s", t.Describe())
		case errors.Is(err, io.EOF):
			return width, nil
		case err != nil:
			return 0, err
		case b.Format == table.XLSX && lines >= table.MaxSheetRows:
			return 0, fmt.Errorf("a worksheet holds %d rows at most; write CSV instead", table.MaxSheetRows)
		case row.Fault == nil:
			width = max(width, row.Width())
		}
		if !row.Blank() {
			summary.Rows++
			cells += int64(len(row.Cells))
			if summary.Rows*int64(width)-cells > maxPadding {
				return 0, fmt.Errorf("line %d: filling rows to %d columns passes the limit of %d empty cells",
					row.Line, width, maxPadding)
			}
			b.Progress.report("reading", summary.Rows, 0)
		}
		if summary.Messages == nil || row.Blank() || row.Fault != nil {
			continue
		}
		if link, fault := maker.link(row, b.Link); fault == nil {
			summary.Messages.add(texts, row, shortURLs.of(link))
		}
	}
	return 0, context.Cause(ctx)
}

// CheckDomain says whether a Bulk can make links on a domain.
func CheckDomain(ctx context.Context, registry Registry, text string) error {
	name, err := layout.DomainName(text)
	if err != nil {
		return option.Domain.Invalid("%w", err)
	}
	all, err := registry.Domains(ctx)
	if err == nil && name != "" && !slices.ContainsFunc(all, func(d domains.View) bool { return d.Name == name }) {
		return option.Domain.Invalid("%s is not one of this workspace's domains; register it first", name)
	}
	return err
}
