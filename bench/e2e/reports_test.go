package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// TestAnswersAreToWhatWasAsked has the cases in which a request was once answered as if it were another.
func TestAnswersAreToWhatWasAsked(t *testing.T) {
	s := st.Start(t, stack.Options{})
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"410s are counted apart":                goneVisitsAreCountedApart,
		"a preloader spends nothing":            preloadersSpendNothing,
		"clicks filter by external ID":          clicksFilterByExternalID,
		"no meaningful parameter is ignored":    noParameterIsIgnored,
		"explain knows the past":                explainKnowsThePast,
		"search finds a URL as it was typed":    searchFindsURLsAsTyped,
		"commands show international domains":   commandsShowInternationalDomains,
		"commands name the variables they take": commandsNameTheirVariables,
		"a file's name fits its format":         fileNamesFitTheirFormat,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func goneVisitsAreCountedApart(t *testing.T, s *stack.Stack) {
	c, edge := newConsole(t, s), s.Edges[0]
	create := func(fields st.Object) string {
		fields["url"] = "https://example.com/"
		return st.Create(t, c.Client, fields).Code
	}
	once, off := create(st.Object{"max_clicks": 1, "campaign": "spring"}), create(st.Object{"disabled": true})
	fallsBack := create(st.Object{"disabled": true, "fallback_url": "https://example.com/after"})
	wantStatus(t, st.Visit(t, edge, "/"+fallsBack), 302)
	wantStatus(t, st.Visit(t, edge, "/"+once), 302)
	for _, code := range []string{once, once, off} {
		wantStatus(t, st.Visit(t, edge, "/"+code), 410)
	}
	type counts struct{ Clicks, Bots, Gone int }
	read := func(path string) counts { return st.Call[counts](t, c.Client, "GET", path, nil) }
	st.Eventually(t, "all are counted", func() bool { return read("/v1/stats") == counts{2, 0, 3} })
	for path, want := range map[string]counts{
		"/v1/links/" + once:           {1, 0, 2},
		"/v1/links/" + off + "/stats": {0, 0, 1},
		"/v1/links/" + fallsBack:      {1, 0, 0},
		"/v1/stats?campaign=spring":   {1, 0, 2},
	} {
		if got := read(path); got != want {
			t.Errorf("%s has %+v, want %+v", path, got, want)
		}
	}
	wantWords(t, strings.Join(strings.Fields(c.run("stats")), " "), "404s 410s RANGE 2 0 1 0 3 ")
	wantWords(t, c.run("links get", once), "Visits that got 410  2")
}

func preloadersSpendNothing(t *testing.T, s *stack.Stack) {
	const (
		iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
			"Mobile/15E148"
		preinstalled = "Mozilla/5.0 (Linux; Android 14; SM-S911B; wv) AppleWebKit/537.36 (KHTML, like Gecko) " +
			"Version/4.0 Chrome/126.0.0.0 Mobile Safari/537.36 Channel/samsung_preload AppName/musical_ly"
	)
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/once", "max_clicks": 1})
	for _, header := range [][]string{
		{"User-Agent", iPhone + "thirdLandingPageFeInfra"},
		{"User-Agent", iPhone + " Prerender/1.0"},
		{"Purpose", "Prefetch"},
		{"X-Purpose", "prerender"},
	} {
		wantStatus(t, st.Visit(t, s.Edges[0], "/"+link.Code, header...), 200)
	}
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code, "User-Agent", preinstalled), link.URL)
}

func clicksFilterByExternalID(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	for _, id := range []string{"ann", "bob"} {
		link := st.Create(t, c.Client, st.Object{"url": "https://example.com/", "external_id": id})
		st.Visit(t, s.Edges[0], "/"+link.Code)
		awaitClicks(t, c.Client, "/v1/links/"+link.Code, 1, 0)
	}
	wantOnlyAnn := func(got string) {
		if strings.Count(got, "ann\"")+strings.Count(got, "ann,") != 1 || strings.Contains(got, "bob") {
			t.Errorf("want the one click of ann, got %s", got)
		}
	}
	for _, format := range []string{"json", "csv", "ndjson"} {
		wantOnlyAnn(st.Do(t, c.Client, "GET", "/v1/clicks?external_id=ann&format="+format, nil).Body)
	}
	wantOnlyAnn(c.run("stats --clicks csv --external-id ann"))
	wantFailure(t, c.command("stats --external-id ann"), "--external-id: needs --clicks")
}

func noParameterIsIgnored(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	for _, c := range [][3]string{
		{"GET /v1/stats?external_id=x", "external_id", "not a parameter of this route"},
		{"GET /v1/links?tags=x", "tags", "tag, campaign"},
		{"GET /v1/links?country=DE", "country", ""},
		{"GET /v1/links?disabled", "disabled", ""},
		{"GET /v1/export?status=active", "status", ""},
		{"POST /v1/links?max_clicks=1", "max_clicks", ""},
		{"POST /v1/links?dry_run=true", "dry_run", ""},
		{"POST /v1/links/bulk?password=x", "password", ""},
		{"POST /v1/campaigns/spring/jobs?tag=x", "tag", ""},
		{"GET /v1/links?tag=a&tag=b", "tag", "twice"},
		{"GET /v1/clicks?external_id=50%", "external_id", "percent-encoded"},
	} {
		method, path, _ := strings.Cut(c[0], " ")
		wantFault(t, st.Do(t, api, method, path, st.Object{"url": "https://example.com/"}), c[1], c[2])
	}
	wantListed(t, api, "_=1&utm_source=%zz&country=&tag=&tz=UTC")
	wantStatus(t, st.Do(t, api, "GET", "/v1/domains?limit=1000", nil), 200)

	paths := st.Call[struct{ Paths map[string]st.Object }](t, api, "GET", "/openapi.json", nil).Paths
	named := strings.NewReplacer("{", "", "}", "")
	for path, methods := range paths {
		for method := range methods {
			got := st.Do(t, s.API, strings.ToUpper(method), named.Replace(path)+"?max_clicks=1", nil)
			wantFault(t, got, "max_clicks", "")
		}
	}
}

func explainKnowsThePast(t *testing.T, s *stack.Stack) {
	c := newConsole(t, s)
	code := st.Create(t, c.Client, st.Object{"url": "https://example.com/1"}).Code
	var moments []string
	for _, next := range []string{"https://example.com/2", "https://example.com/3"} {
		moments = append(moments, time.Now().Format(time.RFC3339Nano))
		c.run("links edit", code, "--url", next)
	}
	for i, at := range append(moments, time.Now().Format(time.RFC3339Nano)) {
		got := c.run("links explain", code, "--at", at)
		wantWords(t, got, fmt.Sprint("https://example.com/", i+1), fmt.Sprint("version ", i+1))
	}
	wantWords(t, c.run("links explain --at 2020-01-01", code), "did not exist", "today's settings")
	if got := c.object("links explain --at 1d", code); got["note"] != nil || got["url"] != "https://example.com/3" {
		t.Errorf("tomorrow is explained as %v", got)
	}
}

func searchFindsURLsAsTyped(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	for typed, words := range map[string][]string{
		"https://bücher.example/a%20manual":  {"bücher", "BÜCH manual", "xn--bcher-kva"},
		"https://пример.example:443?q=ü%20x": {"пример.example"},
	} {
		link := st.Create(t, api, st.Object{"url": typed})
		for _, q := range append(words, typed, link.URL) {
			wantListed(t, api, "q="+url.QueryEscape(q), link.Code)
		}
	}
}
