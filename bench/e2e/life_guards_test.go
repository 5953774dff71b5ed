package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func oneTimeLink(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/secret", "max_clicks": 1})
	path, edge := "/"+link.Code, s.Edges[0]
	for range 3 {
		wantHidden(t, st.Do(t, stack.Client{URL: edge.URL}, "HEAD", path, nil), 200)
	}
	wantHidden(t, st.Visit(t, edge, path, "User-Agent", "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"), 200)
	wantHidden(t, st.Visit(t, edge, path, "Sec-Purpose", "prefetch"), 200)
	wantHidden(t, st.Visit(t, edge, path+"+"), 200)
	wantRedirect(t, st.Visit(t, edge, path), link.URL)
	wantHidden(t, st.Visit(t, edge, path), 410)
	wantHidden(t, st.Visit(t, s.Edges[1], path), 410)

	st.Call[stack.Link](t, s.API, "PATCH", "/v1/links"+path, st.Object{"max_clicks": 2})
	st.Settle(t, s)
	wantRedirect(t, st.Visit(t, edge, path), link.URL)
	wantHidden(t, st.Visit(t, edge, path), 410)
}

func limitOverEdges(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/five", "max_clicks": 5})
	if got := inParallel(t, 100, func(i int) (stack.Answer, error) { return s.Edges[i%2].Visit(t.Context(), "/"+link.Code) }); got[302] != 5 || got[410] != 95 {
		t.Errorf("got %v, want five 302s and 95 × 410", got)
	}
}

func limitThroughFaults(t *testing.T, s *stack.Stack) {
	const limit = 150
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/faults", "max_clicks": limit})
	var passed atomic.Int64
	burst := func(meanwhile func()) map[int]int {
		return inParallel(t, 41, func(i int) (stack.Answer, error) {
			if i == 20 {
				meanwhile()
				return stack.Answer{}, nil
			}
			got, err := s.Edges[i%2].Visit(t.Context(), "/"+link.Code)
			if got.Status == http.StatusFound {
				passed.Add(1)
			}
			return got, err
		})
	}
	burst(func() { redis(t, s, "FLUSHALL") })
	burst(s.Controls[0].Kill)
	if got := burst(func() {}); got[503] != 40 {
		t.Errorf("with control down: got %v, want 503s alone", got)
	}
	st.Must(t, s.Controls[0].Start(t.Context()))
	st.Eventually(t, "the link is used up", func() bool { return burst(func() { redis(t, s, "FLUSHALL") })[410] == 40 })
	// A click whose answer died with control is spent, and lets nobody pass.
	if got := st.Call[stack.Link](t, s.API, "GET", "/v1/links/"+link.Code, nil); passed.Load() > limit || passed.Load() < limit-40 || got.Spent != limit {
		t.Errorf("%d passed and %d are spent, of %d", passed.Load(), got.Spent, limit)
	}
}

func confirmPage(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/secret", "max_clicks": 1, "confirm_page": true})
	wantHidden(t, st.Visit(t, s.Edges[0], "/"+link.Code), 200)
	wantHidden(t, st.Visit(t, s.Edges[0], "/"+link.Code), 200)
	if got := post(t, s.Edges[0], "/"+link.Code, ""); got.Status != 303 || got.Location() != link.URL {
		t.Errorf("got %s, want 303 to the destination", got)
	}
	wantHidden(t, post(t, s.Edges[0], "/"+link.Code, ""), 410)
}

func passwords(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/secret", "password": "café & crème", "redirect_status": 307})
	path, right := "/"+link.Code, "password=cafe%CC%81+%26+cr%C3%A8me"
	wantHidden(t, st.Visit(t, s.Edges[0], path), 200)
	wantHidden(t, st.Visit(t, s.Edges[0], path+"?"+right), 200)
	wantHidden(t, st.Visit(t, s.Edges[0], path+"+"), 200)
	for i := range 10 {
		wantHidden(t, post(t, s.Edges[i%2], path, "password=guess", "X-Forwarded-For", "192.0.2.1"), 403)
	}
	wantHidden(t, post(t, s.Edges[0], path, right, "X-Forwarded-For", "192.0.2.1"), 429)
	if got := post(t, s.Edges[0], path, right, "X-Forwarded-For", "192.0.2.2"); got.Status != 303 || got.Location() != link.URL {
		t.Errorf("got %s, want 303 to the destination", got)
	}
}
