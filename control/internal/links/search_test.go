package links

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pipit/control/internal/plumbing/page"
)

func TestSearchReachesPastTheNewestLinks(t *testing.T) {
	s := newService(t)
	// One at a time, as single creates leave them.
	for i := range 150 {
		old := draft(fmt.Sprint("old-", i), fmt.Sprint("https://museum.example/caf%C3%A9?room=", i))
		old.Title, old.Tags = []string{"Über Größen", "春季促销", "Zebra crossing"}[i%3], []string{fmt.Sprint("hall ", i%2)}
		must(t, commitTogether(t, s, []Draft{old})[0].err)
	}
	generated := commitTogether(t, s, []Draft{{Settings: Settings{URL: "https://example.com/", ExternalID: "user-42"}}})[0].result.Code
	rows := 0
	must(t, s.Bulk(t.Context(), operator, BulkOptions{}, BulkStream{
		Next: func() (Row, error) {
			if rows++; rows > recentLinks+50 {
				return Row{}, io.EOF
			}
			return Row{Line: rows, Draft: draft("", "https://example.com/filler")}, nil
		},
		Emit: func([]Result) error { return nil },
	}))
	go s.Run(t.Context())
	_, err := s.Edit(t.Context(), operator, Ref{Code: "old-2"}, setting(`{"title": "Narwhal"}`))
	must(t, err)
	must(t, s.Delete(t.Context(), operator, Ref{Code: "old-5"}, true))

	olds := func(keep func(int) bool) (codes []string) {
		for i := 149; i >= 0; i-- {
			if keep(i) && i != 5 {
				codes = append(codes, fmt.Sprint("old-", i))
			}
		}
		return codes
	}
	check := func() {
		for filter, want := range map[Filter][]string{
			{Q: "ÜBER größ"}:           olds(func(i int) bool { return i%3 == 0 }),
			{Q: "促销"}:                  olds(func(i int) bool { return i%3 == 1 }),
			{Q: "zeb", Tag: "hall 1"}:  olds(func(i int) bool { return i%6 == 5 }),
			{Q: "zebra"}:               olds(func(i int) bool { return i%3 == 2 && i != 2 }),
			{Q: "museum.example/café"}: olds(func(int) bool { return true }),
			{Q: "https://museum.example/caf%C3%A9?room=149"}: {"old-149"},
			{Q: "narwhal"}:                        {"old-2"},
			{Q: generated[:5]}:                    {generated},
			{Q: "https://s.example/" + generated}: {generated},
			{Q: "user-42"}:                        {generated},
			{Q: `zebra' & \ :* 100%`}:             nil,
			{CreatedBy: "key:7"}:                  nil,
		} {
			var got []string
			for request := (page.Request{Limit: 60}); ; {
				list, err := s.List(t.Context(), operator, filter, request)
				must(t, err)
				if got = append(got, column(list.Items, func(v View) string { return v.Code })...); list.NextCursor == nil {
					break
				}
				request.Cursor = *list.NextCursor
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v found %d links, %.60s; want %d", filter, len(got), strings.Join(got, " "), len(want))
			}
		}
	}
	check()
	must(t, s.MergeWords(t.Context()))
	var small int
	if must(t, s.DB.QueryRow(t.Context(), `SELECT count(*) FROM link_words WHERE size < 64`).Scan(&small)); small > 1 {
		t.Errorf("%d small blocks are left after a merge", small)
	}
	check()
}
