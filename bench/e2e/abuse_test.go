package e2e

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAbuse(t *testing.T) {
	t.Parallel()
	list := filepath.Join(t.TempDir(), "hosts")
	st.Must(t, os.WriteFile(list, []byte("# nothing yet\n"), 0o600))
	s := st.Start(t, stack.Options{Edges: 2, ControlArgs: []string{"--blocklist", list}, EdgeArgs: []string{"--trusted-proxies", "127.0.0.1"}})

	t.Run("a host added to a blocklist stops its links on both edges", func(t *testing.T) {
		direct := st.Create(t, s.API, st.Object{"url": "https://login.phish.example/"})
		byRule := st.Create(t, s.API, st.Object{"url": "https://example.com/", "rules": []st.Object{{"os": []string{"linux"}, "url": "https://phish.example/"}}})
		innocent := st.Create(t, s.API, st.Object{"url": "https://notphish.example/"})
		for _, edge := range s.Edges {
			awaitInMemory(t, edge, "/"+direct.Code)
		}
		st.Must(t, os.WriteFile(list, []byte("0.0.0.0 phish.example\n"), 0o600))
		for _, edge := range s.Edges {
			for _, link := range []stack.Link{direct, byRule} {
				st.Eventually(t, "the link is blocked", func() bool { return st.Visit(t, edge, "/"+link.Code).Status == 403 })
			}
			wantRedirect(t, st.Visit(t, edge, "/"+innocent.Code), innocent.URL)
		}

		// A release outlasts the next rescan, which a later link's block shows to be over.
		st.Call[stack.Link](t, s.API, "POST", "/v1/reviews", st.Object{"code": direct.Code, "action": "release"})
		st.Must(t, os.WriteFile(list, []byte("0.0.0.0 phish.example notphish.example\n"), 0o600))
		st.Eventually(t, "the rescan has run", func() bool { return st.Visit(t, s.Edges[0], "/"+innocent.Code).Status == 403 })
		wantRedirect(t, st.Visit(t, s.Edges[0], "/"+direct.Code), direct.URL)
	})

	t.Run("a scan is banned, and a visitor with typos is not", func(t *testing.T) {
		hot := st.Create(t, s.API, st.Object{"url": "https://example.com/hot"})
		awaitInMemory(t, s.Edges[0], "/"+hot.Code)
		// The scanner changes its address within its /64.
		scan := func(edge *stack.Edge, i int, headers ...string) stack.Answer {
			return st.Visit(t, edge, fmt.Sprint("/guess", i), append(headers, "X-Forwarded-For", fmt.Sprintf("2001:db8:1:2::%x", i))...)
		}
		requests := 1
		for ; scan(s.Edges[0], requests).Status == 404; requests++ {
			if requests == 1000 {
				t.Fatal("not banned within 1,000 requests")
			}
		}
		t.Logf("refused at request %d", requests)
		for i := range 5 {
			wantStatus(t, st.Visit(t, s.Edges[0], fmt.Sprint("/typo", i), "X-Forwarded-For", "192.0.2.9"), 404)
		}
		wantRedirect(t, st.Visit(t, s.Edges[0], "/"+hot.Code, "X-Forwarded-For", "2001:db8:1:2::1"), hot.URL)
		st.Eventually(t, "the other edge knows of the ban", func() bool { return st.Metric(t, &s.Edges[1].Part, "pipit_guard_banned_addresses") == 1 })
		refused := 0
		for i := range 30 {
			if got := scan(s.Edges[1], i); got.Status == 429 && got.Header.Get("Retry-After") != "" {
				refused++
			}
		}
		if refused < 10 {
			t.Errorf("the other edge refused only %d of 30", refused)
		}

		var page stack.Answer
		st.Eventually(t, "a browser meets the challenge", func() bool {
			page = scan(s.Edges[0], 1, "Accept", "text/html")
			return page.Status == 429
		})
		token := regexp.MustCompile(`name="challenge" value="([^"]+)"`).FindStringSubmatch(page.Body)[1]
		passed := post(t, s.Edges[1], "/guess1?a=1", "challenge="+token+"&answer="+solve(token), "X-Forwarded-For", "2001:db8:1:2::1")
		cookie, _, _ := strings.Cut(passed.Header.Get("Set-Cookie"), ";")
		if passed.Status != 303 || passed.Location() != "/guess1?a=1" {
			t.Fatalf("the solved challenge got %s", passed)
		}
		for i := range 5 {
			wantStatus(t, scan(s.Edges[0], i, "Cookie", cookie), 404)
		}

		if got := st.Do(t, s.API, "GET", "/v1/bans", nil).Body; !strings.Contains(got, "2001:db8:1:2::/64") || strings.Contains(got, "192.0.2.9") {
			t.Errorf("the bans are %s", got)
		}
		wantStatus(t, st.Do(t, s.API, "DELETE", "/v1/bans/2001:db8:1:2::1", nil), 204)
		for _, edge := range s.Edges {
			st.Eventually(t, "the ban is lifted", func() bool { return st.Metric(t, &edge.Part, "pipit_guard_banned_addresses") == 0 })
			wantStatus(t, scan(edge, 1), 404)
		}
	})

	t.Run("a verification passes only its own workspace's links", func(t *testing.T) {
		workspace := st.Call[struct{ ID int }](t, s.API, "POST", "/v1/workspaces", st.Object{"name": "other"})
		token := st.Call[struct{ Token string }](t, s.API, "POST", fmt.Sprint("/v1/verifications?workspace_id=", workspace.ID), nil).Token
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/secret"})
		awaitInMemory(t, s.Edges[0], "/"+link.Code)
		wantHidden(t, st.Visit(t, s.Edges[0], "/"+link.Code, "Pipit-Verify", token), 404)
		wantHidden(t, st.Visit(t, s.Edges[0], "/"+link.Code, "Pipit-Verify", strings.Replace(token, fmt.Sprintf("1.%d.", workspace.ID), "1.1.", 1)), 401)
	})
}

// solve finds an answer whose hash starts with 18 zero bits.
func solve(token string) string {
	for n := 0; ; n++ {
		if sum := sha256.Sum256([]byte(token + strconv.Itoa(n))); binary.BigEndian.Uint32(sum[:])>>14 == 0 {
			return strconv.Itoa(n)
		}
	}
}
