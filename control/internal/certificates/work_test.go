package certificates

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/mholt/acmez/v3/acme"

	"pipit/bench/stack/acmetest"
	"pipit/control/internal/plumbing/encryption"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// away is the transport to an authority that cannot be reached.
type away struct{}

func (away) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("no route") }

func TestAnEarlyRenewalThatHasFailedStaysDueWhileTheAuthorityIsAway(t *testing.T) {
	const name = "go.example.com"
	edge := httptest.NewUnstartedServer(nil)
	defer edge.Close()
	pebble := acmetest.New(t, edge.Listener.Addr().String())
	pebble.DNS.Point(name, "127.0.0.1")
	flag := func(name string) string { return pebble.Flags[slices.Index(pebble.Flags, name)+1] }
	keys, err := encryption.New(strings.Repeat("k", 32), "")
	must(t, err)
	s, err := New(Config{Email: flag("--acme-email"), Directory: flag("--acme-directory"), CA: flag("--acme-ca")}, Parts{
		DB: pgtest.Open(t, pgtest.NewURL(t, "template1")), Keys: keys,
		Domains:  func() []string { return []string{name} },
		EdgeIsUp: func(context.Context) (bool, error) { return true, nil },
	})
	must(t, err)
	edge.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open, _ := s.Challenges(r.Context())
		for _, challenge := range open {
			_, _ = io.WriteString(w, challenge.Answer)
		}
	})
	edge.Start()
	work := func() Certificate {
		_, err := s.DB.Exec(t.Context(), `UPDATE certificates SET due_at = now()`)
		must(t, err)
		must(t, s.Work(t.Context()))
		return s.Of(name)
	}

	if c := work(); c.State != Valid {
		t.Fatalf("after the first order: %+v", c)
	}
	pebble.AskForRenewal(s.held.Load().bySubject[subject{Name: name}].certificate.Leaf)
	pebble.Limit(name)
	if c := work(); c.Error == "" {
		t.Fatalf("after the refusal: %+v", c)
	}
	s.authority.transport = away{}
	if c := work(); c.Error == "" || c.RenewsAt != nil {
		t.Errorf("the renewal is forgotten: %+v", c)
	}
}

func TestABusyAuthorityGivesNoVerdictOnTheName(t *testing.T) {
	for status, want := range map[int]bool{http.StatusTooManyRequests: true, http.StatusServiceUnavailable: false} {
		if _, refused := explain(acme.Problem{Type: acme.ProblemTypeRateLimited, Status: status}); refused != want {
			t.Errorf("status %d counts as a refusal: %v", status, refused)
		}
	}
}
