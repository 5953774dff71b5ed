// Package googletest is a local stand-in for Google's Safe Browsing (v5) and Web Risk (v1)
// Lookup APIs. It refuses requests that stray from their published shape.
package googletest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// CacheDuration is the lifetime that the server gives each match.
const CacheDuration = 5 * time.Minute

// Server serves the APIs on a loopback port.
type Server struct {
	URL string

	key      string
	http     *http.Server
	down     atomic.Bool
	requests atomic.Int64
	mu       sync.Mutex
	threats  map[string]string
	answered map[string]int
	quota    int
}

// New starts a server that accepts only key. It panics if there is no port to listen on.
func New(key string) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0") // httptest would import package testing
	if err != nil {
		panic(fmt.Errorf("googletest: %w", err))
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), key: key,
		threats: map[string]string{}, answered: map[string]int{}, quota: -1,
	}
	mux := http.NewServeMux()
	mux.Handle("GET /v5/urls:search", handle(s, s.searchURLs))
	mux.Handle("GET /v1/uris:search", handle(s, s.search))
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 16 << 10}
	go func() { _ = s.http.Serve(listener) }()
	return s
}

// Invalid is a threat for Flag that makes the server refuse every request that has the URL with 400.
const Invalid = "invalid"

// Flag lists exactly this URL under a threat type such as MALWARE or SOCIAL_ENGINEERING. "" clears it.
// For Safe Browsing v5, a host and path with no scheme, such as a.example/kit/, lists all that is below it.
func (s *Server) Flag(url, threat string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.threats[url] = threat
}

// SetDown makes every answer a 503, or ends that.
func (s *Server) SetDown(down bool) { s.down.Store(down) }

// SetQuota lets so many more calls through, and answers the rest with 429. A negative number ends that.
func (s *Server) SetQuota(calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = calls
}

func (s *Server) takeQuota() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.quota > 0 {
		s.quota--
		return true
	}
	return s.quota < 0
}

// Asked counts the calls within the quota that had the URL.
func (s *Server) Asked(url string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answered[url]
}

// Requests counts the calls to all the APIs.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

// threat reports a URL only to a caller who asked about its threat type.
func (s *Server) threat(raw string, asked []string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if raw == "" || s.threats[raw] == Invalid {
		return "", errors.New("a valid URL is required")
	}
	s.answered[raw]++
	if threat := s.threats[raw]; slices.Contains(asked, threat) {
		return threat, nil
	}
	return "", nil
}

func handle[A any](s *Server, serve func(*http.Request, url.Values) (A, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		query := r.URL.Query()
		key := cmp.Or(r.Header.Get("X-Goog-Api-Key"), query.Get("key"))
		query.Del("key")
		switch {
		case s.down.Load():
			refuse[A](w, unavailable, "the service is unavailable")
		case key == "":
			refuse[A](w, permissionDenied, "an API key is required")
		case key != s.key:
			refuse[A](w, invalidArgument, "API key not valid")
		case !s.takeQuota():
			refuse[A](w, resourceExhausted, "Quota exceeded")
		default:
			answer, err := serve(r, query)
			if err != nil {
				refuse[A](w, invalidArgument, err.Error())
				return
			}
			reply(w, http.StatusOK, answer)
		}
	}
}

func checkEnum(field string, values []string, known ...string) error {
	if len(values) == 0 {
		return fmt.Errorf("%s is required", field)
	}
	for _, value := range values {
		if !slices.Contains(known, value) {
			return fmt.Errorf("%s has the unknown value %q", field, value)
		}
	}
	return nil
}
