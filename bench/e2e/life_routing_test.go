package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

const android = "Mozilla/5.0 (Linux; Android 14; Pixel 8) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36"

func rulesRoute(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/default", "rules": []st.Object{
		{"country": []string{"AQ"}, "block": true},
		{"query": st.Object{"v": "beta"}, "url": "https://example.com/beta"},
		{"os": []string{"android"}, "language": []string{"pt"}, "url": "https://example.com/android-pt"},
		{"time": st.Object{"until": "2001-01-01T00:00:00Z"}, "url": "https://example.com/past"},
		{"country": []string{"DE"}, "device": []string{"mobile"}, "url": "https://example.com/de"},
	}})
	path, edge := "/"+link.Code, s.Edges[0]
	wantStatus(t, st.Visit(t, edge, path+"?v=beta", "X-Country", "AQ"), 403)
	wantRedirect(t, st.Visit(t, edge, path+"?v=beta", "X-Country", "DE"), "https://example.com/beta")
	wantRedirect(t, st.Visit(t, edge, path, "User-Agent", android, "Accept-Language", "pt-BR", "X-Country", "DE"), "https://example.com/android-pt")
	wantRedirect(t, st.Visit(t, edge, path, "User-Agent", android, "X-Country", "DE"), "https://example.com/de")
	wantRedirect(t, st.Visit(t, edge, path), "https://example.com/default")
}

func splitsStick(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/", "rules": []st.Object{{"name": "test", "split": []st.Object{
		{"url": "https://example.com/A", "weight": 3}, {"url": "https://example.com/B"},
	}}}})
	seen := map[string]int{}
	for i := range 200 {
		first := st.Visit(t, s.Edges[0], "/"+link.Code, "X-Forwarded-For", fmt.Sprint("198.51.100.", i)).Location()
		wantRedirect(t, st.Visit(t, s.Edges[1], "/"+link.Code, "X-Forwarded-For", fmt.Sprint("198.51.100.", i)), first)
		seen[first[len(first)-1:]] += 2
	}
	awaitClicks(t, s.API, "/v1/links/"+link.Code, 400, 0)
	got := st.Call[stats](t, s.API, "GET", "/v1/links/"+link.Code+"/stats", nil).of("rule")
	if want := fmt.Sprintf("test: A=%d test: B=%d", seen["A"], seen["B"]); got != want || seen["B"] == 0 {
		t.Errorf("the stats say %s, want %s", got, want)
	}
}

func linkRateLimit(t *testing.T, s *stack.Stack) {
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/secret", "rate_limit": st.Object{"requests": 6, "seconds": 3600}})
	for i := range 6 {
		wantRedirect(t, st.Visit(t, s.Edges[i%2], "/"+link.Code), link.URL)
	}
	for _, edge := range s.Edges {
		got := st.Visit(t, edge, "/"+link.Code)
		if wantHidden(t, got, 429); got.Header.Get("Retry-After") == "" || !strings.Contains(got.Body, `http-equiv="refresh"`) {
			t.Errorf("the page does not retry by itself: %v %s", got.Header, got)
		}
	}
}

func forwarding(t *testing.T, s *stack.Stack) {
	for _, c := range []struct{ url, visit, want string }{
		{"https://example.com/app?id=7#!/map", "?ref=x", "https://example.com/app?id=7&ref=x#!/map"},
		{"https://example.com/p?src=a&k=1", "?src=b&My%20Key=1&t=1&t=2", "https://example.com/p?src=a&k=1&My%20Key=1&t=1&t=2"},
		{"https://example.com/docs/?v=2", "/a%2Fb//c?qr=1", "https://example.com/docs/a%2Fb//c?v=2"},
	} {
		link := st.Create(t, s.API, st.Object{"url": c.url, "forward_query": true, "forward_path": true})
		wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code+c.visit), c.want)
		wantStatus(t, st.Visit(t, s.Edges[0], "/"+link.Code+"/%2e%2e/private"), 404)
		wantStatus(t, st.Do(t, s.API, "DELETE", "/v1/links/"+link.Code, nil), 204)
		st.Settle(t, s)
		wantStatus(t, st.Visit(t, s.Edges[0], "/"+link.Code+c.visit), 410)
	}
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/?a=1#top", "utm": st.Object{"source": "sms", "campaign": "spring & more"}})
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code+"?b=2"), "https://example.com/?a=1&utm_source=sms&utm_campaign=spring+%26+more#top")
}

func statuses(t *testing.T, s *stack.Stack) {
	for status, caching := range map[int]string{301: "private, max-age=3600", 307: "no-store", 308: "private, max-age=3600"} {
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/status", "redirect_status": status})
		if got := st.Visit(t, s.Edges[0], "/"+link.Code); got.Status != status || got.Location() != link.URL || got.Header.Get("Cache-Control") != caching {
			t.Errorf("got %s with %v, want %d with %s", got, got.Header, status, caching)
		}
	}
}
