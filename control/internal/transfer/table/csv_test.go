package table

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"pgregory.net/rapid"
)

func fileOf(content string) File { return strings.NewReader(content) }

func hasURL(keys []string) int {
	if slices.Contains(keys, "url") {
		return 1
	}
	return 0
}

// readAll returns the header and the rows that are not blank.
func readAll(file File, options Options) ([]Row, error) {
	t, err := Open(file, options, hasURL)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	for all := []Row{t.Header}; ; {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		if !row.Blank() {
			all = append(all, row)
		}
	}
}

func wantCells(t *testing.T, file File, options Options, want ...[]string) {
	t.Helper()
	rows, err := readAll(file, options)
	if err != nil {
		t.Fatal(err)
	}
	var got [][]string
	for _, row := range rows {
		if row.Fault != nil {
			t.Errorf("line %d: %v", row.Line, row.Fault)
		}
		got = append(got, row.Cells)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "url,name\nhttps://example.com/a,\"Zoë, Größe\"\n"
	for name, content := range map[string]string{
		"clean":               clean,
		"byte-order mark":     "\ufeff" + clean,
		"UTF-16LE":            encode(t, utf16LE, "\ufeff"+clean),
		"UTF-16BE, no mark":   encode(t, utf16BE, clean),
		"Windows-1252":        encode(t, charmap.Windows1252, clean),
		"GB18030":             encode(t, simplifiedchinese.GB18030, clean),
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":    strings.TrimSpace(clean),
		"semicolons":          "url;name\nhttps://example.com/a;Zoë, Größe\n",
		"tabs":                "url\tname\nhttps://example.com/a\tZoë, Größe\n",
		"sep line":            "sep=|\r\nurl|name\r\nhttps://example.com/a|Zoë, Größe\r\n",
		"title":               "Links, by day; all\nURL\nFrom,https://example.com/report\n\n" + clean,
		"empty rows":          "url,name\n\n , \nhttps://example.com/a,\"Zoë, Größe\"\n,\n\n",
		"space before quotes": "url,name\nhttps://example.com/a, \"Zoë, Größe\" \n",
	} {
		t.Run(name, func(t *testing.T) {
			wantCells(t, fileOf(content), Options{},
				[]string{"url", "name"}, []string{"https://example.com/a", "Zoë, Größe"})
		})
	}
}

func TestTheOnlyAccentMayBeInTheLastRow(t *testing.T) {
	content := "url,name\n" + strings.Repeat("https://example.com/a,Ann\n", 30_000) + "https://example.com/z,春季促销\n"
	rows, err := readAll(fileOf(encode(t, simplifiedchinese.GB18030, content)), Options{})
	if err != nil || rows[len(rows)-1].Cell(1) != "春季促销" {
		t.Fatalf("the last row is wrong, or: %v", err)
	}
}

func TestOtherEncodingsNeedTheFlag(t *testing.T) {
	for label, c := range map[string]struct {
		encoding encoding.Encoding
		name     string
	}{
		"windows-1251": {charmap.Windows1251, "Анна Петров"},
		"shift_jis":    {japanese.ShiftJIS, "春のセール"},
		"euc-kr":       {korean.EUCKR, "봄맞이 할인"},
	} {
		file := fileOf(encode(t, c.encoding, "url,name\nx,"+c.name+"\n"))
		_, err := readAll(file, Options{})
		wantError(t, err, "line 2 is not UTF-8, and the encoding cannot be told; name it with --encoding")
		wantCells(t, file, Options{Encoding: label}, []string{"url", "name"}, []string{"x", c.name})
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                "empty",
		"\ufeff\n,,\n":                    "empty",
		"url,name\na,\"open\nb,c\n":       "line 2: a quote",
		"url,name\na,\"open\nb,\"c\"\n":   "line 2: a quote",
		"url,name\na,Zoë\nb,Zo\xeb\n":     "line 3 is not UTF-8, though other lines are",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a":    "old .xls",
		"\x1f\x8b\x08\x00":                "gzip",
		"PK\x03\x04 and the rest is gone": "damaged",
	} {
		_, err := readAll(fileOf(content), Options{})
		wantError(t, err, want)
	}
}

func TestABadRowFailsAlone(t *testing.T) {
	atLimit := "a," + strings.Repeat("x", MaxRowBytes-2)
	rows, err := readAll(fileOf("url,name\n"+atLimit+"\n"+atLimit+"x\n"+strings.Repeat(atLimit, 40)+
		"\nb,Lee, Ann\nc,\"two\r\nlines\"\nd,\"Big\" sale\n"), Options{})
	if err != nil || len(rows) != 7 {
		t.Fatalf("got %d rows and %v", len(rows), err)
	}
	wantError(t, rows[2].Fault, "64 KiB")
	wantError(t, rows[3].Fault, "64 KiB")
	wantError(t, rows[4].Fault, "3 cells and the header 2")
	if last := rows[6]; rows[1].Fault != nil || last.Fault != nil || last.Line != 8 || last.Cell(1) != `"Big" sale` {
		t.Errorf("the row at the limit has %v; the last is %v", rows[1].Fault, last)
	}
}

func TestAListOfURLsKeepsItsCommas(t *testing.T) {
	const first, second = "https://example.com/@48.1,11.5", "https://example.com/b"
	wantCells(t, fileOf("Seite\n"+first+"\n"+second), Options{}, []string{"Seite"}, []string{first}, []string{second})
	wantCells(t, fileOf(first+"\n"+second), Options{}, nil, []string{first}, []string{second})
	wantCells(t, fileOf(first), Options{}, nil, []string{first})
	wantCells(t, fileOf("example.com/a\n"+second), Options{}, nil, []string{"example.com/a"}, []string{second})
}

func TestWrittenCellsComeBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cells := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a,;\t\"'=-@ \r\né"))), 2, 2).Draw(r, "cells")
		var out bytes.Buffer
		w := NewCSV(&out)
		if err := errors.Join(w.Write([]string{"url", "a", "b"}), w.Write([]string{"x", Defuse(cells[0]), Defuse(cells[1])}), w.Close()); err != nil {
			r.Fatal(err)
		}
		rows, err := readAll(fileOf(out.String()), Options{})
		if err != nil || len(rows) != 2 {
			r.Fatalf("got %v and %v", rows, err)
		}
		for i, cell := range rows[1].Cells[1:] {
			if strings.IndexAny(cell, "=-@\t\r") == 0 || Restore(cell) != cells[i] {
				r.Fatalf("%q was written as %q", cells[i], cell)
			}
		}
	})
}

func TestAWideRowIsNotTakenForTheHeader(t *testing.T) {
	for content, line := range map[string]int{
		"id,name\n1,Ann\n2,Bob\n3,Smith, Cy\n4,Di\n":         1,
		"id,name\n1,Smith, Cy\n2,Bob\n":                      1,
		"id,name,\n1,Ann,\n2,Bob,call back\n":                1,
		"id\n1\n2,3\n4\n":                                    1,
		"Spring\n\nid,name\n1,Ann\n2,Smith, Cy\n":            3,
		"Spring,,\nBy Ann,,\nid,name,note\n1,Ann,\n2,Bob,\n": 3,
		"Spring, 2030\nid,name,town\n1,Ann,Bonn\n":           2,
		"Spring\nid,note\n1,\n2,\n3,\n":                      2,
	} {
		rows, err := readAll(fileOf(content), Options{Delimiter: ","})
		must(t, err)
		if rows[0].Line != line {
			t.Errorf("%q has its header on line %d, want %d", content, rows[0].Line, line)
		}
	}
}
