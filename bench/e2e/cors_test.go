package e2e

import (
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func onlyListedOriginsMayCall(t *testing.T, s *stack.Stack) {
	const listed = "https://app.example.com"
	open := addControl(t, s, "--api-cors-origins", "http://localhost:3000,"+listed).API.URL
	wantAllowed := func(address, path, origin, want string) {
		t.Helper()
		c := stack.Client{URL: address}
		preflight := st.Do(t, c, "OPTIONS", path, nil, "Origin", origin, "Access-Control-Request-Method", "PATCH", "Access-Control-Request-Headers", "authorization,content-type,x-api-key")
		refusal := st.Do(t, c, "GET", path, nil, "Origin", origin)
		for _, got := range []stack.Answer{preflight, refusal} {
			if got.Header.Get("Access-Control-Allow-Origin") != want || got.Header.Get("Access-Control-Allow-Credentials") != "" {
				t.Errorf("%s from %s has the headers %v, want the origin %q and no credentials", path, origin, got.Header, want)
			}
		}
		if want != "" {
			wantStatus(t, preflight, 204)
			wantWords(t, refusal.Header.Get("Access-Control-Expose-Headers"), "Retry-After")
		}
	}
	for _, path := range []string{"/v1/links", "/rest/v3/short-urls", "/yourls-api.php"} {
		wantAllowed(open, path, listed, listed)
		wantAllowed(open, path, listed+".example.net", "")
		wantAllowed(s.API.URL, path, listed, "")
	}
	wantAllowed(open, "/", listed, "")
	for _, wrong := range []string{"app.example.com", listed + "/", listed + ":443", "https://*.example.com"} {
		output, err := s.Command(t.Context(), append(s.Controls[0].Args, "--api-cors-origins", wrong)...).CombinedOutput()
		if err == nil {
			t.Errorf("control took the origin %q", wrong)
		}
		wantWords(t, string(output), "--api-cors-origins", wrong)
	}
}
