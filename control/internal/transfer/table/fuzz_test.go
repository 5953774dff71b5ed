package table

import (
	"strconv"
	"testing"
	"time"
)

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"url,a\nx,\"y\"\"\r\n\"\n", "sep=;\rurl;a\r\"x\" y;z", "\xff\xfeu\x00r\x00l\x00", "T\n\nurl\tb\n\xb4\xba\xbc\xbe\t1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		rows, _ := readAll(fileOf(content), Options{})
		for i := 1; i < len(rows); i++ {
			if rows[i].Line <= rows[i-1].Line {
				t.Fatalf("line %d follows line %d", rows[i].Line, rows[i-1].Line)
			}
		}
	})
}

// Whatever can be read can be copied, and the copy has the same rows.
func FuzzSheet(f *testing.F) {
	f.Add(bareSheet)
	f.Add(`<worksheet><dimension ref="A1"/><sheetData><row r="2"><c r="B2" t="b"><v>1</v></c><c r="D2" s="1"/></row></sheetData></worksheet>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		file := bareBook(t, sheet)
		rows, err := readAll(file, Options{})
		if err != nil {
			return
		}
		width := 0
		for _, row := range rows {
			width = max(width, row.Width())
		}
		if width >= 1<<14 {
			return
		}
		copied, err := readAll(fileOf(extend(t, file, Same, width)), Options{})
		must(t, err)
		for _, row := range copied[1:] {
			if row.Line > rows[0].Line && row.Cell(width) != "s&"+strconv.Itoa(row.Line) {
				t.Fatalf("line %d became %q", row.Line, row.Cells)
			}
		}
	})
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"2024-03-02T10:04:05+0000", "3/22/24 2:04 PM", "2 Mar 2024", "45353.5", "1.234,00", "1e3", "'=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := ParseCount(text); err == nil && n < 0 {
			t.Errorf("the count is %d", n)
		}
		if got := Restore(Defuse(text)); got != text {
			t.Errorf("restored as %q", got)
		}
		if date, err := (Dates{}).Parse(text); err == nil && date.Year() >= 0 && date.Year() <= 9999 {
			if again, err := (Dates{}).Parse(date.Format(time.RFC3339Nano)); err != nil || !again.Equal(date) {
				t.Errorf("%v reads back as %v (%v)", date, again, err)
			}
		}
	})
}
