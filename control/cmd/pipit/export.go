package main

import (
	"context"
	"fmt"
	"os"

	"pipit/control/internal/cli/client"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/disk"
)

type exportCommand struct {
	Output   string `short:"o" default:"-" placeholder:"FILE" help:"Standard output unless set."`
	Format   string `enum:",ndjson,csv" default:"" placeholder:"ndjson|csv" help:"ndjson, unless the output ends in .csv."`
	Domain   string `placeholder:"NAME" help:"Only this domain's links."`
	Campaign string `placeholder:"NAME" help:"Only this campaign's links."`
	Tag      string `placeholder:"NAME" help:"Only the links with this tag."`
	client.Flags
}

func (*exportCommand) Help() string {
	return `NDJSON is lossless: an empty installation imports it whole. It holds password hashes. CSV is safe to open in a spreadsheet.

Examples:

	pipit export -o backup.ndjson
	pipit export --campaign spring -o spring.csv
	pipit export | gzip > backup.ndjson.gz`
}

func (c *exportCommand) Run(ctx context.Context) error {
	format, err := outputFormat("--output", c.Output, c.Format, "ndjson", "csv")
	if err != nil {
		return err
	}
	api, err := c.Client()
	if err != nil {
		return err
	}
	out := &disk.Output{Path: c.Output}
	stream, err := api.Export(ctx, c.Domain, c.Campaign, c.Tag)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer out.Discard()
	meter := progress.New(os.Stderr)
	links, err := transfer.Export{Stream: stream, Out: out, CSV: format == "csv", Progress: meter.Report}.Do()
	meter.Clear()
	if err != nil {
		return err
	}
	if err := out.Keep(); err != nil {
		return err
	}
	if c.JSON {
		return printSummary(summaryOut(out), struct {
			Links  int64  `json:"links"`
			Output string `json:"output"`
		}{links, out.Path})
	}
	_, err = fmt.Fprintf(summaryOut(out), "Wrote %s to %s.\n", counted(links, "link"), outputName(out))
	return err
}
