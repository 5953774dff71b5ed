package table

import (
	"bufio"
	"bytes"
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
	lineEndPattern = regexp.MustCompile(`\r\n|\r|\n`)
)

func openCSV(file File, options Options, score Scorer) (rows, dialect, error) {
	if options.Sheet != "" {
		return nil, dialect{}, option.Sheet.Invalid("the file is not an xlsx workbook")
	}
	given := options.Delimiter
	if strings.EqualFold(given, "tab") || given == `\t` {
		given = "\t"
	}
	if len(given) > 1 || strings.ContainsAny(given, "\"\r\n") {
		return nil, dialect{}, option.Delimiter.Invalid(
			"%q is not one character such as ';', nor the word tab", given)
	}
	text, err := OpenText(file, options.Encoding)
	if err != nil {
		return nil, dialect{}, err
	}
	start, _ := text.Peek(textBuffer) // a read error comes back with the rows
	d := dialect{charset: text.charset, lineEnd: "\n"}
	if end := lineEndPattern.Find(start); end != nil {
		d.lineEnd = string(end)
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
		d.delimiter = sniffDelimiter(start, score)
	}
	_, _ = text.Discard(len(d.sepLine))
	source.delimiter = d.delimiter
	return source, d, nil
}

// sniffDelimiter prefers the delimiter that shows the best header, then the one
// that splits the header at all, then the one that most rows agree with.
func sniffDelimiter(start []byte, score Scorer) byte {
	var best byte
	var bestRank []int
	for _, delimiter := range []byte(",;\t") {
		top, _ := readTop(&csvRows{in: bufio.NewReader(bytes.NewReader(start)), delimiter: delimiter})
		rank := []int{0, 0, 0}
		if len(top) > 0 {
			rank = rankSplit(top, score)
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = delimiter, rank
		}
	}
	return best
}

func rankSplit(top []Row, score Scorer) []int {
	at, points := findHeader(top, score)
	width, agreeing := len(top[max(at, 0)].Cells), 0
	for _, row := range top[at+1:] {
		if len(row.Cells) == width {
			agreeing++
		}
	}
	split := min(width, 2)
	// A bare list of URLs has commas and semicolons that separate nothing.
	if at < 0 && (agreeing < len(top) || len(top) == 1) {
		split = 1
	}
	if at < 0 && len(top) == 1 && width > 1 && isURL(top[0].Cells[0]) {
		split = 0
	}
	return []int{points, split, agreeing}
}
