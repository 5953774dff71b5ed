package e2e

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAdapters(t *testing.T) {
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: []string{"--api-sign-in-limit", "0"}})
	// These add instances, so they run alone.
	t.Run("rate limits are shared with v1", func(t *testing.T) { adaptersShareRateLimits(t, s) })
	t.Run("failed sign-ins are shared with v1", func(t *testing.T) { adaptersShareFailedSignIns(t, s) })
	t.Run("only listed origins may call", func(t *testing.T) { onlyListedOriginsMayCall(t, s) })
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"roles hold":                          adaptersCheckRoles,
		"workspaces share nothing":            adaptersKeepWorkspacesApart,
		"the policy holds":                    adaptersFollowThePolicy,
		"bodies have the same limit":          adaptersLimitBodies,
		"the audit log names the key":         adaptersAreAudited,
		"Shlink names what it refuses":        shlinkNamesWhatItRefuses,
		"Shlink leaves richer settings alone": shlinkLeavesRicherSettingsAlone,
		"Shlink shortens in one step":         shlinkShortensInOneStep,
		"Shlink's pages have a depth":         shlinkPagesHaveADepth,
		"YOURLS keeps text as text":           yourlsKeepsTextAsText,
		"YOURLS reads PHP's forms":            yourlsReadsForms,
		"YOURLS names what it refuses":        yourlsNamesWhatItRefuses,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// askShlink sends the client's key as Shlink's clients do. route is a method and a path under /rest/v3.
func askShlink(t *testing.T, c stack.Client, route string, body any, headers ...string) stack.Answer {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return st.Do(t, stack.Client{URL: c.URL}, method, "/rest/v3"+path, body, append(headers, "X-Api-Key", c.Key)...)
}

// askYOURLS asks for JSON, unless the query has a format.
func askYOURLS(t *testing.T, c stack.Client, query string, headers ...string) stack.Answer {
	t.Helper()
	return st.Do(t, stack.Client{URL: c.URL}, "GET", "/yourls-api.php?"+query+"&format=json&signature="+url.QueryEscape(c.Key), nil, headers...)
}

func wantAnswer(t *testing.T, got stack.Answer, status int, words ...string) {
	t.Helper()
	wantStatus(t, got, status)
	wantWords(t, got.Body, words...)
}

const (
	someLongURL    = `"longUrl": "https://example.com/"`
	someShortening = "action=shorturl&url=https://example.com/"
)

func adaptersCheckRoles(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	code := st.Create(t, w.Client, st.Object{"url": "https://example.com/kept", "tags": []string{"t"}}).Code
	link, viewer, nobody := "/short-urls/"+code, w.withRole(t, "viewer"), stack.Client{URL: w.URL}
	for _, path := range []string{
		"/short-urls", link, link + "/visits", link + "/redirect-rules", "/visits", "/visits/non-orphan", "/tags", "/tags/stats", "/tags/t/visits", "/domains", "/domains/DEFAULT/visits",
	} {
		wantStatus(t, askShlink(t, viewer, "GET "+path, nil), 200)
		wantAnswer(t, askShlink(t, nobody, "GET "+path, nil), 401, "missing-authentication", "X-Api-Key")
	}
	for _, route := range []string{"POST /short-urls", "GET /short-urls/shorten?apiKey=" + viewer.Key, "PATCH " + link, "DELETE " + link, "POST " + link + "/redirect-rules"} {
		wantAnswer(t, askShlink(t, viewer, route, "{"+someLongURL+"}"), 403, "role editor")
	}
	wantAnswer(t, askShlink(t, w.withRole(t, "editor"), "PATCH /domains/redirects", `{"domain": "localhost"}`), 403, "role admin")
	wantAnswer(t, askShlink(t, w.Client, "PATCH /domains/redirects", `{"domain": "localhost"}`), 403, "only the operator")
	for _, action := range []string{"expand", "url-stats", "stats", "db-stats", "version"} {
		wantStatus(t, askYOURLS(t, viewer, "shorturl="+code+"&action="+action), 200)
		wantAnswer(t, askYOURLS(t, nobody, "shorturl="+code+"&action="+action), 403, "signature")
	}
	wantAnswer(t, askYOURLS(t, viewer, someShortening), 403, "role editor")
	wantListed(t, w.Client, "", code)
}

func adaptersKeepWorkspacesApart(t *testing.T, s *stack.Stack) {
	owner, other := newTenant(t, s), newTenant(t, s).Client
	st.Call[st.Object](t, owner.Client, "POST", "/v1/domains", st.Object{"name": "apart.example"})
	made := st.Create(t, owner.Client, st.Object{"url": "https://example.com/", "tags": []string{"private"}, "forward_query": true})
	link := "/short-urls/" + made.Code
	for _, route := range []string{"GET " + link, "PATCH " + link, "DELETE " + link, "GET " + link + "/visits", "GET " + link + "/redirect-rules", "POST " + link + "/redirect-rules"} {
		wantAnswer(t, askShlink(t, other, route, "{}"), 404, "short-url-not-found")
	}
	wantAnswer(t, askShlink(t, other, "GET /tags/private/visits", nil), 404, "tag-not-found")
	wantAnswer(t, askShlink(t, other, "GET /domains/apart.example/visits", nil), 404, "domain-not-found")
	wantAnswer(t, askShlink(t, other, "PATCH /domains/redirects", `{"domain": "apart.example"}`), 404, "domain-not-found")
	wantAnswer(t, askShlink(t, other, "POST /short-urls", `{"domain": "apart.example", `+someLongURL+`}`), 400, `["domain"]`)
	for _, path := range []string{"/short-urls", "/tags", "/tags/stats"} {
		wantAnswer(t, askShlink(t, other, "GET "+path, nil), 200, `"data":[]`)
	}
	wantStatus(t, askYOURLS(t, other, "action=expand&shorturl="+made.ShortURL), 404)
	wantStatus(t, askYOURLS(t, other, "action=url-stats&shorturl="+made.Code), 404)
	wantStatus(t, askYOURLS(t, other, someShortening+"&domain=apart.example"), 400)
	wantAnswer(t, askYOURLS(t, other, "action=db-stats"), 200, `"total_links":0`)
	for _, got := range []stack.Answer{
		askShlink(t, other, "GET /domains", nil), askYOURLS(t, other, "action=stats&filter=last&limit=9"), askShlink(t, other, "POST /short-urls", `{"findIfExists": true, `+someLongURL+`}`),
	} {
		if got.Status != 200 || strings.Contains(got.Body, made.Code) || strings.Contains(got.Body, "apart.example") {
			t.Errorf("another workspace got %s", got)
		}
	}
	entering := fmt.Sprint("GET ", link, "?workspace_id=", owner.ID)
	wantStatus(t, askShlink(t, s.API, entering, nil), 200)
	if got := askShlink(t, other, entering, nil); got.Status != 403 && got.Status != 404 {
		t.Errorf("a key that named another workspace got %s", got)
	}
}

func adaptersFollowThePolicy(t *testing.T, s *stack.Stack) {
	const bad = "https://bad.example.com/"
	w := newTenant(t, s)
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "policy.example"})
	earlier := st.Create(t, w.Client, st.Object{"url": bad, "forward_query": true}).Code
	code := st.Create(t, w.Client, st.Object{"url": "https://example.com/"}).Code
	st.Call[st.Object](t, w.Client, "PUT", "/v1/policy", `{"blocked_hosts": ["bad.example.com"]}`)
	for route, body := range map[string]string{
		"POST /short-urls":                             `{"longUrl": %q, "findIfExists": true}`,
		"PATCH /short-urls/" + code:                    `{"longUrl": %q}`,
		"POST /short-urls/" + code + "/redirect-rules": `{"redirectRules": [{"longUrl": %q, "conditions": [{"type": "device", "matchValue": "ios"}]}]}`,
		"PATCH /domains/redirects":                     `{"domain": "policy.example", "baseUrlRedirect": %q}`,
	} {
		wantAnswer(t, askShlink(t, w.Client, route, fmt.Sprintf(body, bad)), 400, "invalid-data", "blocks")
	}
	wantAnswer(t, askShlink(t, w.Client, "GET /short-urls/shorten?longUrl="+bad+"&apiKey="+w.Key, nil), 400, "longUrl", "blocks")
	wantAnswer(t, askYOURLS(t, w.Client, "action=shorturl&url="+bad), 400, "error:nourl", "blocks")
	wantListed(t, w.Client, "", code, earlier)
}

func adaptersLimitBodies(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	for size, status := range map[int]int{1 << 20: 200, 1<<20 + 1: 413} {
		padded := func(body string) string { return body + strings.Repeat(" ", size-len(body)) }
		wantStatus(t, askShlink(t, w.Client, "POST /short-urls", padded("{"+someLongURL+"}")), status)
		wantStatus(t, postForm(t, w.URL, "", padded(someShortening+"&signature="+w.Key+"&padding=")), status)
	}
}

func adaptersAreAudited(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	editor := w.withRole(t, "editor")
	wantStatus(t, askYOURLS(t, editor, someShortening+"&keyword=audited-y"), 200)
	wantStatus(t, askShlink(t, editor, "POST /short-urls", `{"customSlug": "audited-s", `+someLongURL+`}`), 200)
	wantStatus(t, askShlink(t, editor, "PATCH /short-urls/audited-s", `{"title": "t"}`), 200)
	wantStatus(t, askShlink(t, editor, "DELETE /short-urls/audited-s", nil), 204)
	got := st.Call[listOf[struct {
		Actor, Action string
		Subjects      []string
	}]](t, w.Client, "GET", "/v1/audit?limit=4", nil).Items
	want := fmt.Sprintf("[{%[1]s link.deleted %[2]s} {%[1]s link.changed %[2]s} {%[1]s link.created %[2]s} {%[1]s link.created [localhost/audited-y]}]",
		st.Call[struct{ Name string }](t, editor, "GET", "/v1/me", nil).Name, "[localhost/audited-s]")
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func adaptersShareRateLimits(t *testing.T, s *stack.Stack) {
	c := addControl(t, s, "--api-rate-limit", "3", "--api-address-rate-limit", "3", "--trusted-proxies", "127.0.0.1")
	reader := newTenant(t, s).on(c)
	for _, check := range []func(stack.Answer){
		func(got stack.Answer) { wantStatus(t, got, 200) },
		func(got stack.Answer) { wantLimited(t, got, "key") },
	} {
		check(askShlink(t, reader, "GET /tags", nil))
		check(askYOURLS(t, reader, "action=version"))
		check(st.Do(t, reader, "GET", "/v1/me", nil))
	}
	from := []string{"X-Forwarded-For", "203.0.113.7"}
	createThrice := func() []stack.Answer {
		writer := newTenant(t, s).on(c)
		return []stack.Answer{
			askShlink(t, writer, "POST /short-urls", "{"+someLongURL+"}", from...),
			askShlink(t, writer, "GET /short-urls/shorten?longUrl=example.com&apiKey="+writer.Key, nil, from...),
			askYOURLS(t, writer, someShortening, from...),
		}
	}
	for _, got := range createThrice() {
		wantStatus(t, got, 200)
	}
	for _, got := range createThrice() {
		wantLimited(t, got, "address")
	}
}

func adaptersShareFailedSignIns(t *testing.T, s *stack.Stack) {
	c := addControl(t, s, "--api-sign-in-limit", "3", "--trusted-proxies", "127.0.0.1")
	from, wrong := []string{"X-Forwarded-For", "203.0.113.8"}, stack.Client{URL: c.API.URL, Key: "mistyped"}
	wantStatus(t, askShlink(t, wrong, "GET /tags", nil, from...), 401)
	wantStatus(t, askShlink(t, wrong, "GET /short-urls/shorten?apiKey=mistyped", nil, from...), 401)
	wantStatus(t, askYOURLS(t, wrong, "action=version", from...), 403)
	wantLimited(t, st.Do(t, wrong, "GET", "/v1/me", nil, from...), "sign-in")
	wantLimited(t, askShlink(t, wrong, "GET /tags", nil, from...), "sign-in")
	wantLimited(t, askYOURLS(t, newTenant(t, s).on(c), "action=version", from...), "sign-in")
}

// It asks in every way that can end differently, also while the database is down, which is logged.
func TestKeyInAQueryReachesNoLog(t *testing.T) {
	t.Parallel()
	const mistyped = "pipit_nearly-a-real-key"
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: []string{"--log-level", "debug"}})
	w, talkative := newTenant(t, s), s.Controls[0]
	ask := func(status int) {
		for _, key := range []string{w.Key, mistyped} {
			c := stack.Client{URL: talkative.API.URL, Key: key}
			for _, got := range []stack.Answer{askYOURLS(t, c, someShortening), askShlink(t, c, "GET /short-urls/shorten?longUrl=example.com&apiKey="+key, nil)} {
				if key == w.Key {
					wantStatus(t, got, status)
				}
			}
			for _, got := range []stack.Answer{
				askYOURLS(t, c, "action=none"), askYOURLS(t, c, "action=shorturl&url=%zz"), askYOURLS(t, c, "action=version;x"),
				askShlink(t, c, "GET /short-urls/shorten?x=%zz&apiKey="+key, nil), askShlink(t, c, "GET /none?apiKey="+key, nil),
			} {
				if got.Status < 400 || strings.Contains(got.Body, key) {
					t.Errorf("got %s, want a refusal that does not repeat the key", got)
				}
			}
		}
	}
	ask(200)
	s.Postgres.Stop()
	ask(503)
	wantAnswer(t, askShlink(t, talkative.API, "GET /health", nil), 503, `"fail"`)
	log, err := os.ReadFile(talkative.Log)
	st.Must(t, err)
	wantWords(t, string(log), "the database is not answering")
	wantNoSecrets(t, s, w.Key, mistyped)
}
