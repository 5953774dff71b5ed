package google

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/control/googletest"
)

const key, bad, good = "secret-key", "https://bad.example/a?b=c&d=%20+", "https://good.example/"

func eachAPI(t *testing.T, test func(*testing.T, *googletest.Server, *Client)) {
	for name, open := range map[string]func(string, string) *Client{"Safe Browsing": SafeBrowsing, "Web Risk": WebRisk} {
		t.Run(name, func(t *testing.T) {
			server := googletest.New(key)
			defer server.Close()
			server.Flag(bad, "MALWARE")
			test(t, server, open(server.URL, key))
		})
	}
}

func TestEachURLGetsItsOwnAnswer(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *googletest.Server, c *Client) {
		urls := []string{bad, "mailto:a@b.example", bad + "#private", good + strings.Repeat("%2F", 5000)}
		for i := range 500 {
			urls = append(urls, fmt.Sprint(good, i))
		}
		server.Flag(urls[503], "SOCIAL_ENGINEERING")
		want := make([]string, len(urls))
		want[0], want[2], want[503] = "MALWARE", "MALWARE", "SOCIAL_ENGINEERING"
		if got, err := c.Check(t.Context(), urls); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q, %v", got, err)
		}
		// 11 batches of Safe Browsing, two of which are halved down to their match.
		if most := map[int]int{1: 502, 50: 11 + 2*12}[c.api.batch]; server.Requests() > most {
			t.Errorf("%d requests, want at most %d", server.Requests(), most)
		}
	})
}

func TestAnAnswerIsCachedOnlyForItsLifetime(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *googletest.Server, c *Client) {
		if _, err := c.Check(t.Context(), []string{bad, good}); err != nil {
			t.Fatal(err)
		}
		server.SetDown(true)
		got, err := c.Check(t.Context(), []string{bad, good})
		if cachesClean := c.api.name == "Safe Browsing"; (err == nil) != cachesClean || got[0] != "MALWARE" {
			t.Errorf("in an outage: %q, %v", got, err)
		}
		server.SetDown(false)
		server.Flag(bad, "")
		c.now = func() time.Time { return time.Now().Add(googletest.CacheDuration + time.Second) }
		if got, err := c.Check(t.Context(), []string{bad}); err != nil || got[0] != "" {
			t.Errorf("after expiry: %q, %v", got, err)
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	var c cache
	for i := range maxCached + 10 {
		c.put(fmt.Sprint(i), verdict{})
	}
	if len(c.verdicts) != maxCached {
		t.Errorf("holds %d", len(c.verdicts))
	}
}

func TestAFailureIsAnErrorWithoutTheKey(t *testing.T) {
	for body, status := range map[string]int{
		`{"error":{"message":"api_key:` + key + ` is suspended"}}`: 403, "<html>" + key: 200, "": 200, "moved": 302,
		`{"threats":1,"threat":1}`: 200,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}))
		for _, c := range []*Client{SafeBrowsing(server.URL, key), WebRisk(server.URL, key)} {
			if _, err := c.Check(t.Context(), []string{good}); err == nil || strings.Contains(err.Error(), key) {
				t.Errorf("%s given %q: %v", c.api.name, body, err)
			}
		}
		server.Close()
	}
}

func TestCallersShareTheLimitAndCanGiveUp(t *testing.T) {
	arrived := make(chan struct{}, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	defer server.Close()
	c, done := WebRisk(server.URL, key), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for i := range 3 * maxRequests {
		go func() {
			_, err := c.Check(ctx, []string{fmt.Sprint(good, i)})
			done <- err
		}()
	}
	for range maxRequests {
		<-arrived
	}
	if len(arrived) > 0 || len(c.slots) != maxRequests {
		t.Errorf("%d requests too many, %d slots taken", len(arrived), len(c.slots))
	}
	cancel()
	for range 3 * maxRequests {
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}
