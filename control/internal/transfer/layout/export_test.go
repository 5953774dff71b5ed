package layout

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"pipit/control/internal/transfer/table"
)

const (
	exportHead = `{"pipit_export":1}` + "\n"
	exportLink = `{"type":"link","short_url":"https://go.example/a","domain":"go.example","code":"a","url":"https://example.com/",` +
		`"password_hash":"h","max_clicks":5,"spent":2,"rules":[{"country":["DE"],"block":true}]}` + "\n"
	export = exportHead +
		`{"type":"domain","name":"localhost","default":true,"root_url":"https://example.com/"}` + "\n" +
		`{"type":"campaign","name":"spring"}` + "\n" + exportLink + `{"type":"end","links":1}` + "\n"
)

func TestAnExportLosesNoField(t *testing.T) {
	records, _, err := read(t, export, Options{})
	if err != nil || len(records) != 3 {
		t.Fatalf("got %v and %v", records, err)
	}
	if d := records[0].Domain; d.Name != "" || d.RootURL != "https://example.com/" || records[1].Campaign.Name != "spring" {
		t.Errorf("got %+v and %+v", d, records[1].Campaign)
	}
	row, _ := json.Marshal(records[2].Link)
	for _, field := range []string{`"password_hash":"h"`, `"max_clicks":5`, `"spent":2`, `"rules":[{"country":["DE"],"block":true}]`} {
		if !bytes.Contains(row, []byte(field)) {
			t.Errorf("%s lacks %s", row, field)
		}
	}
	wantRecords(t, exportHead+`{"type":"link","code":"a","colour":"red"}`+"\n"+`{"type":"end","links":1}`, Options{},
		"line 2: colour: is not a field…")
}

func TestADamagedExportIsRefusedWhole(t *testing.T) {
	wantFailure(t, exportHead+exportLink, Options{}, "cut short")
	wantFailure(t, exportHead+exportLink[:40], Options{}, "cut short")
	wantFailure(t, strings.Replace(export, exportLink, "", 1), Options{}, "counts 1 links, but it has 0")
	wantFailure(t, export+export, Options{}, "line 6: more follows")
	wantFailure(t, exportLink, Options{}, "first line")
	wantFailure(t, `{"pipit_export":2}`, Options{}, "format 2")
}

func TestTheCSVExportIsSafeAndComesBack(t *testing.T) {
	for _, title := range []string{"=1+1", "-20% sale", "'=quoted", "'tis plain"} {
		var line ExportLine
		line.ShortURL, line.Domain, line.Code, line.URL = "https://go.example/-a", "go.example", "-a", target
		line.Title, line.Tags, line.ExternalID, line.Clicks = title, []string{"@a|b", `c,d\`}, "+1202", 41
		cells := line.CSVRow(time.Now())
		for _, cell := range cells {
			if strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
		var out bytes.Buffer
		w := table.NewCSV(&out)
		if err := errors.Join(w.Write(CSVHeader), w.Write(cells), w.Close()); err != nil {
			t.Fatal(err)
		}
		records, _, err := read(t, out.String(), Options{})
		if err != nil || len(records) != 1 || !reflect.DeepEqual(records[0].Link, &line.Draft) {
			t.Errorf("%s comes back as %+v (%v)", &out, records, err)
		}
	}
	wantRecords(t, "url,title\nx,'=1\n", Options{}, "/ x '=1")
}

func TestAProtectedLinkComesBackFromCSVDisabled(t *testing.T) {
	var line ExportLine
	line.Code, line.URL, line.PasswordHash = "a", "x", "h"
	wantRecords(t, strings.Join(CSVHeader, ",")+"\n"+strings.Join(line.CSVRow(time.Now()), ","), Options{}, "/a x disabled")
}
