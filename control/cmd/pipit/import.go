package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/transfer"
)

type importCommand struct {
	File    string `arg:"" optional:"" help:"A CSV, xlsx, JSON or NDJSON file, or - for standard input."`
	DryRun  bool   `help:"Report conflicts and bad rows, and store nothing."`
	Refused string `placeholder:"FILE" help:"Where refused rows go. NAME.refused.csv unless set."`
	sourceFlags
	remote
}

func (*importCommand) Help() string {
	return `Reads the exports of Bitly, Dub, Rebrandly, Shlink, Short.io, Sink, YOURLS and Pipit, the APIs of Bitly, Kutt and Shlink, and any table with a column of URLs. Nothing is renamed or overwritten, and an interrupted import can be run again.

Examples:

	pipit import bitly.csv --dry-run
	pipit import yourls.csv --domain go.example.com
	PIPIT_BITLY_KEY=… pipit import --bitly-url https://api-ssl.bitly.com
	PIPIT_KUTT_KEY=… pipit import --kutt-url https://kutt.example`
}

func (c *importCommand) Run(ctx context.Context, s *session) error {
	meter := progress.New(os.Stderr)
	defer meter.Clear()
	source, input, err := c.open(ctx, c.File, meter.Report)
	if err != nil {
		return err
	}
	defer input.Close()
	refused, err := refusedFile(c.Refused, input)
	if err != nil {
		return err
	}
	defer refused.Discard()
	summary, err := transfer.Import{
		Source: source, DryRun: c.DryRun, Refused: refused,
		Create: s.api.CreateLinks, Registry: s.api.Registry(), Progress: meter.Report,
	}.Do(ctx)
	meter.Clear()
	if err != nil && summary.Created > 0 && !c.DryRun {
		return fmt.Errorf("%w; run the same command again to import the rest", err)
	} else if err != nil {
		return err
	}
	c.finished()
	if err := refused.Keep(); err != nil {
		return err
	}
	if to := summaryOut(refused); s.json {
		err = printSummary(to, summary)
	} else {
		describeImport(to, summary)
	}
	if summary.Refused.Count > 0 {
		return fmt.Errorf("%s refused; see %s", counted(summary.Refused.Count, "row"), outputName(refused))
	}
	return err
}

func describeImport(out io.Writer, s transfer.ImportSummary) {
	list := func(label string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(out, "%s: %s\n", label, display.Text(strings.Join(items, ", ")))
		}
	}
	list("Layout", []string{s.Layout})
	list("Columns", describeColumns(s.Columns))
	list("Ignored", s.Ignored)
	list("New domains", s.Domains)
	list("New campaigns", s.Campaigns)
	if s.Codeless > 0 {
		fmt.Fprintf(out, "New codes: for %s with none in the file; --code-column names a column of codes\n",
			counted(s.Codeless, "link"))
	}
	if s.Notes.Count > 0 {
		fmt.Fprintln(out, "Notes:")
		printFindings(out, s.Notes)
	}
	verb := "Imported"
	if s.DryRun {
		verb = "Dry run, nothing stored. Would import"
	}
	fmt.Fprintf(out, "%s %s; %d there already, %d refused.\n",
		verb, counted(s.Created, "link"), s.Existing, s.Refused.Count)
	printFindings(out, s.Refused)
}
