package table

import (
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestTimesAndPercentagesReadAsShown(t *testing.T) {
	f := excelize.NewFile()
	must(t, f.SetSheetRow("Sheet1", "A1", &[]string{"url", "time"}))
	want := [][]string{{"url", "time"}}
	for i, c := range []struct {
		style excelize.Style
		value float64
		shown string
	}{
		{excelize.Style{NumFmt: 20}, 10.0 / 24, "10:00"},
		{excelize.Style{NumFmt: 21}, 36005.0 / 86400, "10:00:05"},
		{excelize.Style{NumFmt: 18}, 0, "00:00"},
		{excelize.Style{NumFmt: 46}, 1.5, "36:00"},
		{excelize.Style{NumFmt: 20}, 45353.5, "2024-03-02 12:00:00"},
		{excelize.Style{CustomNumFmt: new(`[$-F400]h:mm:ss\ AM/PM`)}, 0.75, "18:00"},
		{excelize.Style{CustomNumFmt: new(`0.0 "hours"`)}, 0.5, "0.5"},
		{excelize.Style{NumFmt: 9}, 0.2, "20%"},
		{excelize.Style{NumFmt: 9}, 0.145, "15%"},
		{excelize.Style{NumFmt: 10}, 0.07, "7.00%"},
		{excelize.Style{CustomNumFmt: new(`0.0\ %;[Red]\-0.0\ %`)}, -0.125, "-12.5%"},
		{excelize.Style{CustomNumFmt: new(`0"%"`)}, 20, "20"},
	} {
		cell, _ := excelize.CoordinatesToCellName(2, i+2)
		style, err := f.NewStyle(&c.style)
		must(t, err, f.SetCellStr("Sheet1", "A"+cell[1:], "https://example.com/"),
			f.SetCellFloat("Sheet1", cell, c.value, -1, 64), f.SetCellStyle("Sheet1", cell, cell, style))
		want = append(want, []string{"https://example.com/", c.shown})
	}
	wantCells(t, saveBook(t, f), Options{}, want...)
}

func TestASheetOfOneCellIsANote(t *testing.T) {
	for _, note := range []string{"Send on Monday", "url"} {
		f := excelize.NewFile()
		_, err := f.NewSheet("People")
		must(t, err, f.SetCellStr("Sheet1", "A1", note),
			f.SetSheetRow("People", "A1", &[]string{"name", "phone"}), f.SetSheetRow("People", "A2", &[]string{"A", "1"}))
		wantCells(t, saveBook(t, f), Options{}, []string{"name", "phone"}, []string{"A", "1"})
	}
}
