package layout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"pipit/control/internal/transfer/table"
)

// maxEntryBytes leaves room for a domain's two association files. The limit on
// a link's row applies when it is sent.
const maxEntryBytes = 8 * table.MaxRowBytes

// entries splits a JSON file into its entries without holding more than one:
// the lines of NDJSON, or the items of a list.
type entries struct {
	*table.Text
	line int  // of the next byte
	list bool // inside a list; otherwise each line is an entry
	// outside is the document around the list, for what it says about it.
	outside  []byte
	database bool   // a list of tables, from phpMyAdmin
	table    string // the current one
}

// entry is one JSON value, not yet checked.
type entry struct {
	line  int
	text  []byte
	fault error
}

var (
	// Comments and a Markdown fence come with JSON that was copied from a page.
	jsonStart = regexp.MustCompile("^(?:\\s|(?://|```)[^\r\n]*|/\\*(?s:.*?)\\*/)*(\\{\\s*[\"}]|\\[\\s*[{\\]])")
	listStart = regexp.MustCompile(`^\{(?:[^\[\]{}"]|"(?:[^"\\]|\\.)*"|\{[^{}]*\}|\[[^\[\]{}]*\])*?` +
		`"(?:links|data|items|shortUrls)"\s*:\s*(?:\{\s*"data"\s*:\s*)?\[`)
)

// newEntries returns nil if the text is not JSON.
func newEntries(text *table.Text) *entries {
	start, _ := text.Peek(table.MaxRowBytes) // a read error comes back with the entries
	match := jsonStart.FindSubmatchIndex(start)
	if match == nil {
		return nil
	}
	e, skip := &entries{Text: text, line: 1}, match[2]
	switch {
	case databaseStart.Match(start[skip:]):
		e.database = true
	case start[skip] == '[':
		e.outside = []byte("[")
	default:
		e.outside = bytes.Clone(listStart.Find(start[skip:]))
	}
	e.list = e.outside != nil
	for range skip + len(e.outside) {
		_, _ = e.read()
	}
	return e
}

func (e *entries) read() (byte, error) {
	b, err := e.ReadByte()
	if b == '\r' { // JSON has CR only as a line's end
		if next, _ := e.Peek(1); len(next) == 1 && next[0] == '\n' {
			return ' ', nil
		}
		b = '\n'
	}
	if b == '\n' {
		e.line++
	}
	return b, err
}

// next returns io.EOF after the last entry.
func (e *entries) next() (entry, error) {
	var found entry
	var nest nesting
	for {
		if e.database && !e.list {
			if err := e.nextTable(); err != nil {
				return entry{}, err
			}
		}
		b, err := e.read()
		switch {
		case errors.Is(err, io.EOF) && e.list:
			return entry{}, fmt.Errorf("line %d: the file ends inside its list of links, "+
				"so it was cut short or lacks a quote or bracket", e.line)
		case errors.Is(err, io.EOF) && found.text != nil:
			return found, nil
		case err != nil:
			return entry{}, err
		}
		separator := !e.list && b == '\n' || e.list && nest.outside() && (b == ',' || b == ']')
		switch {
		case separator && found.text != nil:
			if b == ']' {
				_ = e.UnreadByte()
			}
			return found, nil
		case separator && b == ']' && e.database:
			e.list = false
		case separator && b == ']':
			return entry{}, e.finish()
		case separator, found.text == nil && b <= ' ':
		case len(found.text) == maxEntryBytes:
			found.fault = table.ErrRowTooLong
		case found.text == nil:
			found.line, found.text = e.line, append(make([]byte, 0, 512), b)
		default:
			found.text = append(found.text, b)
		}
		if !separator {
			nest.step(b)
		}
	}
}

var moreEntries = regexp.MustCompile(`^[\s,]*[\[{]|\}\s*\{`)

// finish reads what follows the list, where a second document would be lost.
func (e *entries) finish() error {
	rest, err := io.ReadAll(io.LimitReader(e, maxEntryBytes))
	if err != nil {
		return err
	}
	if moreEntries.Match(rest) {
		return fmt.Errorf("line %d: more JSON follows the list of links; put each document in a file of its own",
			e.line)
	}
	e.outside, e.list = append(e.outside, rest...), false
	if _, err := io.Copy(io.Discard, e); err != nil {
		return err
	}
	return io.EOF
}

// nesting follows strings and brackets.
type nesting struct {
	depth           int
	quoted, escaped bool
}

func (n *nesting) outside() bool { return n.depth <= 0 && !n.quoted }

func (n *nesting) step(b byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.quoted:
		n.quoted, n.escaped = b != '"', b == '\\'
	case b == '"':
		n.quoted = true
	case b == '{' || b == '[':
		n.depth++
	case b == '}' || b == ']':
		n.depth--
	}
}
