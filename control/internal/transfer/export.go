package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
)

// maxExportLine is well above any line that a server writes.
const maxExportLine = 4 << 20

// Export saves a server's export stream, and checks that it is whole.
type Export struct {
	Stream io.Reader
	Out    io.Writer
	// CSV writes a table, without deleted links, in place of the lossless NDJSON.
	CSV      bool
	Progress Progress
}

// Do returns the number of links written. After an error, Out is incomplete.
func (e Export) Do() (links int64, err error) {
	if e.CSV {
		sheet := table.NewCSV(e.Out)
		links, err = e.writeRows(sheet)
		return links, cmp.Or(err, sheet.Close())
	}
	out := bufio.NewWriterSize(e.Out, 64<<10)
	err = e.scan(func(text []byte, isLink bool) error {
		if isLink {
			links++
		}
		_, _ = out.Write(text) // out keeps its first error
		return out.WriteByte('\n')
	})
	return links, cmp.Or(err, out.Flush())
}

func (e Export) writeRows(sheet table.Writer) (links int64, err error) {
	if err := sheet.Write(layout.CSVHeader); err != nil {
		return 0, err
	}
	now := time.Now()
	err = e.scan(func(text []byte, isLink bool) error {
		if !isLink {
			return nil
		}
		var line layout.ExportLine
		if err := json.Unmarshal(text, &line); err != nil || line.Deleted {
			return err
		}
		links++
		return sheet.Write(line.CSVRow(now))
	})
	return links, err
}

func (e Export) scan(each func(text []byte, isLink bool) error) error {
	lines := bufio.NewScanner(e.Stream)
	lines.Buffer(make([]byte, 64<<10), maxExportLine)
	var links int64
	for first := true; lines.Scan(); first = false {
		var line layout.EndLine // any line has a type
		if first && !bytes.Contains(lines.Bytes(), []byte(`"pipit_export"`)) {
			return errors.New("the server's answer is not a Pipit export")
		}
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			break // the stream ended inside a line
		}
		if line.Type == "end" && line.Links != links {
			return fmt.Errorf("the server counted %d links, but %d arrived", line.Links, links)
		}
		if err := each(lines.Bytes(), line.Type == "link"); err != nil || line.Type == "end" {
			return err
		}
		if line.Type == "link" {
			links++
			e.Progress.report("exporting", links, 0)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("the export is cut short after %d links: %w", links, err)
	}
	return layout.ErrCutShort
}
