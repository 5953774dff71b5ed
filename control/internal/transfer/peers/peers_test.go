package peers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pipit/control/internal/transfer/layout"
)

func download(t *testing.T, from func(context.Context, Account, io.Writer) error, account Account) (string, error) {
	var out strings.Builder
	err := from(t.Context(), account, &out)
	return out.String(), err
}

func records(t *testing.T, content string) (all []layout.Record, name string) {
	t.Helper()
	file, err := layout.Open(strings.NewReader(content), layout.Options{})
	for err == nil {
		var record layout.Record
		if record, err = file.Next(); err == nil {
			all, err = append(all, record), record.Fault
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return all, file.Info().Layout
}

func wantLink(t *testing.T, got layout.Record, want string) {
	t.Helper()
	if text, _ := json.Marshal(got.Link); string(text) != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

// standInFor serves one request at a time, and keeps the notes.
func standInFor(t *testing.T, notes *[]string, answer http.HandlerFunc) Account {
	var turn sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return Account{URL: server.URL, Key: "secret", Pause: time.Millisecond, Note: func(n string) { *notes = append(*notes, n) }}
}

func TestBitlyIsReadThroughItsLimitsAndAfterAFailure(t *testing.T) {
	var notes []string
	asked := map[string]int{}
	account := standInFor(t, &notes, func(w http.ResponseWriter, r *http.Request) {
		route := r.URL.Path + " " + r.FormValue("search_after")
		asked[route]++
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusForbidden)
		case route == "/v4/groups ":
			_, _ = io.WriteString(w, `{"groups":[{"guid":"A"},{"guid":"B"}]}`)
		case route == "/v4/groups/A/bitlinks " && r.FormValue("archived") == "both":
			_, _ = io.WriteString(w, `{"pagination":{"next":"https://elsewhere.invalid/v4/groups/A/bitlinks?search_after=two"},"links":[
				{"id":"bit.ly/a","long_url":"https://example.com/a","title":"A\npage","tags":["t"],"archived":true,
				 "created_at":"2022-05-06T07:08:09+0000","custom_bitlinks":["https://go.example/sale"]},
				{"id":"bit.ly/hidden","long_url":"https://example.com/h"},{"id":"bit.ly/gone","is_deleted":true}]}`)
		case route == "/v4/groups/A/bitlinks two" && asked[route] <= tries:
			w.WriteHeader(http.StatusBadGateway)
		case route == "/v4/groups/A/bitlinks two":
			_, _ = io.WriteString(w, `{"links":[{"id":"bit.ly/b","long_url":"https://example.com/b","deeplinks":[{}],"expiration_at":""}]}`)
		case route == "/v4/groups/B/bitlinks ":
			_, _ = io.WriteString(w, `{"links":[],"pagination":{"next":""}}`)
		case route == "/v4/bitlinks/bit.ly/a/clicks/summary " && asked[route] <= 2*tries:
			w.WriteHeader(http.StatusTooManyRequests)
		case route == "/v4/bitlinks/bit.ly/hidden/clicks/summary ":
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, `{"total_clicks":7}`)
		}
	})
	path := filepath.Join(t.TempDir(), "journal")
	attempt := func(wantResumed bool) (string, error) {
		journal, resumed, err := OpenJournal(path)
		if err != nil || resumed != wantResumed {
			t.Fatal(resumed, err)
		}
		defer journal.Close()
		account.Journal, notes = journal, nil
		return download(t, Bitly, account)
	}
	if _, err := attempt(false); err == nil || !strings.Contains(err.Error(), "502") {
		t.Fatalf("got %v, want the outage", err)
	}
	kept, _ := os.ReadFile(path)
	if err := os.WriteFile(path, append(kept, `{"format":1,"requ`...), 0o600); err != nil { // as a crash leaves it
		t.Fatal(err)
	}
	content, err := attempt(true)
	found, _ := records(t, content)
	if err != nil || len(found) != 4 || asked["/v4/groups/A/bitlinks "] != 1 || asked["/v4/bitlinks/bit.ly/hidden/clicks/summary "] != 1 {
		t.Fatalf("got %v and %d records after %v", err, len(found), asked)
	}
	const settings = `{"url":"https://example.com/a","title":"A page","tags":["t","archived"],`
	wantLink(t, found[0], settings+`"code":"sale","domain":"go.example","created_at":"2022-05-06T07:08:09Z"}`)
	wantLink(t, found[1], settings+`"code":"a","domain":"bit.ly","created_at":"2022-05-06T07:08:09Z","clicks":7}`)
	if all := strings.Join(notes, "\n"); len(notes) != 2 || !strings.Contains(all, "bit.ly/hidden") || !strings.Contains(all, "bit.ly/b: its deep") {
		t.Errorf("the notes are %q", notes)
	}
}

func shlinkWith(t *testing.T, notes *[]string, total func(page int) int) Account {
	return standInFor(t, notes, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		switch r.URL.Path {
		case "/rest/v3/domains":
			_, _ = io.WriteString(w, `{"domains":{"defaultRedirects":{"baseUrlRedirect":"https://example.com/"},
				"data":[{"domain":"s.example","isDefault":true,"redirects":{"baseUrlRedirect":null}}]}}`)
		case "/rest/v3/short-urls/a/b/redirect-rules":
			_, _ = io.WriteString(w, `{"redirectRules":[
				{"longUrl":"https://example.com/office","priority":2,"conditions":[{"type":"ip-address","matchValue":"192.0.2.1"}]},
				{"longUrl":"https://example.com/de","priority":1,"conditions":[{"type":"language","matchKey":null,"matchValue":"de"}]}]}`)
		case "/rest/v3/short-urls":
			const first = `{"shortCode":"a/b","shortUrl":"https://s.example/a/b","longUrl":"https://example.com/a","domain":null,"title":null,
				"forwardQuery":true,"hasRedirectRules":true,"visitsSummary":{"total":9,"nonBots":7,"bots":2},
				"meta":{"validSince":null,"validUntil":"2090-01-01T00:00:00+00:00","maxVisits":8}}`
			const second = `{"shortCode":"c","shortUrl":"https://s.example/c","longUrl":"https://example.com/c",
				"deviceLongUrls":{"ios":"https://example.com/ios","android":null}}`
			data := []string{first, first + "," + second}[page-1] // a new link has pushed the first onto this page too
			_, _ = fmt.Fprintf(w, `{"shortUrls":{"data":[%s],"pagination":{"pagesCount":2,"totalItems":%d}}}`, data, total(page))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
}

func TestShlinkKeepsRulesLimitsAndVisits(t *testing.T) {
	var notes []string
	content, err := download(t, Shlink, shlinkWith(t, &notes, func(page int) int { return 1 + page }))
	if err != nil {
		t.Fatal(err)
	}
	found, _ := records(t, content)
	if len(found) != 3 || found[0].Domain.RootURL != "https://example.com/" {
		t.Fatalf("got %s", content)
	}
	wantLink(t, found[1], `{"url":"https://example.com/a","expires_at":"2090-01-01T00:00:00Z","max_clicks":8,"forward_query":true,`+
		`"rules":[{"language":["de"],"url":"https://example.com/de"}],"code":"a/b","domain":"s.example","clicks":7,"bots":2,"spent":8}`)
	wantLink(t, found[2], `{"url":"https://example.com/c","rules":[{"os":["ios"],"url":"https://example.com/ios"}],"code":"c","domain":"s.example"}`)
	if len(notes) != 1 || !strings.Contains(notes[0], `rule 2 is left out, since the condition "ip-address"`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAShlinkThatMayHaveHiddenALinkFails(t *testing.T) {
	for _, total := range []func(int) int{func(page int) int { return 3 - page }, func(int) int { return 3 }} {
		if _, err := download(t, Shlink, shlinkWith(t, new([]string), total)); err == nil || !strings.Contains(err.Error(), "run again") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAShlinkLimitWithNoCountStaysClosed(t *testing.T) {
	var notes []string
	content, err := download(t, Shlink, standInFor(t, &notes, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"shortUrls":{"data":[{"shortCode":"a","shortUrl":"https://s.example/a",
			"longUrl":"https://example.com/","visitsSummary":null,"meta":{"maxVisits":1}}]}}`)
	}))
	if err != nil {
		t.Fatal(err)
	}
	if found, _ := records(t, content); !found[0].Link.Disabled || len(notes) != 1 {
		t.Errorf("got %s and the notes %q", content, notes)
	}
}
