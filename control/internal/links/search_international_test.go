package links_test

import (
	"io"
	"slices"
	"testing"

	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres/pgtest"
)

func TestSearchFindsInternationalHostsAmongOldLinks(t *testing.T) {
	s := start(t, pgtest.New(t))
	s.create(t, draft("early", "https://bücher-shop.example/a%20manual"))
	// These are the words that earlier versions indexed.
	_, err := s.DB.Exec(t.Context(), `UPDATE link_words SET words = array_to_tsvector(ARRAY(
		SELECT '1:' || unnest(string_to_array('early https xn bcher shop 9db example a manual', ' '))))`)
	must(t, err)
	s.create(t, draft("late", "https://例え.example/bücher"))
	rows := 0
	must(t, s.Bulk(t.Context(), operator, links.BulkOptions{}, links.BulkStream{
		Next: func() (links.Row, error) {
			if rows++; rows > search.RecentLinks {
				return links.Row{}, io.EOF
			}
			return links.Row{Line: rows, Draft: draft("", "https://example.com/filler")}, nil
		},
		Emit: func([]links.Result) error { return nil },
	}))
	for q, want := range map[string][]string{
		"büch":               {"late", "early"},
		"bücher-shop manual": {"early"},
		"https://bücher-shop.example/a%20manual": {"early"},
		"xn--bcher-shop":                {"early"},
		"例え":                            {"late"},
		"https://例え.example:443/bücher": {"late"},
		"xn--r8jz45g.example":           {"late"},
		"müller":                        {},
	} {
		list, err := s.search.List(t.Context(), operator, search.Filter{Q: q}, page.Request{Limit: 10})
		must(t, err)
		if got := codesOf(list.Items); !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q", q, got, want)
		}
	}
}
