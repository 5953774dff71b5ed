package storetest

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/geo"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	iphone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	curl    = "curl/8.5.0"

	day       = 24 * time.Hour
	retention = 3 * day
)

// fixture has workspaces 1 and 2, which own domains 1 and 2, and a clock that the test sets.
type fixture struct {
	*analytics.Service
	t     testing.TB
	clock time.Time
	seq   int64

	db     *postgres.DB
	config analytics.Config
	geo    *geo.DB
	secret string

	clickHouseURL string // empty while Postgres holds the clicks
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{t: t, clock: moment("2025-03-28T12:00:00Z"), db: pgtest.New(t), secret: "a secret"}
	f.config.ClickRetention = retention
	f.restart()
	f.exec(`INSERT INTO workspaces (name) VALUES ('second'); INSERT INTO domains (name, workspace_id) VALUES ('a.example', 1), ('b.example', 2)`)
	if engine := engineOf(t); engine != nil {
		f.useClickHouse(engine.NewURL(t))
	}
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func moment(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func (f *fixture) exec(sql string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql, args...)
	must(f.t, err)
}

func (f *fixture) number(sql string) (n int64) {
	f.t.Helper()
	must(f.t, f.db.QueryRow(f.t.Context(), sql).Scan(&n))
	return n
}

func (f *fixture) link(workspace int32, domain uint32, code string) linkkey.Key {
	f.t.Helper()
	f.exec(`INSERT INTO links (created_at, domain_id, workspace_id, version, disabled, deleted, code, created_by)
		VALUES (now(), $1, $2, 1, false, false, $3, 'test')`, domain, workspace, code)
	return linkkey.Key{Domain: domain, Code: code}
}

func address(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
}

func visit(key linkkey.Key, at time.Time) wire.Click {
	return wire.Click{UnixMilli: at.UnixMilli(), Addr: address(1), Domain: key.Domain, Code: []byte(key.Code), UserAgent: []byte(firefox)}
}

// batch seals clicks as the next batch of stream 1.
func (f *fixture) batch(clicks ...wire.Click) wire.Batch {
	batch := wire.Batch{ID: wire.BatchID{Stream: 1, Seq: f.seq}, UnixMilli: f.clock.UnixMilli()}
	f.seq++
	chunk := new(wire.ClickChunk)
	for i := range clicks {
		chunk.Add(&clicks[i])
	}
	batch.Add(chunk)
	return batch
}

func (f *fixture) ingest(clicks ...wire.Click) {
	f.t.Helper()
	must(f.t, f.Ingest(f.t.Context(), []wire.Batch{f.batch(clicks...)}))
}

func (f *fixture) stats(q analytics.Query) *analytics.Stats {
	f.t.Helper()
	stats, err := f.Stats(f.t.Context(), q)
	must(f.t, err)
	return stats
}

func (f *fixture) pass(d time.Duration) {
	f.t.Helper()
	f.clock = f.clock.Add(d)
	must(f.t, f.Maintain(f.t.Context()))
}

func ofLink(key linkkey.Key) analytics.Query {
	return analytics.Query{Scope: analytics.Scope{Workspace: 1, Link: &key}}
}

func ofWorkspace() analytics.Query { return analytics.Query{Scope: analytics.Scope{Workspace: 1}} }

// faultyField returns the field that an Invalid problem names, or "".
func faultyField(err error) string {
	if p, ok := errors.AsType[*problem.Error](err); ok && p.Kind == problem.KindInvalid {
		return p.Field
	}
	return ""
}
