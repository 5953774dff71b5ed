package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

var (
	// jsonValue finds each string and number of a body that is no member's name.
	jsonValue = regexp.MustCompile(`("[^"]*"|\d+)\s*[,\]}]`)
	jsonTime  = regexp.MustCompile(`^"\d{4}-`)

	oddStrings = []string{`"a\u0000"`, `"localhost:\u0000"`, `"\ud800"`, `"` + strings.Repeat("ẞ", 3000) + `"`, `null`, `{}`}
	oddNumbers = []string{`-1`, `2147483648`, `9223372036854775807`, `1e400`, `"1"`}
	oddTimes   = []string{`"0000-01-01T00:00:00+23:00"`, `"9999-12-31T23:59:59-23:00"`, `"2030-01-01T00:00:00+24:00"`, `"2030-01-01T00:00:00-23:60"`, `""`}

	oddParameters = []string{"a\x00", "\xff", "-1", "2147483648", "9223372036854775808", "0000-01-01", "9999-12-31", "':*&|\\"}
	oddCursors    = []string{cursorOf(`-1`), cursorOf(`4294967296`), cursorOf(`"\u0000"`), cursorOf(`{"t": "0000-01-01T00:00:00+24:00", "d": 4294967295}`)}
)

// noInputCausesAServerError spoils one value at a time, in every parameter and body of every route.
func noInputCausesAServerError(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	operations := furnish(t, s, w, "spoilt")
	for _, op := range operations {
		caller := w.Client
		if op.Role == "operator" {
			caller = s.API
		}
		for _, request := range spoil(op) {
			got, err := caller.Do(t.Context(), op.method, request.path, request.body)
			unnamed := (got.Status == http.StatusBadRequest || got.Status == http.StatusUnprocessableEntity) && faultyField(got) == ""
			if err != nil || got.Status >= 500 || strings.Contains(got.Body, `"status":50`) || unnamed {
				t.Errorf("%s %.100s with %.60s: got %s, %v", op.method, request.path, request.odd, got, err)
			}
		}
	}
	for _, path := range []string{"links?limit=1000", "keys", "campaigns", "domains", "audit?limit=1000", "export", "invitations", "reviews", "stats"} {
		if got := st.Do(t, w.Client, "GET", "/v1/"+path, nil); got.Status != http.StatusOK || !strings.HasSuffix(got.Body, "}\n") {
			t.Errorf("what was accepted has broken /v1/%s: %s", path, got)
		}
	}
	wantStatus(t, st.Do(t, s.API, "POST", "/v1/invalidations", `{"domain": "localhost:\u0000"}`), 202)
}

// spoilt is a request with one odd value.
type spoilt struct{ path, body, odd string }

func spoil(op operation) (requests []spoilt) {
	for _, parameter := range op.Parameters {
		values := oddParameters
		switch {
		case parameter.Name == "cursor":
			values = oddCursors
		case parameter.Name == "workspace_id" && op.path != "/v1/me": // all routes read it in one place
			continue
		}
		for _, value := range values {
			if parameter.In == "query" {
				requests = append(requests, spoilt{op.path + "?" + parameter.Name + "=" + url.QueryEscape(value), op.body, "a sound body"})
			}
			for i, segment := range strings.Split(op.pattern, "/") {
				if segments := strings.Split(op.path, "/"); segment == "{"+parameter.Name+"}" {
					segments[i] = url.PathEscape(value)
					requests = append(requests, spoilt{strings.Join(segments, "/"), op.body, "a sound body"})
				}
			}
		}
	}
	for _, at := range jsonValue.FindAllStringSubmatchIndex(op.body, -1) {
		values := oddStrings
		if sound := op.body[at[2]:at[3]]; jsonTime.MatchString(sound) {
			values = oddTimes
		} else if sound[0] != '"' {
			values = oddNumbers
		}
		for _, value := range values {
			requests = append(requests, spoilt{op.path, op.body[:at[2]] + value + op.body[at[3]:], op.body[max(0, at[2]-20):at[2]] + value})
		}
	}
	return requests
}
