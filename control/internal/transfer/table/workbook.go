package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

const (
	// MaxUnpackedBytes is the most that an xlsx file's parts may add up to.
	MaxUnpackedBytes = 1 << 30
	// maxIndexBytes bounds the parts that are read whole: lists of sheets and styles.
	maxIndexBytes = 16 << 20
)

// IsWorkbook tells an xlsx file by its content, whatever its name.
func IsWorkbook(name string) (bool, error) {
	file, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 4)
	if _, err := file.Read(start); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	if bytes.Equal(start, []byte("\xd0\xcf\x11\xe0")) {
		return false, errors.New("the file is an old .xls workbook or has a password; save it as plain .xlsx or CSV")
	}
	return bytes.Equal(start, []byte("PK\x03\x04")), nil
}

// workbook streams an xlsx file. excelize's own row iterator keeps an index of
// every shared string in memory, and takes a damaged sheet for a short one.
type workbook struct {
	archive  *zip.ReadCloser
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

func openWorkbook(name string) (*workbook, error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, damaged(err)
	}
	book := &workbook{archive: archive}
	if err := book.load(); err != nil {
		_ = book.Close()
		return nil, err
	}
	return book, nil
}

func (w *workbook) load() error {
	var unpacked uint64 // archive/zip fails a part that is larger than it says
	for _, file := range w.archive.File {
		if unpacked += min(file.UncompressedSize64, MaxUnpackedBytes+1); unpacked > MaxUnpackedBytes {
			return errors.New("the workbook unpacks to more than the limit of 1 GiB; save it as CSV")
		}
	}
	if w.find("xl/workbook.xml") == nil {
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
	err := errors.Join(decodePart(w, "xl/workbook.xml", &index), decodePart(w, "xl/_rels/workbook.xml.rels", &relations))
	if err != nil {
		return err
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
			w.formats, err = loadFormats(w, part)
		}
		if err != nil {
			return err
		}
	}
	for _, sheet := range index.Sheets {
		if sheet.part = worksheets[sheet.Relation]; sheet.part != "" {
			w.sheets = append(w.sheets, sheet)
		}
	}
	return nil
}

func (w *workbook) find(part string) *zip.File { return findPart(&w.archive.Reader, part) }

func findPart(archive *zip.Reader, part string) *zip.File {
	for _, file := range archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), part) {
			return file
		}
	}
	return nil
}

func (w *workbook) open(part string) (io.ReadCloser, error) {
	file := w.find(part)
	if file == nil {
		return nil, damaged(fmt.Errorf("%s is missing", part))
	}
	content, err := file.Open()
	return content, damaged(err)
}

func decodePart[T any](w *workbook, part string, into *T) error {
	content, err := w.open(part)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return damaged(xml.NewDecoder(io.LimitReader(content, maxIndexBytes)).Decode(into))
}

func (w *workbook) Close() error { return errors.Join(w.archive.Close(), w.strings.Close()) }

// damaged does not wrap, so that an early end is not taken for the last row.
func damaged(err error) error {
	if err == nil {
		return nil
	}
	return errors.New("the workbook is damaged or incomplete: " + err.Error())
}
