package links

import (
	"io"
	"slices"
	"testing"

	"pipit/control/internal/plumbing/page"
)

func TestSearchFindsInternationalHostsAmongOldLinks(t *testing.T) {
	s := newService(t)
	must(t, commitTogether(t, s, []Draft{draft("early", "https://bücher-shop.example/a%20manual")})[0].err)
	// These are the words that earlier versions indexed.
	_, err := s.DB.Exec(t.Context(), `UPDATE link_words SET words = array_to_tsvector(ARRAY(
		SELECT '1:' || unnest(string_to_array('early https xn bcher shop 9db example a manual', ' '))))`)
	must(t, err)
	must(t, commitTogether(t, s, []Draft{draft("late", "https://例え.example/bücher")})[0].err)
	rows := 0
	must(t, s.Bulk(t.Context(), operator, BulkOptions{}, BulkStream{
		Next: func() (Row, error) {
			if rows++; rows > recentLinks {
				return Row{}, io.EOF
			}
			return Row{Line: rows, Draft: draft("", "https://example.com/filler")}, nil
		},
		Emit: func([]Result) error { return nil },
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
		list, err := s.List(t.Context(), operator, Filter{Q: q}, page.Request{Limit: 10})
		must(t, err)
		if got := column(list.Items, func(v View) string { return v.Code }); !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q", q, got, want)
		}
	}
}
