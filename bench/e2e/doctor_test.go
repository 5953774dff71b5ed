package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/certs/certtest"
)

type finding struct{ Level, Subject, Detail, Mend string }

func (f finding) String() string { return f.Level + " " + f.Subject + ": " + f.Detail + " " + f.Mend }

func TestDoctorSaysWhatToMend(t *testing.T) {
	t.Parallel()
	ca, dir, secure := certtest.New(t), t.TempDir(), spareAddress(t)
	ca.IssueUntil(time.Now().AddDate(0, 0, 3), dir+"/tls", "127.0.0.1")
	s := st.Start(t, stack.Options{EdgeArgs: []string{"--tls-listen", secure, "--tls-dir", dir}})
	edge := s.Edges[0]
	st.Create(t, s.API, st.Object{"url": "https://example.com/"})
	st.Eventually(t, "the edge reports as ready", func() bool {
		return strings.Contains(st.Do(t, s.API, "GET", "/v1/edges", nil).Body, `"ready":true`)
	})

	var env []string
	// Each wanted finding is its level and subject, then words from the rest.
	doctor := func(args []string, wanted ...[2]string) {
		t.Helper()
		cmd := s.Command(t.Context(), append([]string{"doctor", "--json"}, args...)...)
		cmd.Env = append(cmd.Env, env...)
		output, err := cmd.Output()
		var findings []finding
		st.Must(t, json.Unmarshal(output, &findings))
		if fails := slices.ContainsFunc(wanted, func(w [2]string) bool { return strings.HasPrefix(w[0], "fail") }); fails != (err != nil) {
			t.Errorf("doctor ended with %v after %s", err, output)
		}
		for _, w := range wanted {
			if !slices.ContainsFunc(findings, func(f finding) bool { return strings.HasPrefix(f.String(), w[0]) && strings.Contains(f.String(), w[1]) }) {
				t.Errorf("no finding like %q in %s", w, output)
			}
		}
	}
	all := []string{"--database-url", s.DatabaseURL, "--redis-url", s.RedisURL, "--ops-url", edge.Ops}
	doctor(all, [2]string{"ok API"}, [2]string{"ok edge edge0"}, [2]string{"ok domain localhost"}, [2]string{"ok Redis"},
		[2]string{"warn Postgres", "fsync = on"})
	st.Visit(t, edge, "/robots.txt", "X-Forwarded-For", "192.0.2.1", "Connection", "close")
	st.Visit(t, edge, "/robots.txt", "X-Forwarded-For", "192.0.2.1") // a connection's first request is always looked at
	doctor(all, [2]string{"warn " + edge.Ops, "--trusted-proxies"})
	doctor([]string{"--api-key", strings.Repeat("x", 40)}, [2]string{"fail API", "--admin-key"})
	doctor([]string{"--ops-url", s.API.URL}, [2]string{"fail " + s.API.URL, "--ops-listen"})

	ingest, err := s.AddControl(t.Context(), "--role", "ingest")
	st.Must(t, err)
	doctor([]string{"--ops-url", ingest.Ops}, [2]string{"ok " + ingest.Ops})

	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	doctor([]string{"--base-url", other.URL}, [2]string{"fail domain", "not as an edge does"})
	doctor([]string{"--base-url", "https://" + secure}, [2]string{"fail domain", "a valid certificate"})
	if runtime.GOOS == "linux" { // macOS ignores the variable
		env = []string{"SSL_CERT_FILE=" + ca.File}
		doctor([]string{"--base-url", "https://" + secure}, [2]string{"warn domain", "Renew it"})
	}

	env = []string{"PIPIT_URL=", "PIPIT_API_KEY=", "PATH=" + t.TempDir()}
	doctor([]string{"--data-dir", t.TempDir()}, [2]string{"fail this machine", "Install Redis"}, [2]string{"warn this machine", "holds no installation"})
	env = nil

	edge.Stop()
	edge.Args[slices.Index(edge.Args, "--edge-token")+1] = strings.Repeat("x", 40)
	st.Must(t, edge.Start(t.Context()))
	doctor(all, [2]string{"fail domain", "--edge-token"}, [2]string{"warn " + edge.Ops, "gets no changes"})

	s.Redis.Stop()
	s.Postgres.Stop()
	doctor(all, [2]string{"fail API", "Start Postgres"}, [2]string{"fail Postgres"}, [2]string{"fail Redis"})
}
