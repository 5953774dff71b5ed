package transfer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/control/internal/transfer/layout"
)

func runImport(t *testing.T, s *server, job Import, content string) (ImportSummary, string) {
	t.Helper()
	var refused strings.Builder
	job.File, job.Create, job.Registry, job.Refused = fileOf(content), s.create, s, &refused
	summary, err := job.Do(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return summary, refused.String()
}

func TestRefusedRowsCanBeImportedOnceTheCauseIsGone(t *testing.T) {
	s := newServer()
	s.forbidden = true
	summary, refused := runImport(t, s, Import{}, "short url;url;title\n/a;https://example.com/a;A\ngo.example/b;https://example.com/b;=1+1\n")
	if want := "\ufeffline,reason,short url,url,title\r\n3,domain: is not registered,go.example/b,https://example.com/b,'=1+1\r\n"; refused != want {
		t.Errorf("got %q, want %q", refused, want)
	}
	if summary.Created != 1 || summary.Notes.Count != 1 || !strings.Contains(summary.Notes.First[0].Reason, "needs an admin's key") {
		t.Errorf("got %+v", summary)
	}
	s.forbidden = false
	if _, refused = runImport(t, s, Import{}, refused); refused != "" || s.links["go.example/b"].Title != "=1+1" {
		t.Errorf("got %v, and refused %q", s.links, refused)
	}
}

func TestRowsWithoutCodesAreImportedOnce(t *testing.T) {
	s := newServer()
	for range 2 {
		runImport(t, s, Import{Source: Source{Domain: "https://Go.example/"}}, "url\nhttps://example.com/\nhttps://example.com/\n")
	}
	if len(s.links) != 2 || s.links["go.example/2"].URL == "" {
		t.Errorf("got %v", s.links)
	}
}

func TestADomainKeepsItsSettingsAndGainsTheMissingOnes(t *testing.T) {
	s := newServer()
	s.domains[0].RootURL = "https://example.com/ours"
	summary, _ := runImport(t, s, Import{}, `{"pipit_export":1}
{"type":"domain","name":"127.0.0.1","default":true,"root_url":"https://example.com/theirs","not_found_url":"https://example.com/404"}
{"type":"campaign","name":"spring","ends_at":"2030-01-01T00:00:00Z"}
{"type":"end","links":0}`)
	if len(s.campaigns) != 1 || s.campaigns[0].EndsAt == nil {
		t.Errorf("the campaigns are %v", s.campaigns)
	}
	if d := s.domains[0]; d.RootURL != "https://example.com/ours" || d.NotFoundURL != "https://example.com/404" || summary.Notes.Count != 1 {
		t.Errorf("got %+v and %+v", d, summary)
	}
}

func TestAnImportSaysThatACampaignKeepsItsOwnRetention(t *testing.T) {
	s := newServer()
	const file = `{"pipit_export":1}
{"type":"campaign","name":"spring","ends_at":"2030-01-01T00:00:00Z"}
{"type":"end","links":0}`
	runImport(t, s, Import{}, file)
	summary, _ := runImport(t, s, Import{}, strings.Replace(file, `"name"`, `"erase_after_days":30,"name"`, 1))
	if summary.Notes.Count != 1 || !strings.Contains(summary.Notes.First[0].Reason, "another erase_after_days") {
		t.Errorf("got %+v", summary)
	}
}

func TestASharedDomainIsRegisteredEvenIfTheKeyMayNotShareIt(t *testing.T) {
	s := newServer()
	summary, _ := runImport(t, s, Import{}, `{"pipit_export":1}
{"type":"domain","name":"go.example","shared":true}
{"type":"end","links":0}`)
	if len(s.domains) != 2 || summary.Refused.Count != 0 || summary.Notes.Count != 1 {
		t.Errorf("got %+v and %+v", s.domains, summary)
	}
}

func TestARowTooLongForTheServerFailsAlone(t *testing.T) {
	s := newServer()
	summary, _ := runImport(t, s, Import{}, `{"slug":"a","url":"https://example.com/`+strings.Repeat("x", 70_000)+`"}`+"\n"+`{"slug":"b","url":"https://example.com/"}`)
	if summary.Created != 1 || s.rows != 1 || !strings.Contains(summary.Refused.First[0].Reason, "64 KiB") {
		t.Errorf("got %+v", summary)
	}
}

func TestAFileWithoutLinksIsAnError(t *testing.T) {
	_, err := Import{Source: Source{File: fileOf("code,url\n")}}.Do(t.Context())
	wantError(t, err, "no links")
}

func TestAnImportRefusesTheCodesAndIDsThatASpreadsheetHasSpoilt(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{
		{"url", "code", "external_id"},
		{"https://example.com/", 1234567890123450, "a"},
		{"https://example.com/", "b", 1234567890123450},
		{"https://example.com/", "c", "#N/A"},
		{"https://example.com/", "d", "1.2E+15"},
		{"https://example.com/", "1234567890123450", 1234567890123456},
	} {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	summary, refused := runImport(t, newServer(), Import{}, content.String())
	if summary.Created != 1 || strings.Count(refused, "spreadsheet") != 4 {
		t.Errorf("got %+v, and refused %s", summary, refused)
	}
	for file, notes := range map[string]int64{
		`{"url": "https://example.com/", "code": "a", "external_id": "#N/A"}`:                         0,
		strings.Join(layout.CSVHeader, ",") + "\nhttp://go.example/a,,a,https://example.com/,,,,#N/A": 1,
	} {
		if summary, _ := runImport(t, newServer(), Import{}, file); summary.Created != 1 || summary.Notes.Count != notes {
			t.Errorf("%s gives %+v", file, summary)
		}
	}
}
