package transfer

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"time"

	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

// endTimeout bounds the wait for a server to forget a dry run.
const endTimeout = 5 * time.Second

// Import stores the links of a file. It never renames or overwrites one, and
// running it again stores only what is missing.
type Import struct {
	Source
	DryRun  bool
	Refused io.Writer // optional

	Create   CreateLinks
	Registry Registry
	Progress Progress
}

// ImportSummary is what an Import did or, in a dry run, would do.
type ImportSummary struct {
	layout.Info
	DryRun bool `json:"dry_run"`
	// Links counts second names too.
	Links     int64    `json:"links"`
	Created   int64    `json:"created"`
	Existing  int64    `json:"existing"`
	Refused   Findings `json:"refused"`
	Notes     Findings `json:"notes"`
	Domains   []string `json:"new_domains,omitempty"`
	Campaigns []string `json:"new_campaigns,omitempty"`
}

// Do runs the import. Refused rows are not an error; the summary counts them.
func (m Import) Do(ctx context.Context) (summary ImportSummary, err error) {
	summary.DryRun = m.DryRun
	found, err := m.survey(ctx, m.Progress)
	if err != nil {
		return summary, err
	}
	summary.Info, summary.Links = found.info, found.links
	s := sender{create: m.Create}
	if m.DryRun {
		s.dryRunID = rand.Text()
		m.Registry = &dryRegistry{Registry: m.Registry, id: s.dryRunID}
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
			defer cancel()
			_ = m.Registry.EndDryRun(ctx, s.dryRunID) // else the server forgets it after a day
		}()
	}
	if found.info.Codeless > 0 { // a row with a code is known again by it
		settings := fmt.Sprintf("import %q %q", m.Options.Table, []string{m.Domain, m.Options.URLColumn,
			m.Options.CodeColumn, string(m.Options.Dates.Order), m.Options.Dates.Zone.String()})
		s.key, err = runKey(table.Until(ctx, m.File), settings)
		if err != nil {
			return summary, err
		}
	}
	file, err := m.open(ctx)
	if err != nil {
		return summary, err
	}
	defer file.Close()
	refused := &refusals{out: m.Refused, header: found.info.Header}
	s.next = func() (item, error) {
		record, err := file.Next()
		row := table.Row{Line: record.Line, Cells: record.Cells, Fault: record.Fault}
		return item{row: row, link: record.Link, record: &record}, err
	}
	var finished int64
	s.done = func(it item, result Result) error {
		if it.link != nil {
			finished++
			m.Progress.report("importing", finished, summary.Links)
		}
		return summary.count(it, result, refused)
	}
	r := registrar{registry: m.Registry, summary: &summary, refused: refused}
	err = r.register(ctx, found)
	if err == nil {
		err = s.run(ctx)
	}
	summary.Refused = refused.Findings
	return summary, cmp.Or(err, refused.close())
}

// count adds a row's result.
func (s *ImportSummary) count(it item, result Result, refused *refusals) error {
	record := it.record
	switch {
	case len(result.Differs) > 0: // an import overwrites nothing, so this is no failure
		s.Existing++
		s.Notes.Add(record.Line, result.difference())
		return nil
	case result.Error != "" && record.SecondName:
		return refused.refuse(it.row, fmt.Sprintf("second name %s: %s", record.Link.Code, result.Error))
	case result.Error != "":
		return refused.refuse(it.row, result.Error)
	case result.Reused || result.Replayed:
		s.Existing++
	case it.sent:
		s.Created++
	}
	if record.Note != "" {
		s.Notes.Add(record.Line, record.Note)
	}
	return nil
}
