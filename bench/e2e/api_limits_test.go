package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// addControl starts an instance with flags of its own, until the test ends.
func addControl(t *testing.T, s *stack.Stack, args ...string) *stack.Control {
	t.Helper()
	c, err := s.AddControl(t.Context(), args...)
	t.Cleanup(c.Stop)
	st.Must(t, err)
	return c
}

func wantLimited(t *testing.T, got stack.Answer, policy string) {
	t.Helper()
	wantStatus(t, got, 429)
	wantWords(t, got.Header.Get("RateLimit"), fmt.Sprintf("%q;r=0;", policy))
	if wait, err := strconv.Atoi(got.Header.Get("Retry-After")); err != nil || wait < 1 || wait > 60 {
		t.Errorf("Retry-After is %q", got.Header.Get("Retry-After"))
	}
}

func rateLimitsHoldAcrossInstances(t *testing.T, s *stack.Stack) {
	flags := []string{"--api-rate-limit", "6", "--api-workspace-rate-limit", "8", "--api-address-rate-limit", "2", "--trusted-proxies", "127.0.0.1"}
	controls := []*stack.Control{addControl(t, s, flags...), addControl(t, s, flags...)}
	w := newTenant(t, s)
	for i := range 6 {
		got := st.Do(t, w.on(controls[i%2]), "GET", "/v1/me", nil)
		wantStatus(t, got, 200)
		wantWords(t, got.Header.Get("RateLimit")+" "+got.Header.Get("RateLimit-Policy"), fmt.Sprintf(`"key";r=%d;`, 5-i), `"key";q=6;w=60`)
	}
	for _, c := range controls {
		wantLimited(t, st.Do(t, w.on(c), "GET", "/v1/me", nil), "key")
	}
	w.Key = st.Call[madeKey](t, s.API, "POST", "/v1/keys", st.Object{"name": "second", "workspace_id": w.ID}).Key
	for _, c := range controls {
		wantStatus(t, st.Do(t, w.on(c), "GET", "/v1/me", nil), 200)
	}
	wantLimited(t, st.Do(t, w.on(controls[0]), "GET", "/v1/me", nil), "workspace")

	w = newTenant(t, s)
	create := func(c *stack.Control, path, address string) stack.Answer {
		return st.Do(t, w.on(c), "POST", path, `{"reuse": false, `+someURL+`}`, "X-Forwarded-For", address)
	}
	wantStatus(t, create(controls[0], "/v1/links", "2001:db8::1"), 201)
	wantStatus(t, create(controls[1], "/v1/links/bulk", "2001:db8::2"), 200)
	wantLimited(t, create(controls[0], "/v1/links", "2001:db8::3"), "address")
	wantStatus(t, create(controls[0], "/v1/links", "203.0.113.9"), 201)
}

func failedSignInsAreLimited(t *testing.T, s *stack.Stack) {
	c := addControl(t, s, "--api-sign-in-limit", "3", "--trusted-proxies", "127.0.0.1")
	known, untried := newTenant(t, s).Key, newTenant(t, s).Key
	ask := func(key, address string) stack.Answer {
		return st.Do(t, stack.Client{URL: c.API.URL, Key: key}, "GET", "/v1/me", nil, "X-Forwarded-For", address)
	}
	wantStatus(t, ask(known, "203.0.113.1"), 200)
	for i := range 3 {
		wantStatus(t, ask(fmt.Sprint("guess", i), "203.0.113.1"), 401)
	}
	wantLimited(t, ask("guess", "203.0.113.1"), "sign-in")
	// A right guess must look like a wrong one, but a neighbour who was at work goes on.
	wantLimited(t, ask(untried, "203.0.113.1"), "sign-in")
	wantStatus(t, ask(known, "203.0.113.1"), 200)
	wantStatus(t, ask(untried, "203.0.113.2"), 200)
}
