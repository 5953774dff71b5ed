package uploads

import (
	"slices"
	"testing"

	"github.com/xuri/excelize/v2"

	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/postgres/pgtest"
)

func TestAnErasureFindsAWorkbookThatNamesSomeoneOnAnotherSheet(t *testing.T) {
	store, book := New(pgtest.New(t)), excelize.NewFile()
	upload := func() *Upload {
		content, err := book.WriteToBuffer()
		must(t, err)
		return add(t, store, content.String())
	}
	must(t, book.SetSheetRow("Sheet1", "A1", &[]string{"id", "url"}))
	must(t, book.SetSheetRow("Sheet1", "A2", &[]string{"dan", "https://example.com/"}))
	upload()
	_, err := book.NewSheet("Opted out")
	must(t, err)
	must(t, book.SetCellStr("Opted out", "A1", "ann"))
	want := []string{upload().ID}

	ann := &erased.Finder{Workspace: editor.Workspace, ExternalIDs: map[string]bool{"ann": true}}
	if got, err := store.Naming(t.Context(), ann, ""); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}
