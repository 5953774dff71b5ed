package e2e

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/certs/certtest"
	"pipit/shared/wire"
)

// conversation returns the bytes of some requests, most of them ordinary, of which the last ends the connection.
func conversation(random *rand.Rand, cold string) []byte {
	usually := func(usual string, odd ...string) string {
		if random.IntN(5) > 0 {
			return usual
		}
		return odd[random.IntN(len(odd))]
	}
	paths := []string{
		"/plain", "/plain", "/plain?utm_source=sms&qr=1", "/plain#top", "/plain.", "/plain+", "/" + cold, "/" + cold,
		"/moved", "/phones", "/forward?a=b&c", "/forward/x/y?z", "/staff", "/off", "/ended", "/soon", "/unknown", "/",
		"/robots.txt", "/caf%C3%A9", "/café", "//plain", "http://localhost/plain",
	}
	var sent bytes.Buffer
	for left := random.IntN(12); left >= 0; left-- {
		method, version, body := usually("GET", "HEAD", "HEAD", "POST", "DELETE"), usually("1.1", "1.1", "1.0"), ""
		fmt.Fprintf(&sent, "%s%s %s HTTP/%s\r\n", usually("", "", "\r\n"), method, paths[random.IntN(len(paths))], version)
		headers := []string{
			usually("Host: localhost", "host: LOCALHOST:8080", "Host: 127.0.0.1", "Host: other.example"),
			"User-Agent: " + usually(stack.Browser, "curl/8.5.0", "Android\r\n folded"),
			usually("Accept-Language: de-DE,de;q=0.9", "accept-language:zh", "Sec-Purpose: prefetch"),
			usually("Accept: */*", "Referer: https://news.example/", "X-Forwarded-For: 203.0.113.7, 127.0.0.1",
				"Cookie: a="+strings.Repeat("b", 3000+random.IntN(3000)), "Content-Length: 0", "Expect: 100-continue"),
		}
		switch random.IntN(25) {
		case 0: // a body that looks like a request
			body = "GET /plain HTTP/1.1\r\nHost: localhost\r\n\r\n"
			headers[3] = fmt.Sprint("Content-Length: ", len(body))
		case 1:
			body, headers[3] = "3\r\nabc\r\n0\r\n\r\n", "Transfer-Encoding: chunked"
		case 2:
			headers[0] = usually("Host: localhost:x", "Host: a@localhost", "Host: localhost\r\nHost: b", "No colon", "A: b")
		}
		if left == 0 {
			headers = append(headers, "Connection: close")
		} else if version == "1.0" {
			headers = append(headers, usually("Connection: keep-alive", "A: b"))
		}
		sent.WriteString(strings.Join(headers, "\r\n") + "\r\n\r\n" + body)
	}
	return sent.Bytes()
}

var dateLine = regexp.MustCompile(`\r\nDate: \w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT\r\n`)

// converse sends the bytes in pieces, and returns all that comes back, without its dates.
func converse(t *testing.T, conn net.Conn, sent []byte, random *rand.Rand) string {
	defer conn.Close()
	st.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	longest := []int{20, 400, len(sent), 10 * len(sent)}[random.IntN(4)]
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		for len(sent) > 0 {
			n, err := conn.Write(sent[:min(len(sent), 1+random.IntN(longest))])
			if err != nil {
				return // after an invalid request
			}
			sent = sent[n:]
		}
	})
	got, _ := io.ReadAll(conn) // which can end in a reset for the same reason
	return dateLine.ReplaceAllString(string(got), "\r\nDate\r\n")
}

func TestTheLoopsAnswerAndCountAsFasthttpDoes(t *testing.T) {
	t.Parallel()
	const rounds = 300
	var (
		mu      sync.Mutex
		clicks  = [2]map[string]int{{}, {}}
		batches = map[wire.BatchID]bool{}
	)
	noteClicks := func(edge int, control http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != wire.PathClicks {
				control.ServeHTTP(w, r)
				return
			}
			body, _ := io.ReadAll(r.Body)
			all, _ := wire.DecodeBatches(body)
			mu.Lock()
			defer mu.Unlock()
			for _, batch := range all {
				if !batches[batch.ID] {
					_ = batch.Each(func(c *wire.Click) {
						timeless := *c
						timeless.UnixMilli = 0
						clicks[edge][fmt.Sprintf("%s %v", c.Code, timeless)]++
					})
				}
				batches[batch.ID] = true
			}
		})
	}
	s := st.Start(t, stack.Options{
		Edges: -1, Intercept: noteClicks, ControlArgs: []string{"--api-rate-limit", "0"},
		EdgeArgs: []string{"--trusted-proxies", "127.0.0.1", "--scan-limit", "0"},
	})
	ca := certtest.New(t)
	secure := []string{secureEdge(t, s, ca), secureEdge(t, s, ca, "--plain-server")}
	links := map[string]st.Object{
		"plain": {}, "café": {}, "moved": {"redirect_status": 308}, "staff": {"password": "open sesame"},
		"forward": {"forward_query": true, "forward_path": true}, "off": {"disabled": true},
		"ended":  {"disabled": true, "fallback_url": "https://example.com/fallback"},
		"soon":   {"starts_at": "2100-01-01T00:00:00Z"},
		"phones": {"rules": []st.Object{{"os": []string{"ios"}, "url": "https://example.com/ios"}}},
	}
	for round := range rounds / 3 {
		links[fmt.Sprint("cold", round)] = st.Object{}
	}
	for code, link := range links {
		link["code"], link["url"] = code, "https://example.com/"+code
		st.Create(t, s.API, link)
	}

	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		sent := conversation(random, fmt.Sprint("cold", seed/3))
		var got [2]string
		for i, edge := range s.Edges {
			var conn net.Conn
			var err error
			if seed%4 == 0 {
				conn, err = tls.Dial("tcp", secure[i], &tls.Config{RootCAs: ca.Pool, ServerName: "localhost"})
			} else {
				conn, err = net.Dial("tcp", strings.TrimPrefix(edge.URL, "http://"))
			}
			st.Must(t, err)
			got[i] = converse(t, conn, sent, random)
		}
		if got[0] != got[1] || got[0] == "" {
			t.Fatalf("seed %d sent\n%.3000q\nThe loop answered\n%.4000q\nand fasthttp\n%.4000q", seed, sent, got[0], got[1])
		}
	}
	for _, edge := range s.Edges {
		edge.Stop()
	}
	mu.Lock()
	defer mu.Unlock()
	if len(clicks[0]) < 100 || !maps.Equal(clicks[0], clicks[1]) {
		t.Errorf("the loop recorded\n%v\nand fasthttp\n%v", clicks[0], clicks[1])
	}
}
