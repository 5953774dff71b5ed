package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAnAdminMakesAWebhookAndReplaysItsDelivery(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !mended.Load() && strings.Contains(string(body), "autumn") {
			w.Header().Set("Retry-After", "3600")
			http.Error(w, "<h1>Down for maintenance</h1>", http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	axe := readAxe(t)
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: []string{"--webhook-allowed-networks", "127.0.0.1/32"}})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	awaitAPI := func(text string) {
		t.Helper()
		st.Eventually(t, "the webhook has "+text, func() bool {
			return strings.Contains(st.Do(t, s.API, "GET", "/v1/webhooks/1/deliveries?limit=1", nil).Body, text)
		})
		b.open("/settings/webhooks/edit?id=1")
	}

	b.open("/settings/webhooks")
	b.fill("url", receiver.URL+"/hooks/pipit")
	b.follow("main button.primary")
	b.awaitText(".chips .error", "needs at least one")
	b.click(`[value="link.created"]`)
	b.follow("main button.primary")
	b.awaitText("#secret", "whsec_")
	b.inspect("webhooks", axe)

	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "spring"})
	awaitAPI(`"state":"delivered"`)
	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "autumn"})
	awaitAPI(`"status":503`)
	b.awaitText("#deliveries code", "<h1>Down for maintenance</h1>")
	b.awaitText("#deliveries", "1 pending, of which 1 failed")
	b.inspect("webhook", axe)
	b.follow("#deliveries .card-title button")
	b.awaitText("#toasts", "Queued 1 message again")
	awaitAPI(`"attempts":1`)
	mended.Store(true)
	b.follow("[name=delivery]")
	awaitAPI(`"state":"delivered"`)

	b.click("#f-paused")
	b.follow("main button.primary")
	want(t, st.Do(t, s.API, "GET", "/v1/webhooks/1", nil), http.StatusOK, `"events":["link.created"],"paused":true`)
	want(t, join(t, s.API, "second@example.com", "admin").post("/settings/webhooks/delete?id=1"), http.StatusSeeOther, "")
	want(t, st.Do(t, s.API, "GET", "/v1/webhooks", nil), http.StatusOK, `"items":[]`)
}
