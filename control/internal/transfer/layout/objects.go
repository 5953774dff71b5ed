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
	"strings"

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
	choices []choice
	unmet   []choice // those whose column no object has had
	passed  string   // the latest table that was left out
}

func (r *jsonReader) Info() Info { return r.info }

func (*jsonReader) Close() error { return nil }

// partialList is how Sink, Short.io and Shlink mark one page of a longer export.
var partialList = regexp.MustCompile(
	`"list_complete"\s*:\s*false|"nextPageToken"\s*:\s*"[^"]|"pagesCount"\s*:\s*(?:[2-9]|\d\d)`)

func (r *jsonReader) Next() (Record, error) {
	for len(r.waiting) == 0 {
		e, err := r.next()
		switch {
		case errors.Is(err, io.EOF) && r.export != nil:
			return Record{}, r.export.finish()
		case errors.Is(err, io.EOF) && len(r.unmet) > 0:
			return Record{}, r.unmet[0].by.Invalid("no entry has a key named %q", r.unmet[0].column)
		case errors.Is(err, io.EOF) && partialList.Match(r.outside):
			r.outside = nil
			const note = "the file says that it is not complete, but one page of a longer export; import the others too"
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
	header, row := r.flatten(object)
	if r.columns == nil || !slices.Equal(header, r.columns.header) {
		c, err := matchColumns(header, r.chosen(header), true)
		switch {
		case err != nil:
			return []Record{{Fault: err}}, nil
		case c.at[fieldURL] < 0 && r.database:
			return r.otherTable()
		case c.at[fieldURL] < 0:
			err = option.Errorf(`no key such as "url" holds a destination; name it with %s (the keys are %.200q)`,
				option.URLColumn, header)
			return []Record{{Fault: err}}, nil
		}
		r.columns = c
		c.describe(&r.info)
	}
	records := r.columns.records(row, r.options.Dates)
	if fault := records[0].Fault; errors.Is(fault, table.ErrAmbiguousDate) || isQuestion(fault) {
		return nil, fault
	}
	return records, nil
}

// flatten spells an object as a row. Of its nested members, those that may bear on the link become columns.
func (r *jsonReader) flatten(object map[string]json.RawMessage) (header []string, row table.Row) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		header, row.Cells = append(header, key), append(row.Cells, cellOf(object[key]))
		for _, m := range membersOf(key, object[key], maxDepth) {
			named := slices.ContainsFunc(r.choices, func(c choice) bool { return c.names(m.name) })
			closed := slices.Contains(closedStatuses, m.cell) && table.Key(key) != "tags"
			if named || closed || isField(m.name) || roleOf(m.name) != roleUnknown {
				header, row.Cells = append(header, m.name), append(row.Cells, m.cell)
			}
		}
	}
	return header, row
}

// chosen finds the user's choices in a header. To ignore an object is to ignore its members.
func (r *jsonReader) chosen(header []string) map[int][]choice {
	chosen := map[int][]choice{}
	for i, name := range header {
		for _, c := range r.choices {
			if c.names(name) || c.by == option.IgnoreColumn && strings.HasPrefix(name, c.column+".") {
				chosen[i] = append(chosen[i], c)
				r.unmet = slices.DeleteFunc(r.unmet, func(other choice) bool { return other == c })
			}
		}
	}
	return chosen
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
