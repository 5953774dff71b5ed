package reports

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/transfer/table"
)

// walk visits every item of a list.
type walk[T any] func(visit func(*T) error) error

// walkPages reads the first page at once, so that a bad question is refused before anything is sent.
func walkPages[T any](limit int, read func(page.Request) (page.Of[T], error)) (walk[T], error) {
	list, err := read(page.Request{Limit: limit})
	return func(visit func(*T) error) error {
		for {
			for i := range list.Items {
				if err := visit(&list.Items[i]); err != nil {
					return err
				}
			}
			if list.NextCursor == nil {
				return nil
			}
			list, err = read(page.Request{Cursor: *list.NextCursor, Limit: limit})
			if err != nil {
				return err
			}
		}
	}, err
}

func (each walk[T]) writeNDJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	return each(func(item *T) error { return encoder.Encode(item) })
}

func (each walk[T]) writeRows(write func([]string) error, header []string, cells func(*T) []string) error {
	if err := write(header); err != nil {
		return err
	}
	return each(func(item *T) error { return write(cells(item)) })
}

// Download checks a question, and returns a function that writes all of its single clicks as CSV or NDJSON.
func (s *Service) Download(
	ctx context.Context, actor access.Actor, asked Question, asCSV bool,
) (func(io.Writer) error, error) {
	each, err := walkPages(analytics.MaxPage, func(request page.Request) (page.Of[LinkClick], error) {
		return s.SingleClicks(ctx, actor, asked, request)
	})
	if !asCSV {
		return each.writeNDJSON, err
	}
	return func(w io.Writer) error {
		out := csv.NewWriter(w)
		err := each.writeRows(out.Write, clickColumns, (*LinkClick).cells)
		out.Flush()
		return cmp.Or(err, out.Error())
	}, err
}

var clickColumns = append([]string{"time", "domain", "code", "external_id", "bot"}, analytics.Filters...)

func (c *LinkClick) cells() []string {
	values := c.Values()
	cells := []string{c.Time.Format(time.RFC3339Nano), c.Domain, c.Code, c.ExternalID, strconv.FormatBool(c.Bot)}
	cells = append(append(cells, values[:]...), c.Suspected)
	for i := range cells {
		cells[i] = table.Defuse(cells[i])
	}
	return cells
}
