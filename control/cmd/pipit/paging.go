package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/plumbing/page"
)

// largestPage is the API's limit.
const largestPage = 1000

type paging struct {
	Limit  int    `default:"50" help:"The most rows to list." group:"Paging"`
	All    bool   `help:"List every row." group:"Paging"`
	Cursor string `help:"Go on where an earlier list ended." group:"Paging"`
}

// everything is the paging of a list that comes whole.
var everything = paging{Limit: largestPage, All: true}

// list prints a list as its pages arrive, so that one of any length fits in memory.
func list[Item any](ctx context.Context, s *session, r request, p paging, header string,
	row func(Item) []string) error {
	if p.Limit < 1 {
		return errors.New("--limit: must be 1 or more")
	}
	out := listing[Item]{json: s.json, header: header, row: row}
	for cursor := &p.Cursor; ; {
		size := largestPage
		if !p.All {
			size = min(size, p.Limit-out.count)
		}
		got, err := call[page.Of[Item]](ctx, s, r.with("cursor", *cursor, "limit", strconv.Itoa(size)), noBody)
		if err == nil {
			err = out.add(got.Items)
		}
		if err != nil {
			return err
		}
		cursor = got.NextCursor
		if cursor == nil || !p.All && out.count >= p.Limit {
			return out.end(cursor)
		}
	}
}

// listing writes a table, or one JSON object in the form of the API's lists.
type listing[Item any] struct {
	json   bool
	header string
	row    func(Item) []string
	count  int
}

const jsonOpening = `{"items":[`

func (l *listing[Item]) add(items []Item) error {
	if len(items) == 0 {
		return nil
	}
	rows, lead := [][]string{}, ","
	if l.count == 0 {
		rows, lead = append(rows, strings.Split(l.header, ",")), jsonOpening
	}
	l.count += len(items)
	if l.json {
		text, err := display.JSON(items)
		if err == nil {
			_, err = fmt.Print(lead, text[1:len(text)-1])
		}
		return err
	}
	for _, item := range items {
		rows = append(rows, l.row(item))
	}
	return display.Table(os.Stdout, rows)
}

func (l *listing[Item]) end(next *string) (err error) {
	switch {
	case l.json:
		tail, _ := display.JSON(next) // a string or null
		tail = `],"next_cursor":` + tail + "}"
		if l.count == 0 {
			tail = jsonOpening + tail
		}
		_, err = fmt.Println(tail)
	case next != nil:
		_, err = fmt.Fprintln(os.Stderr, "There is more: add --all, or --cursor", display.Text(*next))
	case l.count == 0:
		_, err = fmt.Fprintln(os.Stderr, "There is nothing to list.")
	}
	return err
}
