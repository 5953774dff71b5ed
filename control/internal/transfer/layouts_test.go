package transfer

import (
	"io"
	"testing"
)

func TestPHPMyAdminsJSONIsImportedToItsEnd(t *testing.T) {
	s := newServer()
	runImport(t, s, Import{}, `[{"type":"header"},{"type":"table","name":"y_url","data":[
		{"keyword":"tea","url":"https://example.com/","clicks":"4"}]}]`)
	if s.links["/tea"].Clicks != 4 {
		t.Errorf("got %v", s.links)
	}
}

func TestBulkAsksWhetherRaggedRowsHoldCodes(t *testing.T) {
	s := newServer()
	job := Bulk{File: fileOf("https://example.com/1,tea\nhttps://example.com/2,pot,Pot\n"), Out: io.Discard}
	job.Create = s.create
	_, err := job.Do(t.Context())
	wantError(t, err, "--code-column")
	job.Columns.Code = "2"
	_, err = job.Do(t.Context())
	if err != nil || s.links["/tea"].URL != "https://example.com/1" || s.links["/pot"].URL != "https://example.com/2" {
		t.Errorf("got %v and %v", s.links, err)
	}
}
