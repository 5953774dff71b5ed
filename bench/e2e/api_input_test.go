package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

const someURL = `"url": "https://example.com/"`

func badInputNamesItsField(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	link := st.Create(t, api, st.Object{"url": "https://example.com/kept"})
	path := "/v1/links/" + link.Code
	for _, c := range [][2]string{
		{"url", `"url": ""`}, {"url", `"url": 7`}, {"url", `"url": "not a url"`}, {"url", `"url": "https://example.com/\u0000"`},
		{"title", `"title": "a\u0000b"`}, {"title", `"title": "` + strings.Repeat("x", 1001) + `"`}, {"title", `"title": {}`},
		{"tags", `"tags": "a"`}, {"tags", `"tags": [" "]`}, {"tags", `"tags": [` + strings.Repeat(`"t",`, 50) + `"t"]`},
		{"campaign", `"campaign": "\u001b"`}, {"external_id", `"external_id": 7`}, {"disabled", `"disabled": "yes"`}, {"password", `"password": "\u0000"`},
		{"max_clicks", `"max_clicks": 0`}, {"max_clicks", `"max_clicks": -1`}, {"max_clicks", `"max_clicks": 1.5`}, {"max_clicks", `"max_clicks": 1e30`},
		{"expires_at", `"expires_at": "2030-01-01"`}, {"expires_at", `"expires_at": 0`}, {"starts_at", `"starts_at": "0001-01-01T00:00:00Z"`},
		{"expires_at", `"expires_at": "2030-01-01T00:00:00+24:00"`}, {"redirect_status", `"redirect_status": 200`}, {"fallback_url", `"fallback_url": "/relative"`},
		{"rate_limit.requests", `"rate_limit": {}`}, {"rules[0].country", `"rules": [{"country": ["Germany"], "block": true}]`},
		{"rules[0].time", `"rules": [{"time": {"from": "2030-01-01T00:00:00Z", "tz": "\u0000"}, "block": true}]`},
		{"rules", `"rules": [{"contry": ["DE"], "block": true}]`}, {"colour", `"colour": "red"`}, {"colour", `"colour": null`},
	} {
		for _, route := range [][2]string{{"POST", "/v1/links"}, {"PATCH", path}} {
			wantFault(t, st.Do(t, api, route[0], route[1], "{"+someURL+", "+c[1]+"}"), c[0], "")
		}
	}
	for _, c := range [][2]string{{"domain", `"unknown.example"`}, {"code_style", `"long"`}, {"lifetime", `"short"`}, {"clicks", `-1`}, {"password_hash", `"x"`}} {
		wantFault(t, st.Do(t, api, "POST", "/v1/links", fmt.Sprintf(`{%s, %q: %s}`, someURL, c[0], c[1])), c[0], "")
	}
	for _, field := range []string{"code", "URL"} {
		wantFault(t, st.Do(t, api, "PATCH", path, st.Object{field: "example.com"}), field, "")
	}
	for _, body := range []string{"", "{", "[]", "null", "url=https://example.com/", "{" + someURL + "} {}", "{\"title\": \"\xff\"}", `{"rules":` + strings.Repeat("[", 20_000)} {
		if got := st.Do(t, api, "POST", "/v1/links", body); got.Status/100 != 4 || faultyField(got) != "body" {
			t.Errorf("%.20q: got %s, want a problem about the body", body, got)
		}
	}
	for _, c := range [][2]string{
		{"limit", "/v1/links?limit=0"}, {"limit", "/v1/links?limit=1001"}, {"status", "/v1/links?status=gone"}, {"q", "/v1/links?q=%00"}, {"tag", "/v1/links?tag=%ff"},
		{"cursor", "/v1/links?cursor=x"}, {"cursor", "/v1/links?cursor=" + cursorOf(`{"c": "\u0000"}`)}, {"cursor", "/v1/clicks?cursor=x"},
		{"tz", "/v1/stats?tz=Mars/Olympus"}, {"from", "/v1/stats?from=yesterday"}, {"to", "/v1/stats?from=2030-01-02&to=2029-01-01"},
		{"interval", "/v1/stats?interval=hour&from=2000-01-01&to=2030-01-01"}, {"format", path + "/qr?format=gif"}, {"size", path + "/qr?size=1"},
	} {
		wantFault(t, st.Do(t, api, "GET", c[1], nil), c[0], "")
	}
	wantListed(t, api, "", link.Code)
	wantFields(t, st.Call[st.Object](t, api, "GET", path, nil), `"version": 1`)
}

// cursorOf makes a cursor that is well-formed outside, whatever is inside.
func cursorOf(text string) string { return "1" + base64.RawURLEncoding.EncodeToString([]byte(text)) }

func contradictionsAreRefused(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	for _, c := range [][3]string{
		{"expires_at", "after starts_at", `"starts_at": "2031-01-01T00:00:00Z", "expires_at": "2030-01-01T00:00:00Z"`},
		{"lifetime", "expires_at", `"lifetime": "temporary", "expires_at": "2090-01-01T00:00:00Z"`},
		{"lifetime", "ends_at", `"lifetime": "campaign", "campaign": "endless"`},
		{"redirect_status", "max_clicks", `"redirect_status": 301, "max_clicks": 1`},
		{"redirect_status", "expires_at", `"redirect_status": 308, "lifetime": "temporary"`},
		{"redirect_status", "rules", `"redirect_status": 301, "rules": [{"os": ["ios"], "block": true}]`},
		{"code_style", "code", `"code": "given", "code_style": "random"`},
		{"utm.source", "already", `"url": "https://example.com/?utm_source=a", "utm": {"source": "b"}`},
		{"rules[0]", "", `"rules": [{"os": ["ios"], "block": true, ` + someURL + `}]`},
		{"rules[1]", "never reached", `"rules": [{` + someURL + `}, {"os": ["ios"], "block": true}]`},
	} {
		wantFault(t, st.Do(t, api, "POST", "/v1/links", "{"+someURL+", "+c[2]+"}"), c[0], c[1])
	}
	wantFault(t, st.Do(t, api, "POST", "/v1/domains", `{"name": "both.example", "not_found_url": "a.example", "cutover_url": "b.example"}`), "cutover_url", "not_found_url")
	wantListed(t, api, "")
	permanent := st.Create(t, api, st.Object{"url": "https://example.com/", "redirect_status": 301})
	wantFault(t, st.Do(t, api, "PATCH", "/v1/links/"+permanent.Code, st.Object{"password": "p"}), "redirect_status", "password")
}

func sizesHoldToTheByte(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	pad := func(text, filler string, size int) string { return text + strings.Repeat(filler, size-len(text)) }
	wantStatus(t, st.Do(t, api, "POST", "/v1/links", st.Object{"url": pad("https://example.com/", "x", 16<<10)}), 201)
	wantFault(t, st.Do(t, api, "POST", "/v1/links", st.Object{"url": pad("https://example.com/", "x", 16<<10+1)}), "url", "16 KiB")

	wantStatus(t, st.Do(t, api, "POST", "/v1/links", pad("{"+someURL+"}", " ", 1<<20)), 201)
	large := st.Do(t, api, "POST", "/v1/links", pad("{"+someURL+"}", " ", 1<<20+1))
	wantStatus(t, large, 413)
	wantWords(t, large.Body, "body: ", "1 MiB")

	wantStatus(t, st.Do(t, api, "GET", "/v1/me", nil, "X-Filler", strings.Repeat("x", 31<<10)), 200)
	large = st.Do(t, api, "GET", "/v1/me", nil, "X-Filler", strings.Repeat("x", 32<<10))
	wantStatus(t, large, 431)
	wantWords(t, large.Body, "32 KiB")
}
