package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/transfer"
)

type verifyCommand struct {
	File string `arg:"" optional:"" help:"Any file that import reads, or - for standard input."`
	Edge string `placeholder:"URL" help:"The edge to ask. The server's base URL unless set."`
	sourceFlags
	remote
}

func (*verifyCommand) Help() string {
	return `Asks an edge for each link of the file and reports those whose answer differs. It counts no click and spends no limit. With --json it prints one object a difference, then the totals.

Examples:

	pipit verify bitly.csv
	pipit verify yourls.csv --domain go.example.com --edge http://edge.internal:8080`
}

func (c *verifyCommand) Run(ctx context.Context, s *session) error {
	base, err := s.api.BaseURL(ctx)
	if err != nil {
		return err
	}
	meter := progress.New(os.Stderr)
	defer meter.Clear()
	source, input, err := c.open(ctx, c.File, meter.Report)
	if err != nil {
		return err
	}
	defer input.Close()
	summary, err := transfer.Verify{
		Source: source, Edge: cmp.Or(c.Edge, base.Scheme+"://"+base.Host), DefaultHost: base.Hostname(),
		Token: s.api.VerificationToken, Progress: meter.Report,
		Report: func(d transfer.Difference) error {
			meter.Clear()
			if s.json {
				return printSummary(os.Stdout, d)
			}
			text := fmt.Sprintf("line %d: %s: want %s, got %s", d.Line, cmp.Or(d.Link, "no link"), d.Want, d.Got)
			_, err := fmt.Println(display.Text(text))
			return err
		},
	}.Do(ctx)
	meter.Clear()
	if err != nil {
		return err
	}
	c.finished()
	if s.json {
		err = printSummary(os.Stdout, summary)
	} else {
		_, err = fmt.Printf("%s as in the file, %d different, %d skipped for having no code.\n",
			counted(summary.Same, "link"), summary.Different, summary.Skipped)
	}
	if summary.Different > 0 {
		return fmt.Errorf("%s not served as the file says", counted(summary.Different, "link"))
	}
	return err
}
