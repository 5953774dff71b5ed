package webhooks

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	admin    = access.Actor{Name: "test", Workspace: access.DefaultWorkspace, Role: access.Admin}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// newSender returns a service with no database.
func newSender(allowed []netip.Prefix) *Service {
	return New(nil, nil, nil, Config{AllowedNetworks: allowed, Timeout: time.Minute, Retention: time.Hour, QueueSize: 1000}, prometheus.NewRegistry())
}

// fixture is a service with one webhook.
type fixture struct {
	*Service
	t  *testing.T
	id int64
}

func newFixture(t *testing.T, handler http.HandlerFunc) fixture {
	s := newSender(loopback)
	s.db = pgtest.New(t)
	hook, err := s.Create(t.Context(), admin, Settings{URL: serve(t, handler), Events: []string{LinkCreated}})
	must(t, err)
	return fixture{s, t, hook.ID}
}

func (f fixture) exec(sql string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql, args...)
	must(f.t, err)
}

// queue adds deliveries of 300 bytes.
func (f fixture) queue(state string, subjects ...string) {
	f.exec(`INSERT INTO webhook_deliveries (webhook_id, state, event, subject, payload) SELECT $1, $2, 'link.created', unnest($3::text[]), repeat('x', 300)::bytea`, f.id, state, subjects)
}

// dispatch sends what is due, and returns once the outcomes are stored.
func (f fixture) dispatch() {
	d := newDispatcher(f.Service)
	must(f.t, d.claim(f.t.Context()))
	d.senders.Wait()
}

func (f fixture) deliveries() []Delivery {
	list, err := f.Deliveries(f.t.Context(), admin, f.id, "", page.Request{Limit: 100})
	must(f.t, err)
	return list.Items
}

func (f fixture) webhook() Webhook {
	hook, err := f.Get(f.t.Context(), admin, f.id)
	must(f.t, err)
	return hook
}
