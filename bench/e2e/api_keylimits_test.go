package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func (w tenant) limited(t *testing.T, limits st.Object) stack.Client {
	t.Helper()
	limits["name"] = "limited"
	return stack.Client{URL: w.URL, Key: st.Call[madeKey](t, w.Client, "POST", "/v1/keys", limits).Key}
}

// openTo is kept apart from the API's own table. It has the beginnings of the routes that each action opens.
var openTo = map[string][]string{
	"read_links": {"GET /v1/links", "POST /v1/links/{code}/explain", "GET /v1/app-links", "GET /v1/domains/{name}", "GET /v1/campaigns",
		"GET /v1/broken", "GET /v1/export", "POST /v1/verifications", "GET /v1/tag", "GET /v1/rewrites"},
	"create_links": {"POST /v1/links", "POST /v1/messages", "POST /v1/dry-runs", "DELETE /v1/dry-runs"},
	"edit_links": {"PATCH /v1/links", "DELETE /v1/links", "POST /v1/links/{code}/restore", "PATCH /v1/app-links", "PATCH /v1/tags", "DELETE /v1/tags",
		"POST /v1/rewrites", "DELETE /v1/rewrites"},
	"edit_campaigns": {"POST /v1/campaigns", "PATCH /v1/campaigns", "DELETE /v1/campaigns"},
	"read_stats": {"GET /v1/stats", "GET /v1/clicks", "GET /v1/links/{code}/stats", "GET /v1/conversions", "GET /v1/campaigns/{name}/recipients",
		"GET /v1/campaigns/{name}/funnel", "GET /v1/campaigns/{name}/report", "POST /v1/campaigns/{name}/unclicked"},
	"record_conversions": {"POST /v1/conversions"},
	"any":                {"GET /v1/me", "GET /v1/domains", "GET /v1/domains/{name}/codes"},
}

// expectedAction goes by the longest beginning.
func expectedAction(op operation) (action string) {
	longest := 0
	for name, beginnings := range openTo {
		for _, beginning := range beginnings {
			if strings.HasPrefix(op.pattern, beginning) && len(beginning) > longest && (op.Role == "viewer" || op.Role == "editor") {
				action, longest = name, len(beginning)
			}
		}
	}
	return action
}

func everyRouteKeepsToAKeysLimits(t *testing.T, s *stack.Stack) {
	const mark = "classified"
	w, stranger := newTenant(t, s), newTenant(t, s)
	operations, name := furnish(t, s, w, mark), fmt.Sprint("w", w.ID)
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "other." + name + ".example"})
	st.Call[st.Object](t, w.Client, "POST", "/v1/conversions", st.Object{"id": mark, "type": "lead", "campaign": name, "external_id": mark})
	elsewhere := map[string]stack.Client{
		"another campaign's key": w.limited(t, st.Object{"campaigns": []string{"other"}}),
		"another domain's key":   w.limited(t, st.Object{"domains": []string{"Other." + name + ".example"}}),
		"a stranger's key":       stranger.limited(t, st.Object{"campaigns": []string{name}}),
	}
	byAction := map[string]stack.Client{}
	for action := range openTo {
		if action != "any" {
			byAction[action] = w.limited(t, st.Object{"actions": []string{action}})
		}
	}
	own := w.limited(t, st.Object{"campaigns": []string{name, "c", "new"}})
	state := func() string {
		return st.Do(t, w.Client, "GET", "/v1/export", nil).Body + st.Do(t, w.Client, "GET", "/v1/audit", nil).Body
	}
	before := state()

	for _, op := range operations {
		if want := expectedAction(op); op.Action != want {
			t.Fatalf("%s belongs to the action %q, and openTo says %q", op.pattern, op.Action, want)
		}
		for action, key := range byAction {
			if op.Action != action && op.Action != "any" {
				if got := st.Do(t, key, op.method, op.path, op.body); got.Status != 403 {
					t.Errorf("%s by a key for %s: got %s", op.pattern, action, got)
				}
			}
		}
		for who, key := range elsewhere {
			got := st.Do(t, key, op.method, op.path, op.body)
			// A domain is no campaign's secret.
			leaks := strings.Contains(got.Body, mark) && (who != "another campaign's key" || !strings.Contains(op.pattern, "/domains"))
			if leaks || !op.Narrows && got.Status != 403 || got.Status >= 500 {
				t.Errorf("%s by %s: got %s", op.pattern, who, got)
			}
		}
	}
	if after := state(); after != before {
		t.Errorf("keys changed what is beyond their limits, from\n%s\nto\n%s", before, after)
	}

	for _, op := range operations {
		keys := []stack.Client{byAction[strings.Replace(op.Action, "any", "read_links", 1)]}
		if op.Narrows && strings.Contains(op.pattern, "{") {
			keys = append(keys, own)
		}
		for i := 0; i < len(keys) && op.Action != ""; i++ {
			got := st.Do(t, keys[i], op.method, op.path, op.body)
			if got.Status >= 300 && got.Status != 409 && (got.Status != 404 || op.method != "DELETE") {
				t.Errorf("%s by key %d, which it is open to: got %s", op.pattern, i, got)
			}
		}
	}
}

func keysStayWithinTheirCampaigns(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	inside := st.Create(t, w.Client, st.Object{"url": "https://example.com/in", "campaign": "ours", "external_id": "ann"}).Code
	outside := st.Create(t, w.Client, st.Object{"url": "https://example.com/out", "campaign": "theirs", "external_id": "bob"}).Code
	key := w.limited(t, st.Object{"campaigns": []string{"ours"}})
	wantListed(t, key, "", inside)
	wantListed(t, key, "q="+outside)
	wantFault(t, st.Do(t, w.limited(t, st.Object{"campaigns": []string{"a", "b"}}), "GET", "/v1/stats", nil), "campaign", "one of a, b")
	st.Call[st.Object](t, w.Client, "POST", "/v1/conversions", `{"id": "s", "type": "sale", "amount": 5, "currency": "EUR", "campaign": "theirs", "external_id": "bob", "customer_id": "b"}`)
	for request, status := range map[[3]string]int{
		{"POST", "/v1/links", `{"url": "https://example.com/", "campaign": "ours"}`}:                           201,
		{"POST", "/v1/links", `{"url": "https://example.com/"}`}:                                               403,
		{"PATCH", "/v1/links/" + inside, `{"campaign": "theirs"}`}:                                             403,
		{"GET", "/v1/links?campaign=theirs"}:                                                                   403,
		{"GET", "/v1/stats?code=" + outside}:                                                                   404,
		{"POST", "/v1/conversions", `{"id": "1", "type": "lead", "campaign": "ours", "external_id": "ann"}`}:   201,
		{"POST", "/v1/conversions", `{"id": "2", "type": "lead", "campaign": "theirs", "external_id": "bob"}`}: 403,
		{"POST", "/v1/conversions", `{"id": "3", "type": "lead", "customer_id": "b"}`}:                         403,
		{"POST", "/v1/conversions", `{"id": "4", "type": "refund", "amount": 1, "refund_of": "s"}`}:            422,
		{"GET", "/v4/bitlinks/bit.ly/" + inside}:                                                               200,
		{"GET", "/v4/bitlinks/bit.ly/" + outside}:                                                              404,
		{"GET", "/v4/groups/any/tags"}:                                                                         403,
		{"GET", "/rest/v3/short-urls/" + inside}:                                                               200,
		{"GET", "/rest/v3/short-urls/" + outside}:                                                              404,
		{"GET", "/rest/v3/short-urls"}:                                                                         403,
		{"GET", "/yourls-api.php?action=db-stats&signature=" + key.Key}:                                        403,
		{"GET", "/yourls-api.php?action=expand&shorturl=" + outside + "&signature=" + key.Key}:                 404,
	} {
		if got := st.Do(t, key, request[0], request[1], request[2], "X-Api-Key", key.Key); got.Status != status {
			t.Errorf("%.70q: got %s, want %d", request, got, status)
		}
	}
	adopted := sendRows(t, key, "", []string{`{"code": "` + outside + `", "url": "https://example.com/out", "campaign": "ours"}`})
	if !strings.Contains(adopted[0].Error, "is taken") {
		t.Errorf("a bulk row met a link of another campaign, and got %+v", adopted)
	}
	for field, draft := range map[string]string{
		"role": `"role": "admin", "campaigns": ["a"]`, "domains": `"domains": ["nobody.example"]`, "campaigns": `"campaigns": [" "]`,
		"actions": `"role": "viewer", "actions": ["edit_links"]`,
	} {
		wantFault(t, st.Do(t, w.Client, "POST", "/v1/keys", `{"name": "k", `+draft+`}`), field, "")
	}
	wantWords(t, st.Do(t, w.Client, "GET", "/v1/keys", nil).Body, `"limits":{"campaigns":["ours"]}`)
}

func TestAKeyThatOnlyCreatesReadsNoLinkThroughACustomBitlink(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	w := newTenant(t, s)
	target := st.Create(t, w.Client, st.Object{"url": "https://example.com/", "title": "secret"})
	add := st.Object{"custom_bitlink": "bit.ly/second", "bitlink_id": "bit.ly/" + target.Code}
	creating := w.limited(t, st.Object{"actions": []string{"create_links"}})
	wantHidden(t, st.Do(t, creating, "POST", "/v4/custom_bitlinks", add), 403)
	both := w.limited(t, st.Object{"actions": []string{"create_links", "read_links"}})
	wantStatus(t, st.Do(t, both, "POST", "/v4/custom_bitlinks", add), 200)
}

func TestAKeyThatOnlyCreatesLearnsNothingMoreOfALinkThatItMatches(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	w := newTenant(t, s)
	st.Create(t, w.Client, st.Object{
		"code": "known", "url": "https://example.com/", "title": "secret", "tags": []string{"secret"},
		"campaign": "secret", "external_id": "secret",
	})
	const row = `{"code": "known", "url": "https://example.com/"}`
	creating := w.limited(t, st.Object{"actions": []string{"create_links"}})
	got := st.Do(t, creating, "POST", "/v1/links/bulk", row).Body
	wantWords(t, got, `"reused":true`, `"clicks":null`, `"created_by":""`)
	if strings.Contains(got, "secret") {
		t.Errorf("got %s", got)
	}
	both := w.limited(t, st.Object{"actions": []string{"create_links", "read_links"}})
	wantWords(t, st.Do(t, both, "POST", "/v1/links/bulk", row).Body, `"title":"secret"`, `"clicks":0`)
}
