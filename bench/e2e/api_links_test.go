package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func linkLifecycle(t *testing.T, s *stack.Stack) {
	api, path := newTenant(t, s).Client, "/v1/links/life/cycle"
	const settings = `"code": "life/cycle", "title": "A \"title\"", "tags": ["a,b", "c\\d", "NULL"], "campaign": "life", "external_id": "7",
		"expires_at": "2090-01-01T00:00:00Z", "max_clicks": 3, "fallback_url": "https://example.com/over", "redirect_status": 307,
		"rate_limit": {"requests": 5, "seconds": 60},
		"rules": [{"id": "ios", "os": ["ios"], "url": "https://example.com/ios"}]`
	// As curl -d sends it.
	wantStatus(t, st.Do(t, api, "POST", "/v1/links", `{"url": "example.com/p#top", "utm": {"source": "a b"}, "password": "sesame", `+settings+`}`,
		"Content-Type", "application/x-www-form-urlencoded"), 201)
	wantFields(t, st.Call[st.Object](t, api, "GET", path, nil), settings+`, "url": "https://example.com/p?utm_source=a+b#top", "protected": true, "password": null, "status": "active"`)

	wantFields(t, st.Call[st.Object](t, api, "PATCH", path, `{"title": null, "rate_limit": {"requests": 9}}`, "Content-Type", "application/merge-patch+json"),
		`"title": "", "rate_limit": {"requests": 9, "seconds": 60}, "max_clicks": 3, "protected": true, "version": 2`)
	wantFields(t, st.Call[st.Object](t, api, "PATCH", path, `{}`), `"version": 2`)
	wantFields(t, st.Call[st.Object](t, api, "PATCH", path, `{"password": null, "max_clicks": null, "disabled": true}`), `"protected": false, "max_clicks": null, "status": "disabled"`)

	wantStatus(t, st.Do(t, api, "DELETE", path, nil), 204)
	for _, method := range []string{"GET", "PATCH", "DELETE"} {
		wantStatus(t, st.Do(t, api, method, path, `{}`), 404)
	}
	wantListed(t, api, "")
	st.Settle(t, s)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/life/cycle"), "https://example.com/over")
	wantStatus(t, st.Do(t, api, "DELETE", path+"?keep_fallback=false", nil), 204)
	st.Settle(t, s)
	wantStatus(t, st.Visit(t, s.Edges[0], "/life/cycle"), 410)
}

func listsFilterAndPage(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "lists.example"})
	first := st.Create(t, w.Client, st.Object{"code": "ls1", "url": "https://example.com/caf%C3%A9?100%25", "title": "Summer SALE", "tags": []string{"print"}})
	st.Create(t, w.Client, st.Object{"code": "ls2", "url": "https://shop.example/sale", "campaign": "may", "external_id": "crm-9", "disabled": true})
	st.Create(t, w.Client, st.Object{"code": "ls3", "url": "https://example.com/3", "domain": "lists.example", "title": "夏のセール", "starts_at": "2090-01-01T00:00:00Z"})
	other := st.Call[st.Object](t, w.withRole(t, "editor"), "POST", "/v1/links", st.Object{"code": "ls4", "url": "https://example.com/4", "expires_at": "2020-01-01T00:00:00Z"})
	for query, codes := range map[string]string{
		"": "ls4 ls3 ls2 ls1", "tag=print": "ls1", "campaign=may": "ls2", "domain=lists.example": "ls3", "external_id=crm-9": "ls2",
		"status=active": "ls1", "status=disabled": "ls2", "status=scheduled": "ls3", "status=expired": "ls4", fmt.Sprint("created_by=", other["created_by"]): "ls4",
		"q=sale": "ls2 ls1", "q=ummer+sale": "ls1", "q=sale&status=disabled": "ls2", "q=CAF%C3%89": "ls1", "q=" + url.QueryEscape("セール"): "ls3",
		"q=crm-9": "ls2", "q=" + url.QueryEscape(first.ShortURL): "ls1", "q=%25": "ls1", "q=_": "", "q=nothing": "", "tag=Print": "ls1",
	} {
		wantListed(t, w.Client, query, strings.Fields(codes)...)
	}
	for _, query := range []string{"limit=3", "limit=3&q=example"} {
		page := st.Call[listOf[stack.Link]](t, w.Client, "GET", "/v1/links?"+query, nil)
		wantListed(t, w.Client, query+"&cursor="+page.Next, "ls1")
	}
	wantWords(t, st.Do(t, w.Client, "GET", "/v1/links?tag=none", nil).Body, `"items":[]`, `"next_cursor":null`)
}

func searchReachesOldLinks(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	st.Create(t, api, st.Object{"code": "old-one", "url": "https://example.com/ancient/page", "title": "Harvest festival", "tags": []string{"autumn"}})
	st.Create(t, api, st.Object{"code": "old-two", "url": "https://example.com/"})
	wantStatus(t, st.Do(t, api, "POST", "/v1/links/bulk?brief=true", strings.Repeat(`{"url": "https://filler.example/"}`+"\n", 10_001)), 200)
	st.Call[stack.Link](t, api, "PATCH", "/v1/links/old-two", st.Object{"title": "Renamed"})
	for query, code := range map[string]string{"q=harv+festival": "old-one", "q=example.com/anci": "old-one", "tag=autumn": "old-one", "q=renamed": "old-two", "q=old-tw": "old-two"} {
		wantListed(t, api, query, code)
	}
	wantListed(t, api, "q=arvest")
}

func domainIgnoresCase(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	st.Call[st.Object](t, api, "POST", "/v1/domains", st.Object{"name": "AnyCase.example", "case_insensitive": true})
	draft := st.Object{"domain": "anycase.example", "url": "https://example.com/case"}
	if code := st.Create(t, api, draft).Code; code != strings.ToLower(code) {
		t.Errorf("generated %q, want one case", code)
	}
	draft["code"] = "SpringSale"
	st.Create(t, api, draft)
	wantFields(t, st.Call[st.Object](t, api, "GET", "/v1/links/springSALE?domain=ANYCASE.example", nil), `"code": "SpringSale"`)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/SPRINGSALE", "Host", "anycase.example"), "https://example.com/case")
	draft["code"] = "springsale"
	wantStatus(t, st.Do(t, api, "POST", "/v1/links", draft), 409)
	wantFault(t, st.Do(t, api, "PATCH", "/v1/domains/anycase.example", st.Object{"case_insensitive": false}), "case_insensitive", "")
	wantStatus(t, st.Do(t, api, "DELETE", "/v1/domains/anycase.example", nil), 409)
}

func associationFilesAreReplacedWhole(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	st.Call[st.Object](t, api, "POST", "/v1/domains", `{"name": "apps.example", "apple_app_site_association": {"applinks": {"old": 1}}}`)
	const file = `{"webcredentials":{"apps":["A.b"]},"appclips":null}`
	for _, patch := range []string{`{"apple_app_site_association": ` + file + `}`, `{"root_url": "https://example.com/"}`} {
		st.Call[st.Object](t, api, "PATCH", "/v1/domains/apps.example", patch)
		st.Settle(t, s)
		if got := st.Visit(t, s.Edges[0], "/.well-known/apple-app-site-association", "Host", "apps.example"); got.Body != file {
			t.Errorf("after %s: got %s, want %s", patch, got, file)
		}
	}
}

func historyRestores(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	path := "/v1/links/" + st.Create(t, api, st.Object{"url": "https://example.com/1", "title": "first"}).Code
	st.Call[stack.Link](t, api, "PATCH", path, st.Object{"url": "https://example.com/2", "max_clicks": 4})
	st.Call[stack.Link](t, api, "PATCH", path, st.Object{"url": "https://example.com/3", "password": "kept"})
	wantFields(t, st.Call[st.Object](t, api, "POST", path+"/restore", st.Object{"version": 1}),
		`"url": "https://example.com/1", "title": "first", "max_clicks": null, "protected": true, "version": 4`)
	wantFault(t, st.Do(t, api, "POST", path+"/restore", st.Object{"version": 9}), "version", "history")

	var got []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := st.Call[listOf[stack.Link]](t, api, "GET", path+"/history?limit=1&cursor="+cursor, nil)
		got, cursor = append(got, fmt.Sprint(page.Items[0].Version, strings.TrimPrefix(page.Items[0].URL, "https://example.com"))), page.Next
	}
	if want := []string{"4/1", "3/3", "2/2", "1/1"}; !slices.Equal(got, want) {
		t.Errorf("the history is %q, want %q", got, want)
	}
}

func explainNamesTheRule(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	link := st.Call[stack.Link](t, api, "POST", "/v1/links", `{"url": "https://example.com/", "forward_query": true, "expires_at": "2090-01-01T00:00:00Z", "rules": [
		{"country": ["FR"], "block": true},
		{"name": "phones", "os": ["ios"], "language": ["pt"], "url": "https://example.com/pt"},
		{"time": {"days": ["sun"], "tz": "Asia/Tokyo"}, "query": {"day": "*"}, "url": "https://example.com/sunday"}]}`)
	for visit, want := range map[string]string{
		`"query": "?a=1"`: `"status": 302, "url": "https://example.com/?a=1", "rule": null`,
		`"country": "fr"`: `"status": 403, "url": null, "rule": 0`,
		`"language": "pt-BR", "user_agent": "` + stack.Browser + `"`: `"url": "https://example.com/pt", "rule": 1, "rule_name": "phones"`,
		`"at": "2030-01-05T20:00:00Z", "query": "day=1"`:             `"url": "https://example.com/sunday?day=1", "rule": 2`,
		`"at": "2091-01-01T00:00:00Z"`:                               `"status": 410, "link_status": "expired"`,
	} {
		wantFields(t, st.Call[st.Object](t, api, "POST", "/v1/links/"+link.Code+"/explain", "{"+visit+"}"), want)
	}
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code, "Accept-Language", "pt-BR"), "https://example.com/pt")
}
