package transfer

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/table"
)

func TestBulkKeepsEveryRowInItsPlace(t *testing.T) {
	s := newServer()
	var out, refused strings.Builder
	summary, err := Bulk{
		File:    fileOf("Spring list\nPhone;Customer ID;code\n+1202;a&b;X\n\n+1203;;Y\n+1204;1,23E+15;Z\n+1205;a&b;X\n"),
		Columns: BulkColumns{Template: "https://example.com/?u={customer_id}"},
		Out:     &out, Refused: &refused, Create: s.create,
	}.Do(t.Context())
	if err != nil || summary.Rows != 4 || summary.Links != 2 || summary.Refused.Count != 2 {
		t.Fatalf("got %+v and %v", summary, err)
	}
	if want := "Spring list\nPhone;Customer ID;code;short_url\n+1202;a&b;X;/1\n\n+1203;;Y;\n+1204;\"1,23E+15\";Z;\n+1205;a&b;X;/2\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
	if got := s.links["/2"].URL; got != "https://example.com/?u=a%26b" {
		t.Errorf("the destination is %s", got)
	}
	for _, want := range []string{"line,reason,Phone,Customer ID,code\r\n5,customer_id: is empty,'+1203,,Y\r\n6,", "a spreadsheet has rounded"} {
		if !strings.Contains(refused.String(), want) {
			t.Errorf("the refused rows lack %q: %q", want, &refused)
		}
	}
}

func TestBulkRepeatsNoLinkAfterAnOutageOrAStop(t *testing.T) {
	const rows = batchRows + 500
	var file, want strings.Builder
	file.WriteString("n,url\n")
	want.WriteString("n,url,short_url\n")
	for i := 1; i <= rows; i++ {
		fmt.Fprintf(&file, "%d,https://example.com/\n", i)
		fmt.Fprintf(&want, "%d,https://example.com/,/%[1]d\n", i)
	}
	s := newServer()
	s.lose = func(rows int) error {
		return map[int]error{100: problem.Unavailable(nil, "down"), batchRows + 300: errors.New("stopped"), 2*batchRows + 400: problem.Unavailable(nil, "down")}[rows]
	}
	job := Bulk{File: fileOf(file.String()), Out: io.Discard, Create: s.create}
	_, err := job.Do(t.Context())
	wantError(t, err, "stopped")

	var out strings.Builder
	job.Out = &out
	if _, err := job.Do(t.Context()); err != nil || len(s.links) != rows || out.String() != want.String() {
		t.Fatalf("there are %d links, the output differs, or: %v", len(s.links), err)
	}
	job.Run = "second mailing"
	if _, err := job.Do(t.Context()); err != nil || len(s.links) != 2*rows {
		t.Errorf("another run leaves %d links and %v", len(s.links), err)
	}
}

func TestBulkFindsTheDestinationsByTheirValues(t *testing.T) {
	s := newServer()
	file := fileOf("Destination,Page\n+1202,https://example.com/a\n")
	_, err := Bulk{File: file, Out: io.Discard, Create: s.create}.Do(t.Context())
	if err != nil || s.links["/1"].URL != "https://example.com/a" {
		t.Errorf("got %v and %v", s.links, err)
	}
}

func TestValuesThatLookAlikeGiveTheSameURL(t *testing.T) {
	s := newServer()
	_, err := Bulk{
		File: fileOf("name\nZoe\u0308\u00a0Lee\n"), Columns: BulkColumns{Template: "https://example.com/{name}"},
		Out: io.Discard, Create: s.create,
	}.Do(t.Context())
	if got := s.links["/1"].URL; err != nil || got != "https://example.com/Zo%C3%AB%20Lee" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestBulkChecksTheWholeFileFirst(t *testing.T) {
	for want, c := range map[string]struct{ content, template string }{
		"--template: no column is named \"id\"": {"name,phone\nAnn,1\n", "https://example.com/{id}"},
		"build them with --template":            {"name,phone\nAnn,1\n", ""},
		"--out-column":                          {"url,Short URL\nhttps://example.com/,\n", ""},
		"no rows":                               {"url\n\n", ""},
		"line 20002: a quote":                   {"url\n" + strings.Repeat("https://example.com/\n", 2*batchRows) + "\"open\n", ""},
	} {
		s := newServer()
		job := Bulk{File: fileOf(c.content), Columns: BulkColumns{Template: c.template}}
		job.Out, job.Create = io.Discard, s.create
		_, err := job.Do(t.Context())
		if wantError(t, err, want); s.rows > 0 {
			t.Errorf("%d rows were sent before %q", s.rows, want)
		}
	}
}

func TestBulkReadsItsOwnFileOfRefusedRows(t *testing.T) {
	s := newServer()
	var out, refused strings.Builder
	job := Bulk{
		File:    fileOf("phone,offer\n+1202,#CALC!\n"),
		Columns: BulkColumns{Template: "https://example.com/{offer}?u={phone}", ID: "phone"},
		Out:     io.Discard, Refused: &refused, Create: s.create,
	}
	if summary, err := job.Do(t.Context()); err != nil || summary.Refused.Count != 1 {
		t.Fatalf("got %+v and %v", summary, err)
	}
	job.File, job.Out = fileOf(strings.ReplaceAll(refused.String(), "#CALC!", "spring")), &out
	_, err := job.Do(t.Context())
	link := s.links["/1"]
	if err != nil || link.ExternalID != "+1202" || link.URL != "https://example.com/spring?u=%2B1202" {
		t.Errorf("got %q, %s and %v", link.ExternalID, link.URL, err)
	}
	if !strings.Contains(out.String(), ",+1202,spring,/1") {
		t.Errorf("the output is %q", &out)
	}
}

func TestAMessagesLinkJoinsNoWord(t *testing.T) {
	m, err := newMessageMaker(Message{Template: "Hi {1}.{2}{link} or {link}", OmitScheme: true})
	if err != nil {
		t.Fatal(err)
	}
	m.columns, m.check = []int{0, 1, linkGap, linkGap}, func(string) error { return nil }
	got, _, _ := m.fill(table.Row{Cells: []string{"Ann", ""}}, "https://go.example/a")
	if want := "Hi Ann.https://go.example/a or go.example/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBulkRefusesTheNumbersThatAWorkbookHasRounded(t *testing.T) {
	book := excelize.NewFile()
	ids := []any{"id", 1234567890123450, 1.23456789012345e18, "1234567890123450", 1234567890123456, 123456789012340}
	err := book.SetSheetCol("Sheet1", "A1", &ids)
	content, err2 := book.WriteToBuffer()
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	summary, err := Bulk{
		File: fileOf(content.String()), Columns: BulkColumns{Template: "https://example.com/{id}"},
		Out: io.Discard, Create: newServer().create,
	}.Do(t.Context())
	if err != nil || summary.Links != 3 || summary.Refused.Count != 2 || summary.Refused.First[1].Line != 3 {
		t.Errorf("got %+v and %v", summary, err)
	}
}

func TestAPanicInReadingReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "tripped" {
			t.Errorf("got %v", cause)
		}
	}()
	_ = (&sender{next: func() (item, error) { panic("tripped") }}).run(t.Context())
}
