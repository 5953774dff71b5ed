// Package browser tests the dashboard in real Chromium, against the built programs.
package browser

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

const password = "a long enough password"

func TestMain(m *testing.M) {
	defer stopSpareBrowsers()
	st.Main(m)
}

// invite returns the path of a new invitation. With no role, the first is the operator's.
func invite(t *testing.T, api stack.Client, fields st.Object) string {
	t.Helper()
	return strings.TrimPrefix(st.Call[struct{ URL string }](t, api, "POST", "/v1/invitations", fields).URL, api.URL)
}

// member uses the dashboard as a script would, with no browser.
type member struct {
	t      *testing.T
	site   stack.Client
	cookie string
}

func join(t *testing.T, api stack.Client, email, role string) member {
	t.Helper()
	m := member{t: t, site: stack.Client{URL: api.URL}}
	answer := m.post(invite(t, api, st.Object{"email": email, "role": role}), "password", password)
	if m.cookie, _, _ = strings.Cut(answer.Header.Get("Set-Cookie"), ";"); answer.Status != http.StatusSeeOther {
		t.Fatalf("joining: %s", answer)
	}
	return m
}

func (m member) get(path string) stack.Answer {
	m.t.Helper()
	return st.Do(m.t, m.site, "GET", path, nil, "Cookie", m.cookie)
}

// post sends a form of names and values in turn.
func (m member) post(path string, pairs ...string) stack.Answer {
	m.t.Helper()
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return st.Do(m.t, m.site, "POST", path, form.Encode(), "Cookie", m.cookie, "Content-Type", "application/x-www-form-urlencoded")
}

func want(t *testing.T, got stack.Answer, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Body, text) {
		_, content, _ := strings.Cut(got.Body, "<main")
		t.Errorf("got %d %s %.600s, want %d with %q", got.Status, got.Location(), content, status, text)
	}
}
