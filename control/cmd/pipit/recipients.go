package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/recipients"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/table"
	"pipit/shared/pace"
)

type countingFlags struct {
	IncludeSuspected bool `help:"Count the visits that may be scanners' as clicks."`
}

func (c countingFlags) in(r request) request {
	return r.with("include_suspected", strconv.FormatBool(c.IncludeSuspected))
}

type listRecipients struct {
	campaignName
	Clicked   *bool `negatable:"" help:"Only those who clicked, or only those who did not."`
	Converted *bool `negatable:"" help:"Only those who converted, or only those who did not."`
	countingFlags
	Output string `short:"o" placeholder:"FILE" help:"Download all of them as CSV. - is standard output."`
	paging
}

func (c *listRecipients) Run(ctx context.Context, s *session) error {
	choice := func(set *bool) string {
		if set == nil {
			return ""
		}
		return strconv.FormatBool(*set)
	}
	r := c.in(c.at("recipients")).with("clicked", choice(c.Clicked), "converted", choice(c.Converted))
	if c.Output != "" {
		if _, err := outputFormat("--output", c.Output, "csv"); err != nil {
			return err
		}
		return download(ctx, s, r.with("format", "csv"), c.Output)
	}
	const header = "ID,SHORT URL,CLICKS,SUSPECTED,FIRST CLICK,LAST CLICK,CONVERSIONS,REVENUE"
	return list(ctx, s, r, c.paging, header, func(w recipients.Recipient) []string {
		return []string{
			w.ExternalID, w.ShortURL, display.Count(w.Clicks), display.Count(w.Suspected),
			display.Time(w.FirstClickAt), display.Time(w.LastClickAt), display.Count(w.Conversions), w.Revenue.String(),
		}
	})
}

type keepUnclicked struct {
	campaignName
	File        string `arg:"" help:"Your list, as CSV or xlsx. - is standard input."`
	Output      string `short:"o" placeholder:"FILE" help:"The file's own name with -unclicked unless set. - is standard output."`
	IDColumn    string `name:"id-column" placeholder:"NAME" help:"The column with the external IDs or short URLs. Unless set: external_id, or else short_url."`
	SkipUnknown bool   `help:"Leave out the rows that have no link in the campaign."`
	readingFlags
	countingFlags
}

func (c *keepUnclicked) Run(ctx context.Context, s *session) error {
	file, err := disk.OpenInput(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	workbook, err := table.IsWorkbook(file)
	if err != nil {
		return err
	}
	formats := []string{"csv", "tsv"}
	if workbook {
		formats = []string{"xlsx"}
	}
	output := cmp.Or(c.Output, file.Stem+"-unclicked."+formats[0])
	if _, err := outputFormat("--output", output, "", formats...); err != nil {
		return err
	}
	if file.Is(output) {
		return errors.New("--output: is the list itself; give another name")
	}
	r := c.in(c.at("unclicked").post()).with("id_column", c.IDColumn, "skip_unknown", strconv.FormatBool(c.SkipUnknown),
		"encoding", c.Encoding, "delimiter", c.Delimiter, "sheet", c.Sheet)
	return exchange(ctx, s, r, table.FromStart(file), output)
}

type showFunnel struct {
	campaignName
	countingFlags
}

func (c *showFunnel) Run(ctx context.Context, s *session) error {
	for {
		f, err := call[recipients.Funnel](ctx, s, c.in(c.at("funnel")), noBody)
		if err != nil {
			return err
		}
		if !f.Counting {
			return present(s, f, describeFunnel)
		}
		if !pace.Wait(ctx, 500*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func describeFunnel(f recipients.Funnel) [][]string {
	rows := fields("Links", display.Count(f.Links), "Clicked", display.Count(f.Clicked),
		"Converted", display.Count(f.Converted), "Only suspected", display.Count(f.OnlySuspected),
		"Counted", display.Time(f.CountedAt))
	if median := f.FirstClick.MedianSeconds; median != nil {
		rows = append(rows, []string{"To the first click", fmt.Sprint(time.Duration(*median)*time.Second, " (median)")})
		for _, b := range f.FirstClick.Buckets {
			rows = append(rows, []string{"  " + b.Label, display.Count(b.Recipients)})
		}
	}
	return rows
}
