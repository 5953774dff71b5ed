package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"pipit/control/internal/transfer/option"
)

// dialect is how a CSV file was saved, so that a copy can be saved alike.
type dialect struct {
	charset   charset
	delimiter byte
	lineEnd   string
	sepLine   string // Excel's "sep=;" line with its end, if the file has one
}

var (
	sepLinePattern = regexp.MustCompile(`^(?i)"?sep=([[:punct:]\t])"?[,;\t ]*(\r\n|\r|\n)`)
	lineEndPattern = regexp.MustCompile(`^(\r\n|\r|\n)`)
	sqlPattern     = regexp.MustCompile(`^(?is)(?:[\s;]|(?:--|#|\\)[^\r\n]*[\r\n]|/\*.*?\*/)*` +
		`(?:INSERT INTO |(?:CREATE|DROP) (?:TABLE|DATABASE) |(?:SET|PRAGMA) \w+ ?=|SET NAMES |BEGIN TRANSACTION;)`)
	coordinates = regexp.MustCompile(`\d\.\d+,-?\d+\.\d`)
)

var errSQLDump = errors.New("the file is an SQL dump; export the table of links (yourls_url for YOURLS) as CSV " +
	`instead: in phpMyAdmin, open the table, then Export, the format CSV and "Put columns names in the first row"`)

func (t *Table) openCSV(options Options, score Scorer) error {
	if options.Sheet != "" {
		return option.Sheet.Invalid("the file is not an xlsx workbook")
	}
	given := options.Delimiter
	if strings.EqualFold(given, "tab") || given == `\t` {
		given = "\t"
	}
	if len(given) > 1 || strings.ContainsAny(given, "\"\r\n") {
		return option.Delimiter.Invalid("%q is not one character such as ';', nor the word tab", given)
	}
	text, err := OpenText(t.file, options.Encoding)
	if err != nil {
		return err
	}
	start, _ := text.Peek(textBuffer) // a read error comes back with the rows
	if sqlPattern.Match(start) {
		return errSQLDump
	}
	d := dialect{charset: text.charset, lineEnd: "\n"}
	if end := bytes.IndexAny(start, "\r\n"); end >= 0 {
		d.lineEnd = string(lineEndPattern.Find(start[end:]))
	}
	source := &csvRows{in: text.Reader}
	sep := sepLinePattern.FindSubmatch(start)
	if sep != nil {
		d.sepLine, source.line = string(sep[0]), 1
	}
	switch {
	case given != "":
		d.delimiter = given[0]
	case sep != nil:
		d.delimiter = sep[1][0]
	default:
		d.delimiter, err = sniffDelimiter(start, score)
		if err != nil {
			return err
		}
	}
	_, _ = text.Discard(len(d.sepLine))
	source.delimiter = d.delimiter
	t.rows, t.dialect = source, d
	return nil
}

// How well a delimiter splits a file.
const (
	splitsURLs = iota // it may be part of them
	splitsNothing
	splitsRows
)

// sniffDelimiter prefers the delimiter that shows the best header, then the one
// that splits the rows at all, then the one that most rows agree with.
func sniffDelimiter(start []byte, score Scorer) (byte, error) {
	var best byte
	var bestRank []int
	var doubt error
	for _, delimiter := range []byte(",;\t") {
		top, _ := readTop(&csvRows{in: bufio.NewReader(bytes.NewReader(start)), delimiter: delimiter})
		rank := []int{0, 0, 0}
		if len(top) > 0 {
			var unclear *Row
			rank, unclear = rankSplit(top, score, delimiter)
			if unclear != nil {
				doubt = option.Errorf("line %d: no header says whether %q ends the URL or is part of it; "+
					"add a header, or set %s to that character for columns, or to tab for whole URLs",
					unclear.Line, delimiter, option.Delimiter)
			}
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = delimiter, rank
		}
	}
	if bestRank[0] > 0 || bestRank[1] == splitsRows {
		return best, nil
	}
	return best, doubt
}

func rankSplit(top []Row, score Scorer, delimiter byte) (rank []int, unclear *Row) {
	at, points := findHeader(top, score)
	width, agreeing := len(top[max(at, 0)].Cells), 0
	for _, row := range top[at+1:] {
		if len(row.Cells) == width {
			agreeing++
		}
	}
	split := min(width, splitsRows)
	if at < 0 {
		split, unclear = splitWithoutHeader(top, delimiter)
	} else if points == 0 && width == 1 { // what passes for the header may be a title
		_, unclear = splitWithoutHeader(top[at+1:], delimiter)
	}
	return []int{points, split, agreeing}, unclear
}

// splitWithoutHeader tells rows of unequal length from a bare list of URLs, whose commas and semicolons separate
// nothing. It also returns the first row in which the delimiter may end a URL.
func splitWithoutHeader(top []Row, delimiter byte) (split int, unclear *Row) {
	split = splitsNothing
	rows, cut := 0, 0
	for i, row := range top {
		if row.Blank() {
			continue
		}
		rows++
		switch {
		case len(row.Cells) == 1:
		case !isURL(row.Cells[0]):
			return splitsRows, nil
		case delimiter == '\t':
			return splitsRows, &top[i]
		case delimiter == ',' && coordinates.MatchString(row.Cells[0]+","+row.Cells[1]):
			split = splitsURLs
		default:
			split, unclear = splitsURLs, cmp.Or(unclear, &top[i])
			cut++
		}
	}
	if cut == rows && rows > 1 {
		split = splitsRows
	}
	return split, unclear
}
