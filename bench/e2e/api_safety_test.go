package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/control/googletest"
)

// wantRefusedEverywhere tries a destination at each place where one can enter a workspace.
func wantRefusedEverywhere(t *testing.T, w tenant, destination, reason string) {
	t.Helper()
	link := st.Create(t, w.Client, st.Object{"url": "https://example.com/", "campaign": "open"})
	domain := strings.ToLower(link.Code) + ".example"
	for field, settings := range map[string]string{
		"url":                   `"url": %q`,
		"fallback_url":          someURL + `, "fallback_url": %q`,
		"rules[0].url":          someURL + `, "rules": [{"os": ["ios"], "url": %q}]`,
		"rules[0].split[1].url": someURL + `, "rules": [{"split": [{` + someURL + `}, {"url": %q}]}]`,
	} {
		body := "{" + fmt.Sprintf(settings, destination) + "}"
		wantFault(t, st.Do(t, w.Client, "POST", "/v1/links", body), field, reason)
		wantFault(t, st.Do(t, w.Client, "PATCH", "/v1/links/"+link.Code, body), field, reason)
		wantWords(t, sendRows(t, w.Client, "", []string{body})[0].Error, field, reason)
	}
	imported := fmt.Sprintf(`{"code": "tomb", "deleted": true, "created_at": "2020-01-01T00:00:00Z", "fallback_url": %q}`, destination)
	wantWords(t, sendRows(t, w.Client, "", []string{imported})[0].Error, "fallback_url", reason)
	wantFault(t, st.Do(t, w.Client, "POST", "/v1/campaigns/open/jobs", st.Object{"action": "retarget", "url": destination}), "url", reason)
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": domain})
	for _, field := range []string{"root_url", "not_found_url", "cutover_url"} {
		wantFault(t, st.Do(t, w.Client, "POST", "/v1/domains", st.Object{"name": "new." + domain, field: destination}), field, reason)
		wantFault(t, st.Do(t, w.Client, "PATCH", "/v1/domains/"+domain, st.Object{field: destination}), field, reason)
	}
}

func awaitHeld(t *testing.T, api stack.Client, code string) {
	t.Helper()
	st.Eventually(t, code+" is blocked", func() bool { return st.Call[stack.Link](t, api, "GET", "/v1/links/"+code, nil).Status == "blocked" })
}

func policyCoversEveryWayIn(t *testing.T, s *stack.Stack) {
	w, bad := newTenant(t, s), st.Object{"url": "https://sub.bad.example.com/"}
	stored, edited := st.Create(t, w.Client, bad), st.Create(t, w.Client, st.Object{"url": "https://elsewhere.example/"})
	st.Call[stack.Link](t, w.Client, "PATCH", "/v1/links/"+edited.Code, st.Object{"url": "https://example.com/"})
	st.Call[st.Object](t, w.Client, "PUT", "/v1/policy", `{"allowed_schemes": ["https"], "allowed_hosts": ["example.com"], "blocked_hosts": ["bad.example.com"]}`)
	for destination, reason := range map[string]string{"http://example.com/": "allows only https", "https://notexample.com/": "not among", "https://Sub.B%41D.example.com./": "blocks"} {
		wantRefusedEverywhere(t, w, destination, reason)
	}
	wantFault(t, st.Do(t, w.Client, "POST", "/v1/links/"+edited.Code+"/restore", st.Object{"version": 1}), "url", "not among")
	awaitHeld(t, w.Client, stored.Code)
	st.Create(t, newTenant(t, s).Client, bad)

	st.Call[st.Object](t, w.Client, "PUT", "/v1/policy", `{"allowed_schemes": ["ftp"]}`)
	wantFault(t, st.Do(t, w.Client, "POST", "/v1/links", st.Object{"url": "ftp://example.com/"}), "url", "this installation")
	wantFault(t, st.Do(t, w.Client, "PUT", "/v1/policy", `{"allowed_schemes": ["javascript"]}`), "allowed_schemes", "never")
}

func reservedWordsAreNoCodes(t *testing.T, s *stack.Stack) {
	api := newTenant(t, s).Client
	for _, code := range []string{"admin", "LOGIN", "big-bullshit-sale"} {
		wantFault(t, st.Do(t, api, "POST", "/v1/links", st.Object{"code": code, "url": "https://example.com/"}), "code", "reserved")
	}
	st.Create(t, api, st.Object{"code": "classic", "url": "https://example.com/"})

	// An import keeps a printed code, but only for whoever answers for the domain.
	imported := st.Object{"code": "support", "url": "https://example.com/", "created_at": "2020-01-01T00:00:00Z"}
	wantFault(t, st.Do(t, api, "POST", "/v1/links", imported), "code", "reserved")
	st.Call[st.Object](t, api, "POST", "/v1/domains", st.Object{"name": "words.example"})
	wantStatus(t, st.Do(t, api, "POST", "/v1/links?domain=words.example", imported), 201)
}

func TestHarmfulDestinations(t *testing.T) {
	t.Parallel()
	const googleKey, flagged = "a-key-for-the-stand-in", "https://flagged.example/page"
	google := googletest.New(googleKey)
	defer google.Close()
	google.Flag(flagged, "MALWARE")
	list := filepath.Join(t.TempDir(), "hosts.txt")
	st.Must(t, os.WriteFile(list, []byte("0.0.0.0 listed.example\n"), 0o600))
	s := st.Start(t, stack.Options{ControlArgs: []string{
		"--blocklist", list, "--blocked-hosts", "banned.example", "--checker-url", google.URL, "--safe-browsing-key", googleKey, "--rescan-every", "1s", "--log-level", "debug",
	}})
	w := newTenant(t, s)

	t.Run("are refused at every way in", func(t *testing.T) {
		for destination, reason := range map[string]string{"https://www.listed.example/": "harmful", "https://banned.example/": "installation blocks", flagged: "Google"} {
			wantRefusedEverywhere(t, w, destination, reason)
		}
	})
	t.Run("are blocked once listed, until the operator releases them", func(t *testing.T) {
		link := st.Create(t, w.Client, st.Object{"url": "https://later.example/"})
		st.Must(t, os.WriteFile(list, []byte("0.0.0.0 listed.example\n0.0.0.0 later.example\n"), 0o600))
		awaitHeld(t, w.Client, link.Code)
		st.Settle(t, s)
		wantStatus(t, st.Visit(t, s.Edges[0], "/"+link.Code), 403)
		wantWords(t, st.Do(t, w.Client, "GET", "/v1/reviews", nil).Body, link.Code, "later.example", `"state":"blocked"`)
		wantFields(t, st.Call[st.Object](t, w.Client, "PATCH", "/v1/links/"+link.Code, st.Object{"disabled": false, "title": "t"}), `"status": "blocked"`)

		release := st.Object{"code": link.Code, "action": "release"}
		wantStatus(t, st.Do(t, w.Client, "POST", "/v1/reviews", release), 403)
		st.Call[st.Object](t, s.API, "POST", fmt.Sprint("/v1/reviews?workspace_id=", w.ID), release)
		// Once a younger link is blocked, a rescan has passed this one.
		younger := st.Create(t, w.Client, st.Object{"url": "https://turned.example/"})
		google.Flag(younger.URL, "SOCIAL_ENGINEERING")
		awaitHeld(t, w.Client, younger.Code)
		st.Settle(t, s)
		wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code), link.URL)
	})
	t.Run("meet the chosen outcome in an outage", func(t *testing.T) {
		strict := w.on(addControl(t, s, "--safe-browsing-key=", "--web-risk-key", googleKey, "--checker-outage", "refuse"))
		wantFault(t, st.Do(t, strict, "POST", "/v1/links", st.Object{"url": flagged}), "url", "Google")
		google.SetDown(true)
		draft := st.Object{"url": "https://unchecked.example/"}
		google.Flag("https://unchecked.example/", "MALWARE")
		if got := st.Do(t, strict, "POST", "/v1/links", draft); got.Status != 503 || got.Header.Get("Retry-After") == "" {
			t.Errorf("got %s, want 503 with Retry-After", got)
		}
		link := st.Create(t, w.Client, draft)
		google.SetDown(false)
		awaitHeld(t, w.Client, link.Code)
		wantNoSecrets(t, s, googleKey)
	})
}
