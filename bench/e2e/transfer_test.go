package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// desk is a folder in which a user runs commands against a stack.
type desk struct {
	*testing.T
	s   *stack.Stack
	dir string
}

func (d desk) write(name, content string) {
	st.Must(d, os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600))
}

func (d desk) read(name string) string {
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	st.Must(d, err)
	return string(content)
}

func (d desk) rows(name string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(d.read(name), "\ufeff"))).ReadAll()
	st.Must(d, err)
	return rows
}

// run checks a command's exit code, and that it prints the given text.
func (d desk) run(code int, prints string, args ...string) {
	d.Helper()
	cmd := d.s.Command(d.Context(), args...)
	cmd.Dir = d.dir
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), prints) {
		d.Fatalf("pipit %q ended with %v, want code %d and %q in:\n%s", args, err, code, prints, output)
	}
}

func TestAnExportFillsAnEmptyInstallation(t *testing.T) {
	t.Parallel()
	old := desk{t, st.Start(t, stack.Options{}), t.TempDir()}
	api := old.s.API
	st.Call[st.Object](t, api, "POST", "/v1/domains", st.Object{"name": "b.example", "case_insensitive": true, "assetlinks": []st.Object{{"relation": "x"}}})
	st.Call[st.Object](t, api, "PATCH", "/v1/domains/localhost", st.Object{"root_url": "https://example.com/home"})
	st.Call[st.Object](t, api, "POST", "/v1/campaigns", st.Object{"name": "spring", "ends_at": "2099-04-01T00:00:00Z"})
	exact := []string{
		"https://example.com/c++/a%20b?sig=x%2fy%2Bz%3D&q=a+b&t=1%0A2",
		"https://example.com/?z=1&flag&e=&42=x&a.b=1&f[0]=y&t=1&t=2&s=a;b",
		"https://example.com/#" + strings.Repeat("x", 8000),
	}
	for i, destination := range exact {
		st.Create(t, api, st.Object{"code": fmt.Sprint("exact", i), "url": destination})
	}
	for code, fields := range map[string]st.Object{
		"sum":    {"title": "=1+1", "tags": []string{"a|b", "c,d"}, "campaign": "spring", "external_id": "+1202"},
		"Café":   {"title": "-20% sale", "domain": "b.example"},
		"secret": {"password": "open sesame"},
		"once":   {"max_clicks": 1},
		"twice":  {"max_clicks": 2},
		"off":    {"disabled": true, "fallback_url": "https://example.com/after"},
		"soon":   {"starts_at": "2099-01-01T00:00:00Z"},
		"ask":    {"confirm_page": true, "max_clicks": 9},
		"moved":  {"redirect_status": 301},
		"ruled":  {"forward_query": true, "rate_limit": st.Object{"requests": 5}, "rules": []st.Object{{"os": []string{"ios"}, "url": "https://example.com/ios"}}},
		"gone":   {},
	} {
		fields["code"], fields["url"] = code, "https://example.com/page"
		st.Create(t, api, fields)
	}
	wantStatus(t, st.Do(t, api, "DELETE", "/v1/links/gone", nil), http.StatusNoContent)
	st.Settle(t, old.s)
	for _, code := range []string{"once", "twice"} {
		wantRedirect(t, st.Visit(t, old.s.Edges[0], "/"+code), "https://example.com/page")
		awaitClicks(t, api, "/v1/links/"+code, 1, 0)
	}
	old.run(0, "14 links", "export", "-o", "first.ndjson")
	old.run(0, "13 links", "export", "-o", "first.csv")

	fresh := desk{t, st.Start(t, stack.Options{}), old.dir}
	fresh.run(1, "want 302 to "+exact[0]+", got 404", "verify", "first.ndjson")
	fresh.run(0, "Imported 14 links", "import", "first.ndjson")
	fresh.run(0, "14 there already", "import", "first.ndjson")
	st.Settle(t, fresh.s)
	fresh.run(0, "14 links as in the file", "verify", "first.ndjson")
	fresh.run(0, "", "export", "-o", "second.ndjson")
	port := regexp.MustCompile(`localhost:\d+`)
	if first, second := port.ReplaceAllString(old.read("first.ndjson"), ""), port.ReplaceAllString(old.read("second.ndjson"), ""); first != second {
		t.Errorf("the exports differ:\n%s\n%s", first, second)
	}
	wantRedirect(t, st.Visit(t, fresh.s.Edges[0], "/twice"), "https://example.com/page") // verify spent nothing
	wantStatus(t, st.Visit(t, fresh.s.Edges[0], "/twice"), http.StatusGone)

	if text := old.read("first.csv"); !strings.Contains(text, ",'=1+1,") || !strings.Contains(text, ",'-20% sale,") {
		t.Errorf("the CSV export has formulas:\n%.2000s", text)
	}
	sheet := desk{t, st.Start(t, stack.Options{}), old.dir}
	sheet.run(0, "Imported 13 links", "import", "first.csv")
	for path, title := range map[string]string{"sum": "=1+1", "Caf%C3%A9?domain=b.example": "-20% sale"} {
		if got := st.Call[stack.Link](t, sheet.s.API, "GET", "/v1/links/"+path, nil).Title; got != title {
			t.Errorf("the title %q came back as %q", title, got)
		}
	}
	st.Settle(t, sheet.s)
	wantStatus(t, st.Visit(t, sheet.s.Edges[0], "/secret"), http.StatusGone)
	for i, destination := range exact {
		wantRedirect(t, st.Visit(t, fresh.s.Edges[0], fmt.Sprint("/exact", i)), destination)
		wantRedirect(t, st.Visit(t, sheet.s.Edges[0], fmt.Sprint("/exact", i)), destination)
	}
}

func TestAMoveFromBitlyKeepsNamesDatesAndClicks(t *testing.T) {
	t.Parallel()
	d := desk{t, st.Start(t, stack.Options{}), t.TempDir()}
	const header = "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n"
	d.write("bitly.csv", header+"go.example/Xy7,go.example/green-tea,2022-05-06T07:08:09+0000,Tea,https://example.com/tea,\"1,234\",Active\n")
	d.run(0, "Would import 2 links", "import", "bitly.csv", "--dry-run")
	wantStatus(t, st.Do(t, d.s.API, "GET", "/v1/domains/go.example", nil), http.StatusNotFound)
	d.run(0, `"created":2`, "import", "bitly.csv", "--json")
	st.Settle(t, d.s)
	d.run(0, `{"same":2,"different":0`, "verify", "bitly.csv", "--json")
	for code, clicks := range map[string]int64{"Xy7": 1235, "green-tea": 1} {
		wantRedirect(t, st.Visit(t, d.s.Edges[0], "/"+code, "Host", "go.example"), "https://example.com/tea")
		awaitClicks(t, d.s.API, "/v1/links/"+code+"?domain=go.example", clicks, 0)
	}
	if got := st.Call[st.Object](t, d.s.API, "GET", "/v1/links/Xy7?domain=go.example", nil)["created_at"]; got != "2022-05-06T07:08:09Z" {
		t.Errorf("created_at is %v", got)
	}

	d.write("clash.csv", header+"go.example/new,,,,https://example.com/new,,\ngo.example/Xy7,,,,https://example.com/coffee,,\n")
	d.run(1, "line 3: code: Xy7 is taken", "import", "clash.csv", "--dry-run")
	d.run(1, "Imported 1 link;", "import", "clash.csv")
	if rows := d.rows("clash.refused.csv"); len(rows) != 2 || rows[1][0] != "3" || rows[1][2] != "go.example/Xy7" {
		t.Errorf("the refused rows are %q", rows)
	}
	d.run(1, "want 302 to https://example.com/coffee, got 302 to https://example.com/tea", "verify", "clash.csv")
}

func TestAnImportKilledHalfWayEndsWithExactlyTheFilesLinks(t *testing.T) {
	t.Parallel()
	const links = 1000
	d := desk{t, st.Start(t, stack.Options{Edges: -1}), t.TempDir()}
	file := "slug,url\n"
	for i := 0; i < links; i += 2 { // every other row has no code to be known again by
		file += fmt.Sprintf("row-%d,https://example.com/%[1]d\n,https://example.com/%d\n", i, i+1)
	}
	d.write("links.csv", file)

	// The server gets half of the rows, and the command no answer.
	target, err := url.Parse(d.s.API.URL)
	st.Must(t, err)
	api, halfWay := httputil.NewSingleHostReverseProxy(target), make(chan struct{})
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/links/bulk" {
			api.ServeHTTP(w, r)
			return
		}
		rows, _ := io.ReadAll(r.Body)
		half := bytes.Join(bytes.SplitAfter(rows, []byte("\n"))[:links/2], nil)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(half)), int64(len(half))
		api.ServeHTTP(httptest.NewRecorder(), r)
		close(halfWay)
		<-r.Context().Done()
	}))
	t.Cleanup(gate.Close)
	cmd := d.s.Command(t.Context(), "import", filepath.Join(d.dir, "links.csv"), "--server", gate.URL)
	st.Must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-halfWay:
		st.Must(t, cmd.Process.Kill())
		if err := <-ended; err == nil {
			t.Fatal("the killed import reported success")
		}
	case err := <-ended:
		t.Fatalf("the import ended by itself: %v", err)
	}
	d.run(0, fmt.Sprint(links/2, " links"), "export", "-o", "half.csv")

	d.run(0, "0 refused", "import", "links.csv")
	d.run(0, fmt.Sprint(links, " links"), "export", "-o", "all.csv")
	codes := map[string]string{}
	for _, row := range d.rows("all.csv")[1:] {
		codes[row[3]] = row[2]
	}
	for _, row := range d.rows("links.csv")[1:] {
		if got := codes[row[1]]; got == "" || row[0] != "" && got != row[0] {
			t.Fatalf("the row %q has the code %q", row, got)
		}
	}
}
