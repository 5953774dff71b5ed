package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"pipit/control/internal/cli/progress"
	"pipit/control/internal/conversions/orders"
	"pipit/control/internal/money"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/table"
	"pipit/shared/zone"
)

type importOrders struct {
	File     string `arg:"" help:"A CSV or xlsx file, or - for standard input."`
	DryRun   bool   `help:"Say what would be recorded, and store nothing."`
	Campaign string `placeholder:"NAME" help:"The campaign of the external IDs, for rows that name none."`
	Currency string `placeholder:"CODE" help:"Such as EUR, for rows that name none."`

	Column       map[string]string `placeholder:"FIELD=NAME" mapsep:"none" group:"Reading the file" help:"The column, by name or number, of id, amount, currency, at, click_id, external_id, campaign, customer_id, refunded, status, type or refund_of. Worked out unless set; FIELD= leaves it out."`
	Decimal      string            `enum:",point,comma" default:"" placeholder:"point|comma" group:"Reading the file" help:"How to read 1.234, if no other amount shows it."`
	DateOrder    string            `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" group:"Reading the file" help:"How to read 01/02/2024, if no other date shows it."`
	Timezone     string            `default:"UTC" group:"Reading the file" help:"The zone of times that have no offset."`
	readingFlags `group:"Reading the file"`
}

func (*importOrders) Help() string {
	return `Amounts are as people write them, such as 1.234,50 € or $1,234.50. An order counts once, so a file can be imported again, and so can a later export that overlaps it. What is recorded cannot be taken back: try --dry-run first.

Examples:

	pipit conversions import orders.csv --dry-run
	pipit conversions import orders.csv --campaign spring --column external_id=Email`
}

func (c *importOrders) Run(ctx context.Context, s *session) error {
	location, err := zone.Load(c.Timezone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	input, err := disk.OpenInput(c.File)
	if err != nil {
		return err
	}
	defer input.Close()
	options := orders.Options{
		Table:   c.table(),
		Dates:   table.Dates{Order: table.DateOrder(c.DateOrder), Zone: location},
		Columns: c.Column, Currency: c.Currency, Campaign: c.Campaign, Decimal: money.MarkNamed(c.Decimal),
	}
	meter := progress.New(os.Stderr)
	summary, err := orders.Import{
		Options: options, File: input, DryRun: c.DryRun, Send: s.api.RecordConversions, Progress: meter.Report,
	}.Do(ctx)
	meter.Clear()
	if err != nil && summary.Recorded > 0 && !c.DryRun {
		return fmt.Errorf("%w; run the same command again to import the rest", err)
	} else if err != nil {
		return err
	}
	if s.json {
		err = printSummary(os.Stdout, summary)
	} else {
		describeOrders(&summary)
	}
	switch {
	case summary.Refused.Count > 0:
		return fmt.Errorf("%s refused; mend them, and import the file again", counted(summary.Refused.Count, "row"))
	case summary.Recorded+summary.Repeated == 0 && summary.Unattributed.Count > 0:
		return errors.New("no order could be credited to a link")
	}
	return err
}

func describeOrders(s *orders.Summary) {
	fmt.Println("Columns:", strings.Join(describeColumns(s.Columns), ", "))
	verb := "Recorded"
	if s.DryRun {
		verb = "Dry run, nothing stored. Would record"
	}
	fmt.Printf("%s %s and %s, with a revenue of %s; %d there already, %d unpaid or cancelled.\n",
		verb, counted(s.Recorded-s.Refunds, "conversion"), counted(s.Refunds, "refund"),
		cmp.Or(s.Revenue.String(), "nothing"), s.Repeated, s.Unpaid)
	if s.Unattributed.Count > 0 {
		fmt.Printf("Credited to no link, and left out: %s.\n", counted(s.Unattributed.Count, "row"))
		printFindings(os.Stdout, s.Unattributed)
	}
	if s.Refused.Count > 0 {
		fmt.Printf("Refused: %s.\n", counted(s.Refused.Count, "row"))
		printFindings(os.Stdout, s.Refused)
	}
}
