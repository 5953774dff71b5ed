package transfer

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"pipit/shared/wire"
)

func TestVerifyReportsEachLinkThatDiffers(t *testing.T) {
	answers := map[string]answer{
		"go.example/caf%C3%A9": {status: 302, location: "https://xn--bcher-kva.example/"},
		"go.example/moved":     {status: 302, location: "https://example.com/elsewhere"},
		"go.example/status":    {status: 302, location: "https://example.com/"},
		"home.example/secret":  {status: 200, digest: digest("https://example.com/")},
		"home.example/open":    {status: 302, location: "https://example.com/"},
		"home.example/gone":    {status: 410},
		"home.example/over":    {status: 302, location: "https://example.com/after"},
	}
	edge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.VerifyHeader) != "token" {
			t.Errorf("%s would count as a click", r.URL)
		}
		a, found := answers[r.Host+r.RequestURI]
		if !found {
			a.status = http.StatusNotFound
		}
		w.Header().Set("Location", a.location)
		w.Header().Set(wire.DigestHeader, a.digest)
		w.WriteHeader(a.status)
	}))
	defer edge.Close()
	var lines []int
	job := Verify{
		Edge: edge.URL, DefaultHost: "home.example",
		Token:  func(context.Context) (string, error) { return "token", nil },
		Report: func(d Difference) error { lines = append(lines, d.Line); return nil },
	}
	job.File = fileOf(`{"pipit_export":1}
{"type":"link","domain":"go.example","code":"café","url":"bücher.example"}
{"type":"link","domain":"go.example","code":"moved","url":"https://example.com/"}
{"type":"link","domain":"go.example","code":"missing","url":"https://example.com/"}
{"type":"link","domain":"go.example","code":"status","url":"https://example.com/","redirect_status":301}
{"type":"link","code":"secret","url":"https://example.com/","password_hash":"h"}
{"type":"link","code":"open","url":"https://example.com/","password_hash":"h"}
{"type":"link","code":"gone","deleted":true}
{"type":"link","code":"over","url":"https://example.com/","max_clicks":1,"spent":1,"fallback_url":"https://example.com/after"}
{"type":"link","code":"soon","url":"https://example.com/","starts_at":"2999-01-01T00:00:00Z"}
{"type":"link","code":7}
{"type":"end","links":10}`)
	summary, err := job.Do(t.Context())
	if err != nil || summary.Same != 5 || !slices.Equal(lines, []int{3, 4, 5, 7, 11}) {
		t.Errorf("got %+v, the lines %v and %v", summary, lines, err)
	}
	job.File = fileOf("url\nhttps://example.com/\n")
	_, err = job.Do(t.Context())
	wantError(t, err, "nothing to verify")
}
