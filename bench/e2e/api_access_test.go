package e2e

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func workspacesShareNothing(t *testing.T, s *stack.Stack) {
	ours, theirs := newTenant(t, s), newTenant(t, s)
	bare, labelled := st.Object{"url": "https://example.com/same"}, st.Object{"url": "https://example.com/same", "tags": []string{"x"}, "campaign": "x", "external_id": "x"}
	var codes [2][]string
	for i, w := range []tenant{ours, theirs} {
		codes[i] = []string{
			st.Create(t, w.Client, bare).Code,
			st.Call[stack.Link](t, w.Client, "POST", "/v1/links", labelled, "Idempotency-Key", "same").Code,
			sendRows(t, w.Client, "", []string{`{"external_id": "y", ` + someURL + `}`})[0].Code,
		}
	}
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+codes[0][1]), "https://example.com/same")
	awaitClicks(t, ours.Client, "/v1/links/"+codes[0][1], 1, 0)
	st.Call[st.Object](t, ours.Client, "POST", "/v1/domains", st.Object{"name": "ours.example"})

	for _, scope := range []string{"", "tag=x", "campaign=x", "domain=localhost", "device=mobile"} {
		wantFields(t, st.Call[st.Object](t, ours.Client, "GET", "/v1/stats?"+scope, nil), `"clicks": 1`)
		wantFields(t, st.Call[st.Object](t, theirs.Client, "GET", "/v1/stats?"+scope, nil), `"clicks": 0, "visitors": 0`)
		for _, route := range []string{"links", "export", "stats/top", "clicks"} {
			body := st.Do(t, theirs.Client, "GET", "/v1/"+route+"?"+scope, nil).Body
			if slices.ContainsFunc(append(codes[0], "ours.example"), func(name string) bool { return strings.Contains(body, name) }) {
				t.Errorf("/v1/%s?%s names another workspace's things: %s", route, scope, body)
			}
		}
	}
	for _, q := range []string{codes[0][0], s.Edges[0].URL + "/" + codes[0][0]} {
		wantListed(t, theirs.Client, "q="+q)
	}
	wantStatus(t, st.Do(t, theirs.Client, "GET", "/v1/stats?code="+codes[0][1], nil), 404)
	wantFault(t, st.Do(t, theirs.Client, "POST", "/v1/links?domain=ours.example", bare), "domain", "")
	if got := sendRows(t, theirs.Client, "", []string{`{"code": "` + codes[0][0] + `", "url": "https://example.com/same"}`}); got[0].Error == "" {
		t.Errorf("a bulk row adopted another workspace's link: %+v", got)
	}

	wantStatus(t, st.Do(t, ours.Client, "PATCH", "/v1/domains/ours.example", st.Object{"shared": true}), 403)
	st.Call[st.Object](t, s.API, "PATCH", "/v1/domains/ours.example", st.Object{"shared": true})
	wantStatus(t, st.Do(t, theirs.Client, "POST", "/v1/links?domain=ours.example", bare), 201)
	wantStatus(t, st.Do(t, theirs.Client, "PATCH", "/v1/domains/ours.example", st.Object{"root_url": "https://example.com/"}), 403)
	wantListed(t, ours.Client, "domain=ours.example")
}

// wantEndedBy polls a key. A slow machine cannot fail it: only a request that began after the deadline and passed does.
func wantEndedBy(t *testing.T, api stack.Client, deadline time.Time) {
	t.Helper()
	st.Eventually(t, "the key is refused", func() bool {
		late := time.Now().After(deadline)
		got := st.Do(t, api, "GET", "/v1/me", nil)
		if late && got.Status != 401 {
			t.Fatalf("past its end, the key got %s", got)
		}
		return got.Status == 401
	})
}

func keysEndEverywhere(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	key := st.Call[madeKey](t, w.Client, "POST", "/v1/keys", st.Object{"name": "revoked"})
	holder := tenant{Client: stack.Client{Key: key.Key}}
	for _, c := range s.Controls[:2] {
		wantFields(t, st.Call[st.Object](t, holder.on(c), "GET", "/v1/me", nil), `"role": "editor"`)
	}
	if listed := st.Do(t, w.Client, "GET", "/v1/keys", nil).Body; strings.Contains(listed, key.Key) || strings.Contains(listed, `"last_used_at":null`) {
		t.Errorf("the list shows a key, or lacks its last use: %s", listed)
	}
	wantStatus(t, st.Do(t, w.Client, "DELETE", fmt.Sprint("/v1/keys/", key.ID), nil), 204)
	revoked := time.Now()
	wantEndedBy(t, holder.on(s.Controls[0]), revoked)
	wantEndedBy(t, holder.on(s.Controls[1]), revoked.Add(time.Second))

	wantFault(t, st.Do(t, w.Client, "POST", "/v1/keys", st.Object{"name": "k", "expires_at": revoked}), "expires_at", "past")
	wantFault(t, st.Do(t, w.Client, "POST", "/v1/keys", st.Object{"name": "k", "role": "operator"}), "role", "")
	expiry := time.Now().Add(2 * time.Second)
	holder.Key = st.Call[madeKey](t, w.Client, "POST", "/v1/keys", st.Object{"name": "brief", "expires_at": expiry}).Key
	wantEndedBy(t, holder.on(s.Controls[1]), expiry)
	if time.Now().Before(expiry.Truncate(time.Microsecond)) {
		t.Error("the key ended before its time")
	}
}

func auditSaysWhoChangedWhat(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	editor := w.withRole(t, "editor")
	st.Create(t, editor, st.Object{"code": "audited", "url": "https://example.com/"})
	st.Call[st.Object](t, editor, "PATCH", "/v1/links/audited", st.Object{"title": "t", "password": "hidden"})
	wantStatus(t, st.Do(t, editor, "PATCH", "/v1/links/audited", st.Object{"url": ""}), 422)
	st.Call[st.Object](t, s.API, "DELETE", fmt.Sprint("/v1/links/audited?workspace_id=", w.ID), nil)

	type entry struct {
		Actor, Action, Detail string
		Subjects              []string
	}
	name := func(c stack.Client) string { return st.Call[struct{ Name string }](t, c, "GET", "/v1/me", nil).Name }
	link := []string{"localhost/audited"}
	want := []entry{
		{"operator", "link.deleted", "", link}, {name(editor), "link.changed", "password, title", link}, {name(editor), "link.created", "", link},
		{name(w.Client), "key.created", "editor (editor)", []string{name(editor)}},
	}
	if got := st.Call[listOf[entry]](t, w.Client, "GET", "/v1/audit?limit=4", nil).Items; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func listenersKeepToTheirOwn(t *testing.T, s *stack.Stack) {
	internal := s.Controls[0].Ops
	for _, path := range []string{wire.PathFeed, wire.PathSnapshot, wire.PathAdmit, "/metrics"} {
		for _, method := range []string{"GET", "POST"} {
			if got := st.Do(t, stack.Client{URL: s.API.URL, Key: s.EdgeToken}, method, path, nil); got.Status < 300 {
				t.Errorf("the API's listener answered %s %s with %s", method, path, got)
			}
		}
	}
	wantStatus(t, st.Do(t, stack.Client{URL: internal, Key: s.AdminKey}, "GET", "/v1/links", nil), 404)
	wantStatus(t, st.Do(t, stack.Client{URL: internal, Key: s.AdminKey}, "POST", wire.PathAdmit, `{}`), 401)
	wantStatus(t, st.Do(t, stack.Client{URL: internal, Key: s.EdgeToken}, "POST", wire.PathAdmit, `{}`), 200)
}

// wantNoSecrets reads every log of a stack.
func wantNoSecrets(t *testing.T, s *stack.Stack, secrets ...string) {
	t.Helper()
	secrets = append(secrets, s.AdminKey, s.EdgeToken, s.CodeSecret)
	for _, address := range []string{s.DatabaseURL, s.RedisURL} {
		u, err := url.Parse(address)
		st.Must(t, err)
		password, _ := u.User.Password()
		secrets = append(secrets, password)
	}
	for _, part := range s.Parts() {
		log, _ := os.ReadFile(part.Log) // only Pipit's own programs have one
		if i := slices.IndexFunc(secrets, func(secret string) bool { return strings.Contains(string(log), secret) }); i >= 0 {
			t.Errorf("%s has the secret %q", part.Log, secrets[i])
		}
	}
}

func noSecretReachesALog(t *testing.T, s *stack.Stack) {
	const password, mistyped = "the-link's-password", "pipit_nearly-a-real-key"
	w, talkative := newTenant(t, s), addControl(t, s, "--log-level", "debug")
	link := st.Create(t, w.on(talkative), st.Object{"url": "https://example.com/", "password": password})
	refusal := st.Do(t, w.on(talkative), "POST", "/v1/links", st.Object{"url": "https://example.com/", "password": password + "\x00"})
	if refusal.Status != 422 || strings.Contains(refusal.Body, password) {
		t.Errorf("got %s, want a refusal that does not repeat the password", refusal)
	}
	wantStatus(t, st.Do(t, stack.Client{URL: talkative.API.URL, Key: mistyped}, "GET", "/v1/links", nil), 401)
	wantStatus(t, st.Do(t, stack.Client{URL: s.Edges[0].URL}, "POST", "/"+link.Code, "password="+password, "Content-Type", "application/x-www-form-urlencoded"), 303)
	wantNoSecrets(t, s, w.Key, password, mistyped)
}
