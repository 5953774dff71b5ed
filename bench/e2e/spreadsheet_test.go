package e2e

import (
	"path"
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestBulkGivesEachRowOfASpreadsheetItsLink(t *testing.T) {
	t.Parallel()
	d := desk{t, st.Start(t, stack.Options{}), t.TempDir()}
	wantLink := func(shortURL, destination string) {
		t.Helper()
		wantRedirect(t, st.Visit(t, d.s.Edges[0], "/"+path.Base(shortURL)), destination)
	}

	d.write("people.csv", "phone,url\n+12025550100,https://example.com/sale\n+12025550101,javascript:alert(1)\n+12025550102,https://example.com/sale\n")
	d.run(1, "line 3: url:", "bulk", "people.csv", "--campaign", "spring")
	rows := d.rows("people.short.csv")
	if len(rows) != 4 || rows[0][2] != "short_url" || rows[1][0] != "+12025550100" || rows[2][2] != "" || rows[1][2] == rows[3][2] {
		t.Fatalf("got %q", rows)
	}
	wantLink(rows[1][2], "https://example.com/sale")
	wantLink(rows[3][2], "https://example.com/sale")
	d.run(1, "people.short.csv exists", "bulk", "people.csv", "--campaign", "spring")
	d.run(1, "Wrote 2 links", "bulk", "people.csv", "--campaign", "spring", "-o", "again.csv")
	if d.read("again.csv") != d.read("people.short.csv") {
		t.Errorf("a second run gives other links:\n%s", d.read("again.csv"))
	}
	d.run(1, "--domain: b.example is not", "bulk", "people.csv", "--domain", "b.example", "-o", "-")

	book := excelize.NewFile()
	st.Must(t, book.SetSheetRow("Sheet1", "A1", &[]string{"Name", "ID"}))
	st.Must(t, book.SetCellStr("Sheet1", "A2", "Zoë & Al"))
	st.Must(t, book.SetCellInt("Sheet1", "B2", 861380013800012))
	st.Must(t, book.SaveAs(filepath.Join(d.dir, "people.xlsx")))
	d.run(0, `"links":1`, "bulk", "people.xlsx", "--template", "https://example.com/{id}?n={name}", "--json")
	book, err := excelize.OpenFile(filepath.Join(d.dir, "people.short.xlsx"))
	st.Must(t, err)
	rows, err = book.GetRows("Sheet1")
	if err != nil || len(rows) != 2 || len(rows[1]) != 3 || rows[0][2] != "short_url" {
		t.Fatalf("got %q and %v", rows, err)
	}
	wantLink(rows[1][2], "https://example.com/861380013800012?n=Zo%C3%AB%20%26%20Al")
}
