package orders_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"pipit/control/internal/conversions"
	"pipit/control/internal/conversions/orders"
	"pipit/control/internal/transfer/table"
	"pipit/shared/zone"
)

// read returns a line for each draft that a file gives and each row that is refused, or else the file's error.
func read(t *testing.T, file string, options orders.Options) string {
	var lines []string
	send := func(_ context.Context, drafts []conversions.Draft, dryRun bool) ([]orders.Answer, error) {
		if dryRun {
			return make([]orders.Answer, len(drafts)), nil
		}
		for _, d := range drafts {
			line := fmt.Sprintln(d.Type, d.ID, d.RefundOf, d.ClickID, d.ExternalID, d.Campaign, d.CustomerID, d.Currency)
			if d.Amount != nil {
				line += fmt.Sprintln(*d.Amount)
			}
			if d.At != nil {
				line += fmt.Sprint(d.At.Format(time.RFC3339), " ", d.AllDay)
			}
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return make([]orders.Answer, len(drafts)), nil
	}
	summary, err := orders.Import{Options: options, File: strings.NewReader(file), Send: send}.Do(t.Context())
	if err != nil {
		return err.Error()
	}
	for _, refused := range summary.Refused.First {
		lines = append(lines, fmt.Sprint("line ", refused.Line, ": ", refused.Reason))
	}
	return strings.Join(lines, "\n")
}

func TestFilesAsShopsWriteThem(t *testing.T) {
	inEuros := orders.Options{Currency: "EUR"}
	santiago, err := zone.Load("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		file    string
		options orders.Options
		want    []string
	}{
		"a line for each item": {
			"Name,Email,Financial Status,Currency,Total,Created at,Lineitem name,Refunded Amount,Id\n" +
				"#2,a@example.com,partially_refunded,USD,30.00,2024-03-02 10:00:00 -0500,Tea,5.00,77\n" +
				"#2,a@example.com,,,,2024-03-02 10:00:00 -0500,Cup,,\n" +
				"#1,b@example.com,voided,USD,9.00,2024-03-01 10:00:00 -0500,Tea,0.00,76\n",
			orders.Options{Campaign: "spring", Columns: map[string]string{"external_id": "email"}},
			[]string{
				"sale #2 a@example.com spring USD 3000 2024-03-02T15:00:00Z false",
				"refund #2/refunded-500 #2 USD 500 2024-03-02T15:00:00Z false",
			},
		},
		"what depends on a later row": {
			"id,type,refund_of,customer_id,landing site,amount\n3,refund,2,,,-1\n2,sale,,k,/basket,2\n1,lead,,k,/?pipit_id=AB-c,\n",
			inEuros, []string{"lead 1 AB-c k", "sale 2 k EUR 200", "refund 3 2 EUR 100"},
		},
		"other rows show how to read one": {
			"id;customer;date;total\n1;k;01/02/2024;1.200\n2;k;13/02/2024;9,90\n", inEuros,
			[]string{"sale 1 k EUR 120000 2024-02-01T00:00:00Z true", "sale 2 k EUR 990 2024-02-13T00:00:00Z true"},
		},
		"but not those of another currency": {
			"id;customer;total\n1;k;9,90 €\n2;k;US$1,200\n", orders.Options{},
			[]string{"sale 1 k EUR 990", `line 3: amount: "US$1,200" may have thousands or decimals`},
		},
		"a date that begins at 01:00": {
			"id,customer,total,date\n1,k,1,2024-09-08\n2,k,1,45543\n3,k,1,2024-09-08 02:00\n",
			orders.Options{Currency: "EUR", Dates: table.Dates{Zone: santiago}},
			[]string{
				"sale 1 k EUR 100 2024-09-08T04:00:00Z true", "sale 2 k EUR 100 2024-09-08T04:00:00Z true",
				"sale 3 k EUR 100 2024-09-08T05:00:00Z false",
			},
		},
		"rows that cannot be trusted": {
			"id,customer,total,status,date\n5.12346E+12,k,1,,2024-01-01\n2,k,-1,,2024-01-01\n" +
				"3,k,1,partially refunded,2024-01-01\n4,k,1,,01/02/2024\n5,k,,,2024-01-01\n6,k,1,234.50,,2024-01-01\n", inEuros,
			[]string{
				`line 2: id: "5.12346E+12" has been spoilt`, "line 3: amount: -1.00 EUR is negative", "line 4: the order is partly",
				`line 5: date: "01/02/2024" may have the day or the month first`, `line 6: amount: "" is not an amount`,
				"line 7: the row has 6 cells",
			},
		},
		"no way to a link": {"id,total,email\n1,2,a\n", inEuros, []string{"no column has the recipients' external IDs"}},
		"no campaign":      {"id,total,recipient\n1,2,a\n", inEuros, []string{"an external ID needs its campaign"}},
		"two totals":       {"id,total,Total,customer\n1,2,3,k\n", inEuros, []string{`two columns are named "total"`}},
	} {
		got := strings.Split(read(t, c.file, c.options), "\n")
		matches := len(got) == len(c.want)
		for i := 0; matches && i < len(got); i++ {
			matches = strings.HasPrefix(got[i], c.want[i])
		}
		if !matches {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		}
	}
}
