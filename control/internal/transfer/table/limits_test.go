package table

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestARowWiderThanExcelAllowsFailsAlone(t *testing.T) {
	atLimit := "a" + strings.Repeat(",", maxColumns-1)
	rows, err := readAll(fileOf("url,name\n"+atLimit+"\n"+atLimit+",\nb,c\n"), Options{})
	if err != nil || len(rows) != 4 || rows[1].Fault != nil || rows[3].Fault != nil {
		t.Fatalf("got %d rows and %v", len(rows), err)
	}
	wantError(t, rows[2].Fault, "limit of 16384 columns")
}

func TestReadingStopsInTheMiddleOfAFile(t *testing.T) {
	// Neither has a row for a long stretch, so no check between rows would end it.
	const row = `<row><c t="s"><v>0</v></c></row>`
	sheet := "<sheetData>" + strings.Repeat(row, 2*topRows) + strings.Repeat("<x/>", 1<<18) + "</sheetData>"
	text := strings.Repeat("url\n", 2*topRows) + strings.Repeat("x", 1<<20)
	for _, file := range []File{bareBook(t, sheet), fileOf(text)} {
		ctx, stop := context.WithCancel(t.Context())
		table, err := Open(Until(ctx, file), Options{}, hasURL)
		must(t, err)
		stop()
		for err == nil {
			_, err = table.Next()
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("reading ended with %v", err)
		}
		must(t, table.Close())
	}
}
