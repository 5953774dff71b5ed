package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

// readingFlags are shared by the commands that read a table.
type readingFlags struct {
	Encoding  string `placeholder:"NAME" help:"Such as windows-1252 or shift_jis. Worked out unless set."`
	Delimiter string `placeholder:"CHAR" help:"One character, or the word tab. Worked out unless set."`
	Sheet     string `placeholder:"NAME" help:"The sheet of a workbook that has several tables."`
}

func (f readingFlags) table() table.Options {
	return table.Options{Encoding: f.Encoding, Delimiter: f.Delimiter, Sheet: f.Sheet}
}

// tableFlags are for a table of links.
type tableFlags struct {
	URLColumn    string `name:"url-column" placeholder:"NAME" group:"Reading the file" help:"The column of destinations, by name or number."`
	CodeColumn   string `placeholder:"NAME" group:"Reading the file" help:"The column of codes."`
	readingFlags `group:"Reading the file"`
}

// sourceFlags are shared by import and verify, so that both read a file alike.
type sourceFlags struct {
	tableFlags
	Domain      string `placeholder:"NAME" help:"For links that name no domain. The default domain unless set."`
	DateOrder   string `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" group:"Reading the file" help:"How to read 01/02/2024."`
	Timezone    string `default:"UTC" group:"Reading the file" help:"The zone of times that have no offset."`
	peerFlags   `group:"Another shortener's API, in place of a file"`
	answerFlags `group:"Columns that may close a link"`
}

// answerFlags are the layout.Answers.
type answerFlags struct {
	Closed []string `name:"closed-column" placeholder:"NAME" help:"A value in this column disables the link."`
	OpenIf []string `placeholder:"NAME=VALUE" help:"Any other value in this column disables the link."`
	Expiry []string `name:"expiry-column" placeholder:"NAME" help:"This column says when the link expires."`
	Limit  string   `name:"limit-column" placeholder:"NAME" help:"This column limits the link's clicks."`
	Ignore []string `name:"ignore-column" placeholder:"NAME" help:"Leave this column out."`
}

// open returns the source, and its file for the caller to close.
func (f *sourceFlags) open(
	ctx context.Context, path string, progress transfer.Progress,
) (transfer.Source, *disk.Input, error) {
	zone, err := time.LoadLocation(f.Timezone)
	if err != nil {
		return transfer.Source{}, nil, fmt.Errorf("--timezone: %q is not a zone such as Europe/Berlin", f.Timezone)
	}
	input, err := f.input(ctx, path, progress)
	if err != nil {
		return transfer.Source{}, nil, err
	}
	return transfer.Source{File: input, Domain: f.Domain, Options: layout.Options{
		Table: f.table(), Dates: table.Dates{Order: table.DateOrder(f.DateOrder), Zone: zone},
		URLColumn: f.URLColumn, CodeColumn: f.CodeColumn, Answers: layout.Answers(f.answerFlags),
	}}, input, nil
}

// refusedFile returns where refused rows go. A file that the user named is tried at once.
func refusedFile(given string, input *disk.Input) (*disk.Output, error) {
	out := &disk.Output{Path: cmp.Or(given, input.Stem+".refused.csv")}
	if input.Is(out.Path) {
		return nil, errors.New("--refused: is the file being read")
	}
	if given == "" {
		return out, nil
	}
	if _, err := outputFormat("--refused", given, "csv"); err != nil {
		return nil, err
	}
	return out, out.Open()
}

func describeColumns(byField map[string]string) (columns []string) {
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		columns = append(columns, fmt.Sprintf("%s from %q", field, byField[field]))
	}
	return columns
}

// printFindings lists the first findings, one a line.
func printFindings(out io.Writer, findings transfer.Findings) {
	for _, finding := range findings.First {
		fmt.Fprintf(out, "  line %d: %s\n", finding.Line, display.Text(finding.Reason))
	}
	if more := findings.Count - int64(len(findings.First)); more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
}

// summaryOut is standard output, unless the command's data goes there.
func summaryOut(outputs ...*disk.Output) io.Writer {
	for _, out := range outputs {
		if out.Is("-") {
			return os.Stderr
		}
	}
	return os.Stdout
}

func printSummary[T any](out io.Writer, summary T) error {
	return transfer.NewEncoder(out).Encode(summary)
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func outputName(out *disk.Output) string {
	if out.Path == "-" {
		return "standard output"
	}
	return out.Path
}
