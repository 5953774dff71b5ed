package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// topRows is how far down a header is looked for.
const topRows = 50

// Scorer rates a row, given as Keys, as the header. Zero means that it is not.
type Scorer func(keys []string) int

// Key is a column's name without case, spaces and punctuation.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// Keys returns the Key of each name.
func Keys(names []string) []string {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = Key(name)
	}
	return keys
}

// Column finds a column by its name, or else by its number from 1.
func (t *Table) Column(name string) (int, error) {
	var exact, loose []int
	wanted := Key(name)
	for i := range t.Header.Cells {
		if cell := t.Header.Cell(i); cell == name {
			exact = append(exact, i)
		} else if key := Key(cell); key != "" && key == wanted {
			loose = append(loose, i)
		}
	}
	found := exact
	if len(found) == 0 {
		found = loose
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return 0, fmt.Errorf("columns %d and %d are both named %q; give the number instead",
			found[0]+1, found[1]+1, name)
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && (t.Header.Line == 0 || n <= len(t.Header.Cells)) {
		return n - 1, nil
	}
	return 0, fmt.Errorf("no column is named %q; %s", name, t.Describe())
}

// Describe says which header was found, for an error's second half.
func (t *Table) Describe() string {
	if t.Header.Line == 0 {
		return "the file has no header, so its columns go by number"
	}
	return fmt.Sprintf("the header on line %d has %.300q", t.Header.Line, strings.Join(t.Header.Cells, ", "))
}

func readTop(source rows) ([]Row, error) {
	var top []Row
	for len(top) < topRows {
		row, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return top, err
		}
		top = append(top, row)
	}
	return top, nil
}

// findHeader returns the header's index, or -1 if the data starts at once.
func findHeader(top []Row, score Scorer) (at, points int) {
	widest := 0
	for i, row := range top {
		if row.Width() > top[widest].Width() {
			widest = i
		}
		if slices.ContainsFunc(row.Cells, isURL) {
			continue
		}
		// Of equals, the wider: a title may repeat a column's name.
		if n := score(Keys(row.Cells)); n > points || n > 0 && n == points && row.Width() > top[at].Width() {
			at, points = i, n
		}
	}
	if points > 0 {
		return at, points
	}
	first := slices.IndexFunc(top, func(r Row) bool { return slices.ContainsFunc(r.Cells, isURL) })
	if first < 0 {
		return widest, 0
	}
	// The first row that is as full as the data; failing that, the top of the nearest block.
	at = -1
	for i, row := range top[:first] {
		if filled(row) >= max(2, filled(top[first])) {
			return i, 0
		} else if !row.Blank() && (i == 0 || top[i-1].Blank() || filled(row) > filled(top[i-1])) {
			at = i
		}
	}
	return at, 0
}

// tableTop tells a header under its titles from a row of data that is wider than its neighbours. It returns the first
// row above the widest that is as wide as most rows are, and is no title, or else the widest.
func tableTop(top []Row, widest int) int {
	var widths []int
	for _, row := range top {
		if !row.Blank() {
			widths = append(widths, row.Width())
		}
	}
	slices.Sort(widths)
	usual := widths[len(widths)/2]
	for i, row := range top[:widest] {
		// A lone cell is a title, unless it starts a list of lone cells.
		startsList := row.Width() == 1 && top[i+1].Width() == 1
		if row.Width() >= usual && (filled(row) > 1 || startsList) {
			return i
		}
	}
	return widest
}

func filled(row Row) (n int) {
	for i := range row.Cells {
		if row.Cell(i) != "" {
			n++
		}
	}
	return n
}

var urlPattern = regexp.MustCompile(`^(?i:https?://|www\.\S+$|([a-z0-9-]+\.)+[a-z]{2,}/\S*$)`)

func isURL(cell string) bool { return urlPattern.MatchString(trim(cell)) }

func urlColumns(data []Row) []int {
	var columns []int
	for _, row := range data {
		for i, cell := range row.Cells {
			if isURL(cell) {
				columns = append(columns, i)
			}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
