package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

var receiverOutage = flag.Duration("receiver-outage", 0, "how long the webhook's receiver stays down, at least")

var linkEvents = []string{"link.created", "link.changed", "link.deleted", "link.expired", "link.used_up", "link.blocked"}

func TestWebhooks(t *testing.T) {
	s := st.Start(t, stack.Options{Controls: 2, ControlArgs: append([]string{"--webhook-timeout", "5m"}, allowReceivers...)})
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"each step of a link's life is told once": linkLifeIsTold,
		"many links that end together are told":   manyExpiriesAreTold,
		"clicks come without their visitors":      clicksAreTold,
		"a paused webhook queues, and replays":    pausedWebhookQueues,
		"a slow receiver delays nobody else":      slowReceiverDelaysNobody,
		"bad input names its field":               badWebhookNamesItsField,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func linkLifeIsTold(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	create := func(fields st.Object) string {
		fields["url"], fields["reuse"] = "https://example.com/", false
		return st.Create(t, w.Client, fields).Code
	}
	create(st.Object{"title": "before the webhook"})
	r, stranger := newReceiver(t, w.Client, linkEvents...).start(), newReceiver(t, newTenant(t, s).Client, linkEvents...).start()
	choosy := newReceiver(t, w.Client, "link.blocked").start()
	want := func(kind, code, status string) notice {
		t.Helper()
		n := r.await(kind, code)
		if n.Data.Status != status {
			t.Errorf("%s has the status %s, want %s", kind, n.Data.Status, status)
		}
		return n
	}

	ending, once := create(st.Object{"expires_at": time.Now().Add(3 * time.Second)}), create(st.Object{"max_clicks": 1})
	want("link.created", once, "active")
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+once), "https://example.com/")
	want("link.used_up", once, "used_up")
	st.Call[st.Object](t, w.Client, "PATCH", "/v1/links/"+once, st.Object{"title": "Ünï <b>", "password": "open sesame"})
	if n := want("link.changed", once, "used_up"); n.Data.Title != "Ünï <b>" || strings.Contains(n.body, "sesame") || strings.Contains(n.body, "argon") {
		t.Errorf("the edit came as %s", n.body)
	}
	st.Call[st.Object](t, w.Client, "POST", "/v1/reviews", st.Object{"code": once, "action": "block"})
	want("link.blocked", once, "blocked")
	st.Call[st.Object](t, w.Client, "DELETE", "/v1/links/"+once, nil)
	want("link.deleted", once, "deleted")
	want("link.expired", ending, "expired")

	choosy.await("link.blocked", once)
	if got := []int{len(r.deliveries("")), len(choosy.deliveries("")), len(stranger.deliveries(""))}; !slices.Equal(got, []int{7, 1, 0}) {
		t.Errorf("the webhooks for all events, for blocks and of another workspace have %v deliveries", got)
	}
}

func manyExpiriesAreTold(t *testing.T, s *stack.Stack) {
	const links = 2100 // more than one step takes
	w := newTenant(t, s)
	r := newReceiver(t, w.Client, "link.expired").start()
	row := fmt.Sprintf(`{"url": "https://example.com/", "expires_at": %q}`+"\n", time.Now().Add(8*time.Second).Format(time.RFC3339))
	wantStatus(t, st.Do(t, w.Client, "POST", "/v1/links/bulk", strings.Repeat(row, links)), http.StatusOK)
	st.Eventually(t, "every expiry has come", func() bool { return len(r.notices("link.expired")) >= links })
	r.awaitEmptyQueue()
	wantEachOnce(t, r.notices("link.expired"), links, func(n notice) string { return n.Data.Code })
}

func wantEachOnce[T any](t *testing.T, got []T, count int, name func(T) string) {
	t.Helper()
	names := map[string]bool{}
	for _, item := range got {
		names[name(item)] = true
	}
	if len(got) != count || len(names) != count {
		t.Errorf("got %d, of which %d differ, want %d", len(got), len(names), count)
	}
}

func clicksAreTold(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	r, stranger := newReceiver(t, w.Client, "clicks.recorded").start(), newReceiver(t, newTenant(t, s).Client, "clicks.recorded").start()
	code := st.Create(t, w.Client, st.Object{"url": "https://example.com/"}).Code
	st.Eventually(t, "every instance knows the webhook, and a click comes", func() bool {
		st.Visit(t, s.Edges[0], "/"+code+"?utm_source=poster")
		return len(r.clicks()) > 0
	})
	if c := r.clicks()[0]; c.ID == "" || c.Code != code || c.Domain != "localhost" || c.Device != "mobile" || c.Channel != "poster" {
		t.Errorf("the click came as %+v", c)
	}
	wantNoVisitor(t, r.notices("clicks.recorded")[0].body)
	if got := stranger.deliveries(""); len(got) > 0 {
		t.Errorf("another workspace got %+v", got)
	}
}

func wantNoVisitor(t *testing.T, message string) {
	t.Helper()
	if strings.Contains(message, "127.0.0") || strings.Contains(message, "Mozilla") {
		t.Errorf("the visitor is in %s", message)
	}
}

func pausedWebhookQueues(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	r, witness := newReceiver(t, w.Client, "link.created").start(), newReceiver(t, w.Client, "link.created").start()
	st.Call[st.Object](t, w.Client, "PATCH", r.path, st.Object{"paused": true})
	code := st.Create(t, w.Client, st.Object{"url": "https://example.com/"}).Code
	witness.await("link.created", code)
	witness.awaitEmptyQueue()
	wantFields(t, st.Call[st.Object](t, w.Client, "GET", r.path, nil), `"pending": 1, "paused": true, "secret": null`)

	st.Call[st.Object](t, w.Client, "PATCH", r.path, st.Object{"paused": false})
	n := r.await("link.created", code)
	r.awaitEmptyQueue()
	path := fmt.Sprint(r.path, "/deliveries/", r.deliveries("delivered")[0].ID)
	if d := st.Call[delivery](t, w.Client, "GET", path, nil); d.Status != 200 || d.Attempts != 1 || d.MessageID != n.id || d.Payload != n.body {
		t.Errorf("%s came, and is listed as %+v", n.id, d)
	}
	wantStatus(t, st.Do(t, w.Client, "POST", strings.Replace(path, r.path, witness.path, 1)+"/replay", nil), http.StatusNotFound)
	wantStatus(t, st.Do(t, w.Client, "POST", path+"/replay", nil), http.StatusAccepted)
	r.awaitEmptyQueue()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.taken) != 2 || r.taken[1].id != n.id || r.taken[1].body != n.body {
		t.Errorf("after a replay the receiver has %+v", r.taken)
	}
	wantStatus(t, st.Do(t, w.Client, "DELETE", r.path, nil), http.StatusNoContent)
	wantWords(t, st.Do(t, w.Client, "GET", "/v1/audit", nil).Body, "webhook.created", "webhook.changed", "webhook.replayed", "webhook.deleted")
}

// The stalled requests outlast the test, so whatever arrives did not wait for them.
func slowReceiverDelaysNobody(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	var stalled []<-chan struct{}
	for range 19 {
		stalled = append(stalled, newReceiver(t, w.Client, "link.created").stall())
	}
	quick := newReceiver(t, w.Client, "link.created").start()
	wantStatus(t, st.Do(t, w.Client, "POST", "/v1/links/bulk", strings.Repeat(`{"url": "https://example.com/"}`+"\n", 20)), http.StatusOK)
	for _, arrived := range stalled {
		awaitSignal(t, arrived)
	}
	quick.await("link.created", st.Create(t, w.Client, st.Object{"url": "https://example.com/last"}).Code)
}

func awaitSignal(t *testing.T, arrived <-chan struct{}) {
	t.Helper()
	select {
	case <-arrived:
	case <-time.After(time.Minute):
		t.Fatal("no request came")
	}
}

// These webhooks would be paused, so that nothing is dialled even if one were accepted.
func badWebhookNamesItsField(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	post := func(url string, events ...string) stack.Answer {
		return st.Do(t, w.Client, "POST", "/v1/webhooks", st.Object{"url": url, "events": events, "paused": true})
	}
	wantFault(t, post("http://10.0.0.1/", "link.created"), "url", "--webhook-allowed-networks")
	wantFault(t, post("hooks.invalid", "link.created"), "url", "http or https")
	wantFault(t, post("https://hooks.invalid/"), "events", "at least one")
	wantFault(t, post("https://hooks.invalid/", "link.made"), "events", "link.made")
	wantFault(t, st.Do(t, w.Client, "PATCH", newReceiver(t, w.Client, "link.created").path, st.Object{"url": "http://10.0.0.1/", "paused": true}), "url", "private")
}

func TestNoEventIsLostToAKilledControlOrAReceiverThatIsDown(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{ControlArgs: append([]string{"--feed-retention", "1s"}, allowReceivers...)})
	r, control, down := newReceiver(t, s.API, "link.created", "clicks.recorded"), s.Controls[0], time.Now()
	const rounds, each = 3, 20
	work := func() {
		for range each {
			code := st.Create(t, s.API, st.Object{"url": "https://example.com/", "reuse": false}).Code
			wantRedirect(t, st.Visit(t, s.Edges[0], "/"+code), "https://example.com/")
		}
	}
	crash := func() {
		control.Kill()
		st.Must(t, control.Start(t.Context()))
	}

	// Killed right after a write, whose event is queued only at the next poll.
	work()
	crash()
	work()
	st.Eventually(t, "a delivery has been refused twice", func() bool {
		return slices.ContainsFunc(r.deliveries("pending"), func(d delivery) bool { return d.Attempts >= 2 && strings.Contains(d.Error, "refused") })
	})
	<-time.After(time.Until(down.Add(*receiverOutage)))

	// Killed with requests in flight.
	arrived := r.stall()
	work()
	awaitSignal(t, arrived)
	crash()
	st.Must(t, r.server.Close())

	r.start()
	// A delivery's next try is at most about as far off as the outage was long.
	for patience := time.Now().Add(*receiverOutage); time.Now().Before(patience) && len(r.deliveries("pending")) > 0; {
		<-time.After(time.Second)
	}
	st.Eventually(t, "every link and click has come", func() bool {
		return len(r.notices("link.created")) >= rounds*each && len(r.clicks()) >= rounds*each
	})
	r.awaitEmptyQueue()
	wantEachOnce(t, r.notices("link.created"), rounds*each, func(n notice) string { return n.Data.Code })
	wantEachOnce(t, r.clicks(), rounds*each, func(c sentClick) string { return c.ID })
}
