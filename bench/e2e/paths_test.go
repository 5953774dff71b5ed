package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAShorterCodeNeverAnswersForALongerOne(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	edge := s.Edges[0]
	sale := st.Create(t, s.API, st.Object{"code": "sale", "url": "https://example.com/sale", "forward_path": true})
	for _, code := range []string{"sale/x", "sale/off", "v1", "v1.", "❤", "❤\ufe0f"} {
		st.Create(t, s.API, st.Object{"code": code, "url": "https://example.org/" + url.PathEscape(code)})
	}
	st.Create(t, s.API, st.Object{"code": "sale/deep", "url": "https://example.org/deep", "forward_path": true})
	st.Call[stack.Link](t, s.API, "PATCH", "/v1/links/sale%2Foff", st.Object{"disabled": true})
	st.Settle(t, s)

	t.Run("not in a verification that may not see the longer", func(t *testing.T) {
		other := st.Call[struct{ ID int }](t, s.API, "POST", "/v1/workspaces", st.Object{"name": "other"})
		st.Call[st.Object](t, s.API, "PATCH", "/v1/domains/localhost", st.Object{"shared": true})
		st.Call[stack.Link](t, s.API, "POST", fmt.Sprint("/v1/links?workspace_id=", other.ID),
			st.Object{"code": "sale/theirs", "url": "https://example.org/theirs"})
		token := st.Call[struct{ Token string }](t, s.API, "POST", "/v1/verifications", nil).Token
		wantStatus(t, st.Visit(t, edge, "/sale/theirs", "Pipit-Verify", token), 404)
	})

	st.Call[st.Object](t, s.API, "PATCH", "/v1/domains/localhost",
		st.Object{"root_url": "https://example.com/root", "not_found_url": "https://example.com/lost"})
	st.Settle(t, s)
	edge.Stop() // so that it forgets the links that it fetched after their edits
	st.Must(t, edge.Start(t.Context()))
	st.Eventually(t, "the edge has a filter", func() bool {
		return st.Metric(t, &edge.Part, "pipit_edge_filter_fill") >= 0
	})
	for _, path := range []string{"/sale", "/v1", "/%E2%9D%A4"} {
		awaitInMemory(t, edge, path)
	}
	s.Controls[0].Kill()
	unsure := []string{
		"/sale/x", "/sale/x.", "/sale/x+", "/sale/x&a=1", "/sale/off", "/sale/deep/er", "/v1.", "/v1.)", "/v1.+",
		"/%E2%9D%A4%EF%B8%8F", "/unknown",
	}
	t.Run("not while all else is down", func(t *testing.T) {
		s.Redis.Kill()
		for _, path := range unsure {
			wantStatus(t, st.Visit(t, edge, path), 503)
		}
		wantRedirect(t, st.Visit(t, edge, "/sale/y/z"), sale.URL+"/y/z")
		wantRedirect(t, st.Visit(t, edge, "/sale."), sale.URL)
		wantRedirect(t, st.Visit(t, edge, "/"), "https://example.com/root")
	})
}

func TestAnEdgeWithNoFilterRulesNoCodeOut(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	edge := s.Edges[0]
	sale := st.Create(t, s.API, st.Object{"code": "sale", "url": "https://example.com/sale", "forward_path": true})
	st.Create(t, s.API, st.Object{"code": "sale/x", "url": "https://example.org/x"})
	st.Settle(t, s)
	edge.Stop()
	s.Controls[0].Stop()
	for key := range strings.FieldsSeq(strings.Trim(redis(t, s, "KEYS", "*sale/x"), "[]")) {
		redis(t, s, "DEL", key)
	}
	st.Must(t, edge.Start(t.Context()))
	st.Eventually(t, "Redis serves", func() bool { return st.Visit(t, edge, "/sale").Location() == sale.URL })
	wantStatus(t, st.Visit(t, edge, "/sale/x"), 503)
}

func TestLinksAsMessagesMangleThem(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	edge := s.Edges[0]
	const to = "https://example.com/"
	for code, name := range map[string]string{
		"sale": "sale", "❤\ufe0f": "heart", "☀": "sun", "1\ufe0f\u20e3": "one", "✈": "bare", "✈\ufe0f": "selected",
	} {
		st.Create(t, s.API, st.Object{"code": code, "url": to + name, "forward_path": true, "forward_query": true})
	}
	for path, want := range map[string]string{
		"/sale%E2%80%8B": "sale", "/sale%E2%80%8E": "sale", "/sale%D8%8C%E2%80%8F": "sale", "/sale%E0%A5%A4": "sale",
		"/sale&utm_source=x": "sale?utm_source=x", "/sale.&a=1&b=2?c=3": "sale?a=1&b=2&c=3", "/sale%3Fa=1": "sale?a=1",
		"/sale%3Fa%3D%0D%0Ab": "sale?a=%0D%0Ab", "/sale/x&a=1": "sale/x&a=1",
		"/❤": "heart", "/❤/x": "heart/x", "/☀\ufe0f": "sun", "/1\u20e3": "one", "/✈": "bare", "/✈\ufe0f": "selected",
	} {
		wantRedirect(t, st.Visit(t, edge, path), to+want)
	}
	for _, path := range []string{"/sale+%E2%80%8E", "/sale+.", "/sale+&a=1", "/❤+"} {
		wantStatus(t, st.Visit(t, edge, path), 200)
	}
	wantStatus(t, st.Do(t, s.API, "PATCH", "/v1/links/sale", st.Object{"url": edge.URL + "/sale&a=1"}), 422)
}

func TestABannedCarrier(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{EdgeArgs: []string{"--trusted-proxies", "127.0.0.1"}})
	edge := s.Edges[0]
	bulk(t, s.API, 1010, func(i int) string {
		return fmt.Sprintf(`{"code":"r%d","url":"https://example.com/%[1]d"}`, i)
	})
	guess := func(from string, i int) int {
		return st.Visit(t, edge, fmt.Sprint("/guess", i), "X-Forwarded-For", from).Status
	}
	ban := func(from string, bans float64) {
		for i := range 60 {
			guess(from, i)
		}
		if got := st.Metric(t, &edge.Part, "pipit_guard_banned_addresses"); got != bans {
			t.Fatalf("%v bans, want %v", got, bans)
		}
	}

	t.Run("its crowd gets through", func(t *testing.T) {
		ban("192.0.2.1", 1)
		got := inParallel(t, 1000, func(i int) (stack.Answer, error) {
			return edge.Visit(t.Context(), fmt.Sprint("/r", i), "X-Forwarded-For", "192.0.2.1")
		})
		if got[302] != 1000 {
			t.Errorf("1,000 recipients got %v", got)
		}
	})

	t.Run("a scanner that replays the links it knows does not", func(t *testing.T) {
		ban("192.0.2.2", 2)
		answered := 0
		for i := range 300 {
			st.Visit(t, edge, fmt.Sprint("/r", 1000+i%5, "."), "X-Forwarded-For", "192.0.2.2")
			if guess("192.0.2.2", i) == 404 {
				answered++
			}
		}
		if answered > 25 { // five earned, and the allowance of two minutes
			t.Errorf("%d of 300 guesses were answered", answered)
		}
	})
}
