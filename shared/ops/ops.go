// Package ops serves health, readiness and metrics, and runs HTTP servers.
package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// MaxHeaderBytes is the limit on a request's line and headers together.
const MaxHeaderBytes = 32 << 10

// PublicReadyPath is /readyz on the ports that a load balancer sends visitors to. No code can be spelt so.
const PublicReadyPath = "/.well-known/pipit/readyz"

// NewRegistry returns a registry with the Go runtime's and the process's metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// CollectLess lets the heap grow to three times what is live, unless the operator has set GOGC. At Go's
// default, a small heap is collected many times a second under load.
func CollectLess() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

// Impaired is a fault that /readyz tells of, while the program should still get traffic.
type Impaired string

func (i Impaired) Error() string { return string(i) }

// NewMux serves /healthz, /readyz and /metrics, and /debug/pprof/ if asked to.
// ready returns why the program should get no traffic.
func NewMux(registry *prometheus.Registry, ready func(context.Context) error, profiles bool) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		err := ready(r.Context())
		if fault, ok := errors.AsType[Impaired](err); ok {
			_, _ = fmt.Fprintln(w, "ready, but", fault)
			return
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ready")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	if profiles {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	return mux
}

// Listen opens the address that a flag gave, for IPv4 and IPv6.
func Listen(ctx context.Context, flag, address string) (net.Listener, error) {
	// Idle connections are closed by a timeout, so TCP keep-alive would only cost system calls.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

const headersTooLarge = `{"type":"about:blank","title":"Request Header Fields Too Large","status":431,` +
	`"detail":"headers: are larger than the limit of 32 KiB"}`

func limitHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := len(r.Method) + len(r.RequestURI) + len(r.Host) + len("  HTTP/1.1\r\nHost: \r\n\r\n")
		for name, values := range r.Header {
			for _, value := range values {
				size += len(name) + len(value) + len(": \r\n")
			}
		}
		if size <= MaxHeaderBytes {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		_, _ = fmt.Fprintln(w, headersTooLarge)
	})
}

// Serve answers requests until ctx ends, then gives those in flight ten seconds.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return ServeIdling(ctx, listener, handler, 0)
}

// ServeIdling is Serve with the time that a connection may wait for its next request, which is 2 minutes if 0.
func ServeIdling(ctx context.Context, listener net.Listener, handler http.Handler, idle time.Duration) error {
	server := &http.Server{
		Handler:        limitHeaders(limitBodies(handler)),
		ReadTimeout:    readTimeout, // net/http lifts it once a body has ended, so answers may stream
		IdleTimeout:    cmp.Or(idle, 2*time.Minute),
		MaxHeaderBytes: 2 * MaxHeaderBytes, // net/http's own limit is inexact, and its answer names nothing
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
