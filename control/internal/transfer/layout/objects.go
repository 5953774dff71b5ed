package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// jsonReader reads Pipit's export, or objects whose keys it takes as a table's columns.
type jsonReader struct {
	*entries
	options Options
	info    Info
	export  *exportDecoder // set once the first line has announced one
	started bool
	columns *columns // of the latest object
	waiting []Record
}

func (r *jsonReader) Info() Info { return r.info }

func (*jsonReader) Close() error { return nil }

// partialList is how Sink marks one page of a longer export.
var partialList = regexp.MustCompile(`"list_complete"\s*:\s*false`)

func (r *jsonReader) Next() (Record, error) {
	for len(r.waiting) == 0 {
		e, err := r.next()
		switch {
		case errors.Is(err, io.EOF) && r.export != nil:
			return Record{}, r.export.finish()
		case errors.Is(err, io.EOF) && partialList.Match(r.outside):
			r.outside = nil
			const note = "the file says that it is one page of a longer export; import the other pages too"
			return Record{Line: r.line, Note: note}, nil
		case err != nil:
			return Record{}, err
		case !r.list && (bytes.HasPrefix(e.text, []byte("```")) || bytes.HasPrefix(e.text, []byte("//"))):
			continue
		}
		r.waiting, err = r.decode(e)
		if err != nil {
			return Record{}, fmt.Errorf("line %d: %w", e.line, err)
		}
		cells := []string{string(e.text)}
		for i := range r.waiting {
			r.waiting[i].Line, r.waiting[i].Cells = e.line, cells
		}
	}
	record := r.waiting[0]
	r.waiting = r.waiting[1:]
	return record, nil
}

func (r *jsonReader) decode(e entry) ([]Record, error) {
	if r.export != nil {
		return r.export.decode(e)
	}
	var object map[string]json.RawMessage
	if e.fault == nil {
		e.fault = jsonbody.CheckLimits(e.text)
	}
	if e.fault == nil {
		e.fault = describeJSON(json.Unmarshal(e.text, &object))
	}
	first := !r.started
	r.started = true
	switch {
	case first && !r.list && string(bytes.TrimSpace(e.text)) == "{":
		return nil, errors.New(
			`the JSON has no list of links under "links", "data" or "items", and is not one object a line`)
	case e.fault != nil:
		return []Record{{Fault: e.fault}}, nil
	case first && object["pipit_export"] != nil:
		r.export, r.info.Layout = &exportDecoder{}, "Pipit export"
		return nil, checkExportVersion(object["pipit_export"])
	case isExportLine(object):
		// Read as a table, such a line would lose its password, rules and limits.
		return nil, errors.New(`this is part of a Pipit export, but the first line, {"pipit_export":1}, is missing`)
	}
	return r.decodeObject(object)
}

func (r *jsonReader) decodeObject(object map[string]json.RawMessage) ([]Record, error) {
	header := slices.Sorted(maps.Keys(object))
	if r.columns == nil || !slices.Equal(header, r.columns.header) {
		url, code := slices.Index(header, r.options.URLColumn), slices.Index(header, r.options.CodeColumn)
		c, err := matchColumns(header, url, code)
		if err == nil && c.at[fieldURL] < 0 {
			err = option.Errorf(`no key such as "url" holds a destination; name it with %s (the keys are %.200q)`,
				option.URLColumn, header)
		}
		if err != nil {
			return []Record{{Fault: err}}, nil
		}
		c.defused = false
		if c.layout == "table" || c.layout == pipitCSV {
			c.layout = "JSON"
		}
		r.columns = c
		c.describe(&r.info)
	}
	row := table.Row{Cells: make([]string, len(header))}
	for i, key := range header {
		row.Cells[i] = cellOf(object[key])
	}
	records := r.columns.records(row, r.options.Dates)
	if errors.Is(records[0].Fault, table.ErrAmbiguousDate) {
		return nil, records[0].Fault
	}
	return records, nil
}

// cellOf spells a JSON value as a table would. An object, such as one of Dub's
// tags, stands for its name.
func cellOf(value json.RawMessage) string {
	var text string
	switch value[0] { // the value is valid JSON, so its first byte gives its type
	case '"', 'n':
		_ = json.Unmarshal(value, &text)
		return text
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items)
		names := make([]string, len(items))
		for i, item := range items {
			if item[0] != '[' {
				names[i] = cellOf(item)
			}
		}
		if len(names) == 0 {
			return ""
		}
		return joinTags(names) + "|"
	case '{':
		var named struct{ Name, FullName string }
		_ = json.Unmarshal(value, &named)
		return cmp.Or(named.Name, named.FullName, string(value))
	}
	return string(value)
}

// describeJSON rewords an error of encoding/json without Go's type names.
func describeJSON(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("the entry is a JSON %s, not an object", mismatch.Value)
		}
		return fmt.Errorf("%s: cannot be a JSON %s", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return fmt.Errorf("the entry is not valid: %w", err)
	}
	return nil
}
