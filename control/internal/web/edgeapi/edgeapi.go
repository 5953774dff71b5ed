package edgeapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/control/internal/analytics"
	"pipit/control/internal/certificates"
	"pipit/control/internal/domains"
	"pipit/control/internal/feed"
	"pipit/control/internal/operations"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/review"
	"pipit/control/internal/serving"
	"pipit/shared/ops"
	"pipit/shared/wire"
)

const (
	callTimeout  = 5 * time.Second
	maxBodyBytes = 1 << 20
)

// Server has what the routes need.
type Server struct {
	Serving      *serving.Service
	Clicks       *analytics.Service
	Domains      *domains.Registry
	Review       *review.Service
	Operations   *operations.Service
	Certificates *certificates.Service // nil without ACME
	Installation int64
	ClickKey     []byte
	Hub          *feed.Hub
	Snapshots    *feed.Snapshots
	Token        string
	// PreviousToken, if set, is accepted too.
	PreviousToken string
	// Stopping ends the feed's streams, which would otherwise hold up a shutdown.
	Stopping context.Context

	lookups, checks prometheus.Counter
}

type handler func(http.ResponseWriter, *http.Request) error

// Mount adds the routes: all of them, or the one that takes clicks.
func (s *Server) Mount(mux *http.ServeMux, ingestOnly bool, registry prometheus.Registerer) {
	metrics := ops.Metrics{Registerer: registry}
	s.lookups = metrics.Counter("pipit_link_lookups_total", "Links that edges asked the database for.")
	s.checks = metrics.Counter("pipit_feed_checks_total", "Checks of the feed's head, by which edges confirm 404s.")
	mux.Handle("POST "+wire.PathClicks, s.guard(postgres.Clicks, time.Minute, s.clicks))
	if ingestOnly {
		return
	}
	mux.Handle("GET "+wire.PathFeed, s.guard(postgres.Edges, 0, s.feed))
	mux.Handle("GET "+wire.PathSnapshot, s.guard(postgres.Edges, 0, s.snapshot))
	mux.Handle("GET "+wire.PathHot, s.guard(postgres.Reads, callTimeout, s.hot))
	mux.Handle("POST "+wire.PathLookup, s.guard(postgres.Edges, callTimeout, s.lookup))
	mux.Handle("POST "+wire.PathAdmit, s.guard(postgres.Edges, callTimeout, withJSON(s.admit)))
	mux.Handle("POST "+wire.PathRecall, s.guard(postgres.Edges, callTimeout, withJSON(s.recall)))
	mux.Handle("POST "+wire.PathReport, s.guard(postgres.Writes, callTimeout, withJSON(s.report)))
	mux.Handle("POST "+wire.PathStatus, s.guard(postgres.Edges, callTimeout, withJSON(s.status)))
	if s.Certificates != nil {
		mux.Handle("GET "+wire.PathCertificates, s.guard(postgres.Edges, 0, s.certificates))
		mux.Handle("GET "+wire.PathChallenges, s.guard(postgres.Edges, callTimeout, s.challenges))
	}
}

func (s *Server) guard(share postgres.Share, timeout time.Duration, serve handler) http.HandlerFunc {
	want := sha256.Sum256([]byte("Bearer " + s.Token))
	previous := sha256.Sum256([]byte("Bearer " + cmp.Or(s.PreviousToken, s.Token)))
	return func(w http.ResponseWriter, r *http.Request) {
		got := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		if subtle.ConstantTimeCompare(got[:], want[:])|subtle.ConstantTimeCompare(got[:], previous[:]) != 1 {
			http.Error(w, "the edge's --edge-token is not control's", http.StatusUnauthorized)
			return
		}
		r = r.WithContext(postgres.As(r.Context(), share))
		if timeout > 0 {
			ctx, cancel := context.WithTimeout(r.Context(), timeout)
			defer cancel()
			r = r.WithContext(ctx)
		}
		switch err := serve(w, r); {
		case err == nil:
		case errors.Is(err, ops.ErrSlowBody):
			http.Error(w, "the body "+err.Error(), http.StatusRequestTimeout)
		case errors.As(err, new(*http.MaxBytesError)):
			http.Error(w, "the body is larger than 1 MiB", http.StatusRequestEntityTooLarge)
		case errors.Is(err, wire.ErrDamaged):
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case postgres.IsOutage(err): // the hub logs an outage, once
			http.Error(w, postgres.Outage(err), http.StatusServiceUnavailable)
		default:
			status, _, message := httperr.Public(err)
			http.Error(w, message, status)
		}
	}
}

// withJSON gives a handler its request's body, decoded.
func withJSON[T any](serve func(context.Context, http.ResponseWriter, *T) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value := new(T)
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(value)
		if errors.Is(err, ops.ErrSlowBody) {
			return err
		} else if err != nil {
			return problem.Invalid("body", "is not the expected JSON")
		}
		return serve(r.Context(), w, value)
	}
}

func send(w http.ResponseWriter, body []byte) error {
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(body) // the edge may have left
	return nil
}

func (s *Server) lookup(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return err
	}
	keys, err := wire.DecodeKeys(body)
	if err != nil {
		return err
	}
	if len(keys) > wire.MaxLookupKeys {
		return problem.Invalid("body", "has more than %d keys", wire.MaxLookupKeys)
	}
	s.lookups.Add(float64(len(keys)))
	found, err := s.Serving.Lookup(r.Context(), keys, r.URL.RawQuery == wire.QueryNewest)
	if err != nil {
		return err
	}
	return send(w, wire.AppendLinks(nil, found))
}

func (s *Server) hot(w http.ResponseWriter, r *http.Request) error {
	keys, err := s.Clicks.Hottest(r.Context(), serving.HotLinks)
	if err != nil {
		return err
	}
	return send(w, wire.AppendKeys(nil, keys))
}

func (s *Server) clicks(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength < 0 || r.ContentLength > wire.MaxClicksBody {
		return problem.Invalid("body", "needs a length of at most %d bytes", wire.MaxClicksBody)
	}
	body := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return err
	}
	batches, err := wire.DecodeBatches(body)
	if err != nil {
		// The edge checked them, so the damage is the network's, or the format is a newer edge's.
		return problem.Unavailable(errors.New(err.Error()), "cannot read the batches; send them again")
	}
	if err := s.Clicks.Ingest(r.Context(), batches); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) admit(ctx context.Context, w http.ResponseWriter, admission *wire.Admission) error {
	verdict, err := s.Serving.Admit(ctx, admission)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(verdict)
}

func (s *Server) recall(ctx context.Context, w http.ResponseWriter, admission *wire.Admission) error {
	link, err := s.Serving.Recall(ctx, admission)
	if err != nil {
		return err
	}
	return send(w, link.Append(nil))
}

func (s *Server) report(ctx context.Context, _ http.ResponseWriter, report *wire.Report) error {
	return s.Review.Report(ctx, report)
}

func (s *Server) status(ctx context.Context, _ http.ResponseWriter, status *wire.EdgeStatus) error {
	return s.Operations.RecordEdge(ctx, *status)
}
