package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/cli/client"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/links"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

type bulkCommand struct {
	File      string `arg:"" help:"A CSV or xlsx file, or - for standard input."`
	Template  string `placeholder:"URL" help:"Build each destination from the row, as in https://example.com/offer?u={id}."`
	Output    string `short:"o" placeholder:"FILE" help:"A .csv or .xlsx file, or - for standard output. NAME.short.csv or .xlsx unless set."`
	OutColumn string `default:"short_url" help:"The name of the new column."`
	Refused   string `placeholder:"FILE" help:"Where refused rows go. NAME.refused.csv unless set."`
	Label     string `name:"run" placeholder:"LABEL" help:"Any label. A new one gives new links for a file that was shortened in the last 24 hours."`

	Domain     string     `placeholder:"NAME" group:"The links" help:"The default domain unless set."`
	Campaign   string     `placeholder:"NAME" group:"The links" help:"Their campaign."`
	Tag        []string   `placeholder:"NAME" group:"The links" help:"A tag; may be repeated."`
	CodeStyle  string     `enum:",short,random" default:"" placeholder:"short|random" group:"The links" help:"random gives long codes that cannot be guessed."`
	CodePrefix string     `placeholder:"TEXT" group:"The links" help:"Stands before each code: ACME gives ACME/code."`
	Lifetime   string     `enum:",permanent,temporary,campaign" default:"" placeholder:"KIND" group:"The links" help:"permanent, temporary (24 hours) or campaign (7 days past its end)."`
	ExpiresAt  *time.Time `placeholder:"TIME" group:"The links" help:"Such as 2030-01-31T18:00:00+01:00."`
	MaxClicks  *uint32    `placeholder:"N" group:"The links" help:"How many people may pass each."`
	Track      bool       `name:"track-conversions" group:"The links" help:"Add a click ID, pipit_id, to each destination."`

	messageFlags `group:"Messages"`

	tableFlags
	TitleColumn string `placeholder:"NAME" group:"Reading the file" help:"The column of titles."`
	IDColumn    string `name:"id-column" placeholder:"NAME" group:"Reading the file" help:"The column of your own IDs. An ID keeps its link in later runs."`
	client.Flags
}

func (*bulkCommand) Help() string {
	return `Rows that share a URL still get a link each. The same file and flags give the same links for 24 hours, so an interrupted run can be repeated.
A row whose link has been deleted gets a new one.

Examples:

	pipit bulk pages.csv
	pipit bulk people.xlsx --template 'https://example.com/offer?u={id}'
	pipit bulk people.csv --id-column id --campaign spring -o sms.csv
	pipit bulk people.csv --message 'Hi {name}: {link}' --omit-scheme --code-prefix ACME`
}

func (c *bulkCommand) Run(ctx context.Context) error {
	if c.CountOnly && c.Message == "" {
		return errors.New("--count-only: needs --message")
	}
	if c.MaxClicks != nil && *c.MaxClicks == 0 {
		return errors.New("--max-clicks: must be 1 or more; leave it out for no limit")
	}
	api, err := c.Client()
	if err != nil {
		return err
	}
	input, err := disk.OpenInput(c.File)
	if err != nil {
		return err
	}
	defer input.Close()
	out, format, err := c.output(input)
	if err != nil {
		return err
	}
	defer out.Discard()
	refused, err := refusedFile(c.Refused, input)
	if err != nil {
		return err
	}
	defer refused.Discard()
	if out.Is(refused.Path) {
		return fmt.Errorf("--output and --refused name the same file, %s", outputName(out))
	}
	// A wrong address, key or domain fails here, not once for each row.
	if err := transfer.CheckDomain(ctx, api.Registry(), c.Domain); err != nil {
		return err
	}
	meter := progress.New(os.Stderr)
	job := transfer.Bulk{
		File: input, Table: c.table(), Link: c.link(), Run: c.Label,
		Columns: transfer.BulkColumns{Template: c.Template, URL: c.URLColumn, Code: c.CodeColumn,
			Title: c.TitleColumn, ID: c.IDColumn},
		Out: out, Format: format, OutColumn: c.OutColumn, Refused: refused,
		Create: api.CreateLinks, Progress: meter.Report,
		Message: c.message(), NextCodes: api.NextCodes,
		Proceed: func(forecast *transfer.MessageSummary) bool {
			meter.Clear()
			return c.warn(ctx, forecast)
		},
	}
	summary, err := job.Do(ctx)
	meter.Clear()
	if err != nil && summary.Links > 0 {
		return fmt.Errorf("%w; run the same command again, and the links made so far are used", err)
	} else if err != nil {
		return err
	}
	if summary.Held {
		return c.reportHeld(summary)
	}
	if err := errors.Join(out.Keep(), refused.Keep()); err != nil {
		return err
	}
	return c.report(summary, out, refused)
}

func (c *bulkCommand) link() (link links.Draft) {
	link.Domain, _ = layout.DomainName(c.Domain) // CheckDomain has read it
	link.Campaign, link.Tags, link.CodeStyle = c.Campaign, c.Tag, c.CodeStyle
	link.Lifetime, link.ExpiresAt = c.Lifetime, c.ExpiresAt
	link.CodePrefix, link.TrackConversions = c.CodePrefix, c.Track
	if c.MaxClicks != nil {
		link.MaxClicks = int64(*c.MaxClicks)
	}
	return link
}

func (c *bulkCommand) output(input *disk.Input) (*disk.Output, table.Format, error) {
	out := &disk.Output{Path: c.Output}
	switch {
	case c.Output == "" && c.File == "-":
		out.Path = "-"
	case c.Output == "":
		out.Path = input.Stem + ".short" + cmp.Or(filepath.Ext(c.File), ".csv")
		// It may be the only record of which person got which link.
		if _, err := os.Stat(out.Path); err == nil {
			return nil, "", fmt.Errorf("%s exists; name the output with -o, which also overwrites", out.Path)
		}
	case input.Is(c.Output):
		return nil, "", errors.New("--output: is the file being read")
	}
	// The output can also keep the input's own form. Text of no named form may have tabs.
	offered := []string{"csv", "xlsx"}
	if own := cmp.Or(formatNamed(c.File), "tsv"); !slices.Contains(offered, own) {
		offered = append(offered, own)
	}
	if _, err := outputFormat("--output", c.Output, "", offered...); err != nil {
		return nil, "", err
	}
	formats := map[string]table.Format{".csv": table.CSV, ".txt": table.CSV, ".xlsx": table.XLSX}
	return out, formats[strings.ToLower(filepath.Ext(c.Output))], out.Open()
}

func (c *bulkCommand) report(summary transfer.BulkSummary, out, refused *disk.Output) (err error) {
	if to := summaryOut(out, refused); c.JSON {
		err = printSummary(to, struct {
			transfer.BulkSummary
			Output string `json:"output"`
		}{summary, out.Path})
	} else {
		_, err = fmt.Fprintf(to, "Wrote %s for %s to %s.\n",
			counted(summary.Links, "link"), counted(summary.Rows, "row"), outputName(out))
		printFindings(to, summary.Refused)
		if summary.Messages != nil {
			fmt.Fprintln(to, summary.Messages.Sentences()[0])
		}
		if summary.Notes.Count > 0 {
			fmt.Fprintf(to, "Not as asked: %s.\n", counted(summary.Notes.Count, "row"))
			printFindings(to, summary.Notes)
		}
	}
	if summary.Refused.Count > 0 {
		return fmt.Errorf("%s got no link; see %s", counted(summary.Refused.Count, "row"), outputName(refused))
	}
	if m := summary.Messages; m != nil && m.Unwritten.Count > 0 {
		return fmt.Errorf("%s got a link and no message", counted(m.Unwritten.Count, "row"))
	}
	if summary.Expired > 0 {
		return fmt.Errorf("%s got a link that has expired already", counted(summary.Expired, "row"))
	}
	return err
}
