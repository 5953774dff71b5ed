package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
)

// extend adds a column in which each row with content has "s&" and its line.
func extend(t testing.TB, file File, format Format, column int) string {
	t.Helper()
	source, err := Open(file, Options{}, hasURL)
	must(t, err)
	defer source.Close()
	var out bytes.Buffer
	extender, err := source.Extend(&out, format, column, "short")
	must(t, err)
	for {
		row, err := source.Next()
		if errors.Is(err, io.EOF) {
			must(t, extender.Close())
			return out.String()
		}
		value := ""
		if !row.Blank() {
			value = fmt.Sprint("s&", row.Line)
		}
		must(t, err, extender.Write(row, value))
	}
}

func TestACSVCopyIsSavedLikeItsSource(t *testing.T) {
	const source = "sep=;\r\nTitle\r\nurl;phone\r\nhttps://example.com/é;+12025550100\r\n\r\nhttps://example.com/b\r\n"
	const want = "sep=;\r\nTitle\r\nurl;phone;short\r\nhttps://example.com/é;+12025550100;s&4\r\n\r\nhttps://example.com/b;;s&6\r\n"
	for _, saved := range []func(string) string{
		strings.Clone,
		func(text string) string { return "\ufeff" + text },
		func(text string) string { return encode(t, utf16LE, "\ufeff"+text) },
		func(text string) string { return encode(t, charmap.Windows1252, text) },
	} {
		if got := extend(t, fileOf(saved(source)), Same, 2); got != saved(want) {
			t.Errorf("got %q, want %q", got, saved(want))
		}
	}
}

func TestAWorkbookCopyKeepsStylesFormulasAndSheets(t *testing.T) {
	f, err := excelize.OpenReader(strings.NewReader(extend(t, saveBook(t, people(t)), Same, 4)))
	must(t, err)
	defer f.Close()
	for place, want := range map[string]string{
		"Sheet1!A1": "Spring campaign", "Sheet1!E1": "", "Sheet1!E3": "short", "Sheet1!C4": "01067",
		"Sheet1!E4": "s&4", "Sheet1!E5": "", "Sheet1!E6": "s&6", "Notes!A1": "Send on Monday",
	} {
		sheet, cell, _ := strings.Cut(place, "!")
		if got, err := f.GetCellValue(sheet, cell); got != want || err != nil {
			t.Errorf("%s is %q (%v), want %q", place, got, err, want)
		}
	}
	if formula, _ := f.GetCellFormula("Sheet1", "B6"); formula != "B4+1" {
		t.Errorf("the formula became %q", formula)
	}
}

func TestACopyInTheOtherFormat(t *testing.T) {
	wantCells(t, fileOf(extend(t, fileOf("url,id\n=1+1,007\n"), XLSX, 2)), Options{},
		[]string{"url", "id", "short"}, []string{"=1+1", "007", "s&2"})
	if got, want := extend(t, bareBook(t, bareSheet), CSV, 2), "url,,short\r\n\r\n\"a\nb\",12025550100,s&3\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
