package e2e

import (
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAdaptersAgreeWithV1(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	for name, test := range map[string]func(*testing.T, stack.Client){
		"a deleted bitlink names no other link":    deletedBitlinkNamesNoOther,
		"a back-half gets round no rate limit":     backHalfGetsRoundNoRateLimit,
		"rules keep their names through Shlink":    rulesKeepNamesThroughShlink,
		"Shlink finds a tag in any case":           shlinkFindsTagInAnyCase,
		"Shlink hands out no recipient's own link": shlinkHandsOutNoPersonalLink,
		"YOURLS counts imported clicks":            yourlsCountsImportedClicks,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTenant(t, s).Client) })
	}
}

func deletedBitlinkNamesNoOther(t *testing.T, c stack.Client) {
	// The name is only stored: nothing connects to it.
	st.Call[st.Object](t, c, "POST", "/v1/domains", st.Object{"name": "bit.ly"})
	st.Create(t, c, st.Object{"domain": "bit.ly", "code": "twin", "url": "https://example.com/imported"})
	st.Create(t, c, st.Object{"code": "twin", "url": "https://example.com/own"})
	wantAnswer(t, st.Do(t, c, "DELETE", "/v4/bitlinks/bit.ly/twin", nil), 200, "bit.ly")
	for _, method := range []string{"GET", "DELETE"} {
		wantStatus(t, st.Do(t, c, method, "/v4/bitlinks/bit.ly/twin", nil), 404)
	}
	wantListed(t, c, "", "twin")
}

func backHalfGetsRoundNoRateLimit(t *testing.T, c stack.Client) {
	link := st.Create(t, c, st.Object{"url": "https://example.com/", "rate_limit": st.Object{"requests": 5}})
	wanted := st.Object{"custom_bitlink": "bit.ly/unlimited", "bitlink_id": link.ShortURL}
	wantAnswer(t, st.Do(t, c, "POST", "/v4/custom_bitlinks", wanted), 400, "limit")
}

func rulesKeepNamesThroughShlink(t *testing.T, c stack.Client) {
	code := st.Call[stack.Link](t, c, "POST", "/v1/links", `{`+someURL+`, "rules": [
		{"name": "iphone", "os": ["ios"], "url": "https://example.com/ios"},
		{"name": "german", "language": ["de"], "url": "https://example.com/de"}]}`).Code
	wantStatus(t, askShlink(t, c, "POST /short-urls/"+code+"/redirect-rules", `{"redirectRules": [
		{"longUrl": "https://example.com/fr", "conditions": [{"type": "language", "matchValue": "fr"}]},
		{"longUrl": "https://example.com/neu", "conditions": [{"type": "language", "matchValue": "de"}]},
		{"longUrl": "https://example.com/ios", "conditions": [{"type": "device", "matchValue": "ios"}]}]}`), 200)
	wantFields(t, st.Call[st.Object](t, c, "GET", "/v1/links/"+code, nil), `"rules": [
		{"id": "rule 1", "language": ["fr"], "url": "https://example.com/fr"},
		{"id": "german", "name": "german", "language": ["de"], "url": "https://example.com/neu"},
		{"id": "iphone", "name": "iphone", "os": ["ios"], "url": "https://example.com/ios"}]`)
}

func shlinkFindsTagInAnyCase(t *testing.T, c stack.Client) {
	code := st.Create(t, c, st.Object{"url": "https://example.com/", "tags": []string{"Spring"}}).Code
	wantListed(t, c, "tag=spring", code)
	wantAnswer(t, askShlink(t, c, "GET /short-urls?tags[]=spring", nil), 200, `"totalItems":1}`)
	wantAnswer(t, askShlink(t, c, "GET /short-urls?excludeTags[]=spring", nil), 200, `"totalItems":0}`)
}

func shlinkHandsOutNoPersonalLink(t *testing.T, c stack.Client) {
	code := st.Create(t, c, st.Object{"url": "https://example.com/", "external_id": "ann", "forward_query": true}).Code
	const find = `{"findIfExists": true, ` + someLongURL
	if got := askShlink(t, c, "POST /short-urls", find+`}`); got.Status != 200 || strings.Contains(got.Body, code) {
		t.Errorf("got %s, want a new link", got)
	}
	wantAnswer(t, askShlink(t, c, "POST /short-urls", find+`, "customSlug": "`+code+`"}`), 200, code)
}

func yourlsCountsImportedClicks(t *testing.T, c stack.Client) {
	code := st.Create(t, c, st.Object{"url": "https://example.com/", "clicks": 41}).Code
	wantAnswer(t, askYOURLS(t, c, "action=stats&limit=1"), 200, code, `"total_clicks":41`)
}
