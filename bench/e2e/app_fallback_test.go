package e2e

import (
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAnExpiredLinkThatFallsBackToAnAppHidesItsDestination(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{ControlArgs: []string{"--allowed-schemes", "https,shop"}})
	st.Create(t, s.API, st.Object{
		"code": "over", "url": "https://secret.example/", "password": "open sesame",
		"expires_at": time.Now().Add(-time.Hour), "fallback_url": "shop://home",
	})
	page := st.Visit(t, s.Edges[0], "/over").Body
	wantWords(t, page, `id="app" href="shop://home"`)
	if strings.Contains(page, "secret.example") {
		t.Error("the page gives the destination away, with no password")
	}
	explained := st.Do(t, s.API, "POST", "/v1/links/over/explain", st.Object{"user_agent": stack.Browser}).Body
	wantWords(t, explained, `"status":200,"url":"shop://home","rule"`)
}
