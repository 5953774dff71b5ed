package driver

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryAnswerIsChecked(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "https://example.com"+r.URL.Path, http.StatusFound)
	}))
	defer server.Close()
	right := Plan{
		Address: server.Listener.Addr().String(), Heads: []string{"GET /a", "GET /b"}, Tails: []string{" HTTP/1.1\r\nHost: x\r\n\r\n"},
		Statuses: []int{302}, Locations: []string{"https://example.com/a", "https://example.com/b"},
		Connections: 2, Length: time.Minute, Once: true,
	}
	for name, c := range map[string]struct {
		change func(*Plan)
		sent   int
		fails  string
	}{
		"each once":    {func(*Plan) {}, 2, ""},
		"at a rate":    {func(p *Plan) { p.Once, p.Rate, p.Length = false, 1000, 50*time.Millisecond }, 50, ""},
		"reconnecting": {func(p *Plan) { p.Reconnect = true }, 2, ""},
		"other status": {func(p *Plan) { p.Statuses, p.Connections = []int{302, 301}, 1 }, 0, "302 Found"},
		"other link": {func(p *Plan) {
			p.Locations, p.Connections = []string{"https://example.com/a", "https://example.com/a"}, 1
		}, 0, "GET /b"},
		"not loopback": {func(p *Plan) { p.Address = "localhost" }, 0, "loopback"},
	} {
		plan := right
		c.change(&plan)
		requests.Store(0)
		result, err := Run(plan)
		if c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)) || c.fails == "" && (err != nil || len(result.Latencies) != c.sent || int(requests.Load()) != c.sent) {
			t.Errorf("%s: %d answers to %d requests, %v", name, len(result.Latencies), requests.Load(), err)
		}
	}
}

func TestALeadInIsSentButNotTimed(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	result, err := Run(Plan{
		Address: server.Listener.Addr().String(), Heads: []string{"GET /"}, Tails: []string{" HTTP/1.1\r\nHost: x\r\n\r\n"},
		Statuses: []int{200}, Connections: 2, Rate: 1000, LeadIn: 20 * time.Millisecond, Length: 30 * time.Millisecond,
	})
	if err != nil || requests.Load() != 50 || len(result.Latencies) != 30 {
		t.Errorf("%d of %d requests were timed, %v", len(result.Latencies), requests.Load(), err)
	}
}
