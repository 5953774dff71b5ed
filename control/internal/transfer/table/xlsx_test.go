package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// people is a workbook with a title, styles, a formula and a second sheet.
func people(t *testing.T) *excelize.File {
	f := excelize.NewFile()
	postcode := "00000"
	padded, err1 := f.NewStyle(&excelize.Style{CustomNumFmt: &postcode})
	_, err2 := f.NewSheet("Notes")
	must(t, err1, err2,
		f.SetCellStr("Notes", "A1", "Send on Monday"),
		f.SetCellStr("Sheet1", "A1", "Spring campaign"),
		f.SetSheetRow("Sheet1", "A3", &[]string{"url", "phone", "postcode", "joined"}),
		f.SetCellStr("Sheet1", "A4", "https://example.com/?a=1&b=<2>"),
		f.SetCellFloat("Sheet1", "B4", 8613800138000, -1, 64),
		f.SetCellInt("Sheet1", "C4", 1067),
		f.SetCellStyle("Sheet1", "C4", "C4", padded),
		f.SetCellValue("Sheet1", "D4", time.Date(2024, 3, 2, 10, 4, 5, 0, time.UTC)),
		f.SetCellStyle("Sheet1", "E4", "F4", padded),
		f.SetCellStr("Sheet1", "A6", "https://example.com/b"),
		f.SetCellFormula("Sheet1", "B6", "B4+1"),
	)
	return f
}

func saveBook(t *testing.T, f *excelize.File) File {
	content, err := f.WriteToBuffer()
	must(t, err)
	return fileOf(content.String())
}

// bareBook wraps a sheet's XML in as little as makes a workbook.
func bareBook(t testing.TB, sheet string) File {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"xl/workbook.xml": `<workbook><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="/xl/s.xml"/>` +
			`<Relationship Id="2" Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/t.xml": `<sst><si><r><t>u</t></r><r><t>rl</t></r><rPh><t>guide</t></rPh></si><si/></sst>`,
		"xl/s.xml": sheet,
	} {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = io.WriteString(part, content)
		must(t, err)
	}
	must(t, archive.Close())
	return fileOf(out.String())
}

const bareSheet = `<x:worksheet><x:sheetData><x:row><x:c t="s"><x:v>0</x:v></x:c></x:row><x:row/>` +
	`<x:row><x:c t="inlineStr"><x:is><x:t>a_x000A_b</x:t></x:is></x:c><x:c><x:v>1.2025550100000001E10</x:v></x:c></x:row></x:sheetData></x:worksheet>`

func TestCellsReadAsTheyAreShown(t *testing.T) {
	wantCells(t, saveBook(t, people(t)), Options{},
		[]string{"url", "phone", "postcode", "joined"},
		[]string{"https://example.com/?a=1&b=<2>", "8613800138000", "01067", "2024-03-02 10:04:05"},
		[]string{"https://example.com/b"})
	wantCells(t, bareBook(t, bareSheet), Options{}, []string{"url"}, []string{"a\nb", "12025550100"})
}

func TestTwoTablesNeedTheSheetFlag(t *testing.T) {
	f := people(t)
	must(t, f.SetSheetCol("Notes", "A1", &[]string{"url", "https://example.com/n"}))
	file := saveBook(t, f)
	_, err := readAll(file, Options{})
	wantError(t, err, `"Sheet1" and "Notes" both hold a table; choose one with --sheet`)
	_, err = readAll(file, Options{Sheet: "Other"})
	wantError(t, err, `no sheet "Other"`)
	wantCells(t, file, Options{Sheet: "notes"}, []string{"url"}, []string{"https://example.com/n"})
}

func TestASheetCutShortIsNotTakenForAShortOne(t *testing.T) {
	_, err := readAll(bareBook(t, `<worksheet><sheetData><row><c t="s"><v>0</v></c></row>`), Options{})
	wantError(t, err, "damaged or incomplete")
}

func TestAWorkbookThatUnpacksTooFarIsRefused(t *testing.T) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/s.xml", Method: zip.Deflate, UncompressedSize64: MaxUnpackedBytes + 1})
	must(t, err, archive.Close())
	_, err = readAll(fileOf(out.String()), Options{})
	wantError(t, err, "limit of 1 GiB")
}
