package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// Limits on the parts that are read whole: the lists of sheets and styles.
const (
	maxIndexBytes    = 16 << 20
	maxIndexElements = 500_000
	maxIndexDepth    = 64
)

// IsWorkbook tells an xlsx file by its content, whatever its name.
func IsWorkbook(file File) (bool, error) {
	start := make([]byte, 4)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	if string(start) == "\xd0\xcf\x11\xe0" {
		return false, errors.New("the file is an old .xls workbook or has a password; save it as plain .xlsx or CSV")
	}
	return string(start) == "PK\x03\x04", nil
}

// workbook streams an xlsx file. excelize cannot: its row iterator drops XML errors, so that a damaged sheet reads
// as a short one; it holds an index of all shared strings in memory, and bounds neither a cell nor a row; and it
// unpacks to named temporary files, which outlive a killed process, with no way to stop it meanwhile.
type workbook struct {
	archive  *zip.Reader
	sheets   []sheetEntry
	strings  sharedStrings
	formats  []numberFormat // by style
	date1904 bool
}

type sheetEntry struct {
	Name     string `xml:"name,attr"`
	State    string `xml:"state,attr"`
	Relation string `xml:"id,attr"`
	part     string
}

func openWorkbook(file File) (*workbook, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged(err)
	}
	var unpacked uint64 // archive/zip fails a part that is larger than it says
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, MaxUnpackedBytes+1)
	}
	if err := checkUnpacked(file.Size(), unpacked); err != nil {
		return nil, err
	}
	book := &workbook{archive: archive}
	if err := book.load(); err != nil {
		_ = book.Close()
		return nil, err
	}
	return book, nil
}

func (w *workbook) load() error {
	if findPart(w.archive, "xl/workbook.xml") == nil {
		return errors.New("the file is a zip archive but not an xlsx workbook; unpack it, or save it as .xlsx or CSV")
	}
	var index struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var relations struct {
		List []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	err := errors.Join(w.decode("xl/workbook.xml", &index), w.decode("xl/_rels/workbook.xml.rels", &relations))
	if err != nil {
		return err
	}
	if len(index.Sheets) > maxSheets {
		return fmt.Errorf("the workbook has more than the limit of %d sheets", maxSheets)
	}
	w.date1904 = index.Properties.Date1904
	worksheets := map[string]string{}
	for _, relation := range relations.List {
		part, absolute := strings.CutPrefix(relation.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch path.Base(relation.Type) {
		case "worksheet":
			worksheets[relation.ID] = part
		case "sharedStrings":
			err = w.strings.load(w, part)
		case "styles":
			if w.formats == nil {
				w.formats, err = loadFormats(w, part)
			}
		}
		if err != nil {
			return err
		}
	}
	taken := map[string]bool{}
	for _, sheet := range index.Sheets {
		sheet.part = strings.ToLower(worksheets[sheet.Relation])
		if taken[sheet.part] { // it would be unpacked once for each
			return damaged(fmt.Errorf("two sheets are stored as %.100q", sheet.part))
		}
		if sheet.part != "" {
			taken[sheet.part] = true
			w.sheets = append(w.sheets, sheet)
		}
	}
	return nil
}

func findPart(archive *zip.Reader, part string) *zip.File {
	for _, file := range archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), part) {
			return file
		}
	}
	return nil
}

func (w *workbook) open(part string) (io.ReadCloser, error) {
	file := findPart(w.archive, part)
	if file == nil {
		return nil, damaged(fmt.Errorf("%s is missing", part))
	}
	content, err := file.Open()
	return content, damaged(err)
}

func (w *workbook) decode(part string, into any) error {
	content, err := w.open(part)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	source := &indexTokens{in: newTokens(io.LimitReader(content, maxIndexBytes))}
	return damaged(xml.NewTokenDecoder(source).Decode(into))
}

// indexTokens is an xml.TokenReader that bounds what a decoder can build.
type indexTokens struct {
	in              *tokens
	elements, depth int
}

func (t *indexTokens) Token() (xml.Token, error) {
	token, err := t.in.next()
	switch token.(type) {
	case xml.StartElement:
		t.elements++
		t.depth++
	case xml.EndElement:
		t.depth--
	}
	if t.elements > maxIndexElements || t.depth > maxIndexDepth {
		return nil, limitError(fmt.Sprintf(
			"the workbook's sheets or styles are over the limit of %d elements or %d levels",
			maxIndexElements, maxIndexDepth))
	}
	return token, err
}

func (w *workbook) Close() error { return w.strings.Close() }

// damaged does not wrap, so that an early end is not taken for the last row.
func damaged(err error) error {
	_, overLimit := errors.AsType[limitError](err)
	if err == nil || overLimit || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return errors.New("the workbook is damaged or incomplete: " + err.Error())
}
