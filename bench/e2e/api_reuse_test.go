package e2e

import (
	"fmt"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// on returns a client for the same key at a control instance.
func (w tenant) on(c *stack.Control) stack.Client { return stack.Client{URL: c.API.URL, Key: w.Key} }

func reuseNeedsAnUntouchedLink(t *testing.T, s *stack.Stack) {
	w, bare := newTenant(t, s), st.Object{"url": "https://example.com/reuse"}
	seen := map[string]bool{}
	wantNew := func(after string, body any) string {
		t.Helper()
		code := st.Call[stack.Link](t, w.Client, "POST", "/v1/links", body).Code
		if seen[code] {
			t.Errorf("%s: %s was reused", after, code)
		}
		seen[code] = true
		return code
	}
	code := wantNew("at first", bare)
	for _, option := range []string{`"reuse": false`, `"title": "t"`, `"tags": ["t"]`, `"code_style": "random"`, `"max_clicks": 1`, `"lifetime": "temporary"`} {
		wantNew("with "+option, `{"url": "https://example.com/reuse", `+option+`}`)
	}
	for _, change := range [][2]string{{"PATCH", `{"title": "edited"}`}, {"PATCH", `{"disabled": true}`}, {"DELETE", ""}} {
		again := st.Do(t, w.on(s.Controls[1]), "POST", "/v1/links", bare)
		wantStatus(t, again, 200)
		wantWords(t, again.Body, `"code":"`+code+`"`, `"reused":true`)
		st.Call[st.Object](t, w.Client, change[0], "/v1/links/"+code, change[1])
		code = wantNew(fmt.Sprint("after ", change), bare)
	}
}

func idempotencyKeyGivesOneLink(t *testing.T, s *stack.Stack) {
	w, draft := newTenant(t, s), st.Object{"url": "https://example.com/once", "title": "once"}
	statuses := inParallel(t, 30, func(i int) (stack.Answer, error) {
		return w.on(s.Controls[i%2]).Do(t.Context(), "POST", "/v1/links", draft, "Idempotency-Key", "k1")
	})
	if statuses[201] != 30 {
		t.Errorf("got %v, want 30 × 201", statuses)
	}
	link := st.Call[stack.Link](t, w.Client, "POST", "/v1/links", draft, "Idempotency-Key", "k1")
	wantFault(t, st.Do(t, w.Client, "POST", "/v1/links", st.Object{"url": "https://example.com/other"}, "Idempotency-Key", "k1"), "Idempotency-Key", "different request")
	wantListed(t, w.Client, "", link.Code)

	// A replay does not meet its own code, and a refusal does not use a key up.
	draft["code"] = link.Code
	wantStatus(t, st.Do(t, w.Client, "POST", "/v1/links", draft, "Idempotency-Key", "k2"), 409)
	draft["code"] = "replayed"
	for range 2 {
		wantStatus(t, st.Do(t, w.Client, "POST", "/v1/links", draft, "Idempotency-Key", "k2"), 201)
	}
	wantListed(t, w.Client, "", "replayed", link.Code)
}
