package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

type bulkResult struct {
	Code, Error string
	Line        int
}

func sendRows(t *testing.T, api stack.Client, query string, rows []string, headers ...string) (results []bulkResult) {
	t.Helper()
	answer := st.Do(t, api, "POST", "/v1/links/bulk"+query, strings.Join(rows, "\r\n"), headers...)
	wantStatus(t, answer, 200)
	for line := range strings.Lines(answer.Body) {
		var result bulkResult
		st.Must(t, json.Unmarshal([]byte(line), &result))
		results = append(results, result)
	}
	return results
}

func badBulkRowFailsAlone(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	rows := []string{
		`{"code": "row-a", ` + someURL + `}`, `{"url": "javascript:1"}`, ``, `{`, `{"code": "row-a", "url": "https://example.com/else"}`,
		`{"title": "` + strings.Repeat("x", 64<<10) + `"}`, `{"code": "row-loop", "url": "` + s.Edges[0].URL + `/row-loop"}`, `{"code": "row-b", ` + someURL + `}`,
	}
	want := []bulkResult{{Code: "row-a"}, {Line: 2, Error: "url: "}, {Line: 4, Error: "body: "}, {Line: 5, Error: "taken"}, {Line: 6, Error: "64 KiB"}, {Line: 7, Error: "loop"}, {Code: "row-b"}}
	alike := func(got, want bulkResult) bool {
		return got.Code == want.Code && got.Line == want.Line && strings.Contains(got.Error, want.Error)
	}
	if got := sendRows(t, api, "?dry_run=true", rows); !slices.EqualFunc(got, want, alike) {
		t.Errorf("a dry run gave %+v", got)
	}
	wantListed(t, api, "")
	if got := sendRows(t, api, "", rows); !slices.EqualFunc(got, want, alike) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantListed(t, api, "", "row-b", "row-a")
	wantRedirect(t, st.Visit(t, s.Edges[0], "/row-b"), "https://example.com/")
}

func bulkRetryMakesNoDuplicates(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	for _, c := range []struct {
		rows, headers []string
	}{
		{rows: []string{`{"external_id": "1", ` + someURL + `}`, `{"external_id": "2", ` + someURL + `}`}},
		{rows: []string{`{"code": "retry-1", ` + someURL + `}`, `{"code": "retry-2", ` + someURL + `}`}},
		{[]string{`{` + someURL + `}`, `{` + someURL + `}`}, []string{"Idempotency-Key", "job"}},
	} {
		half, whole := sendRows(t, w.Client, "", c.rows[:1], c.headers...), sendRows(t, w.on(s.Controls[1]), "?brief=true", c.rows, c.headers...)
		if half[0].Code == "" || whole[0] != half[0] || whole[1].Code == "" || whole[1] == whole[0] {
			t.Errorf("%s: got %+v, then %+v", c.rows, half, whole)
		}
	}
	if links := st.Call[listOf[stack.Link]](t, w.Client, "GET", "/v1/links", nil).Items; len(links) != 6 {
		t.Errorf("there are %d links, want 6", len(links))
	}
}

// Both directions carry more than the sockets hold, so a server that waited for its reader would never finish.
func bulkClientSendsFirst(t *testing.T, s *stack.Stack) {
	const rows = 80_000
	api := newTenant(t, s).Client
	// Bad rows and blank ones fill the sockets at the least cost.
	sent := strings.Repeat("x\n", rows) + strings.Repeat(strings.Repeat(" ", 1<<15)+"\n", 512) + `{"code": "last-row", ` + someURL + `}`
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, api.URL+"/v1/links/bulk", strings.NewReader(sent))
	st.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+api.Key)
	conn, err := net.Dial("tcp", request.Host)
	st.Must(t, err)
	defer conn.Close()
	st.Must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	st.Must(t, request.Write(conn))
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	st.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if got := strings.Count(string(body), "\n"); err != nil || got != rows+1 {
		t.Errorf("got %d results and %v, want %d", got, err, rows+1)
	}
	wantListed(t, api, "", "last-row")
}
