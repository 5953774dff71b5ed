package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

const secretURL = "https://example.com/secret"

// attempts is a stack of two edges. A visitor who reads German gets an operator's pages, which know of no token.
type attempts struct {
	*stack.Stack
	loseVerdicts atomic.Bool
}

func TestARepeatedAttemptArrives(t *testing.T) {
	t.Parallel()
	pages, s := t.TempDir(), &attempts{}
	for _, name := range []string{"confirm.de.html", "password.de.html"} {
		form := `<form method="post"><input name="password"><button>Weiter</button></form>`
		st.Must(t, os.WriteFile(filepath.Join(pages, name), []byte(form), 0o600))
	}
	s.Stack = st.Start(t, stack.Options{Edges: 2, EdgeArgs: []string{"--pages-dir", pages}, Intercept: s.intercept})
	t.Run("after a stall", s.afterAStall)
	t.Run("after a lost verdict, on any edge, for two minutes", s.afterALostVerdict)
	t.Run("after a lost verdict on a form", s.afterALostForm)
	t.Run("after a double tap", s.afterADoubleTap)
	t.Run("at its own link alone", s.atOneLink)
	t.Run("unless the link was ended otherwise", s.unlessEnded)
	t.Run("within the limit", s.withinTheLimit)
	t.Run("and an edge may send no token", s.withNoToken)
}

func (s *attempts) intercept(_ int, control http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == wire.PathAdmit && s.loseVerdicts.Load() {
			w = httptest.NewRecorder()
		}
		control.ServeHTTP(w, r)
	})
}

func (s *attempts) create(t *testing.T, limit int, fields st.Object) (path string) {
	t.Helper()
	fields["url"], fields["max_clicks"] = secretURL, limit
	return "/" + st.Create(t, s.API, fields).Code
}

// lose has control decide on a visit and the edge hear nothing. It returns the cookie of the 503.
func (s *attempts) lose(t *testing.T, visit func() stack.Answer) string {
	t.Helper()
	s.loseVerdicts.Store(true)
	got := visit()
	s.loseVerdicts.Store(false)
	wantHidden(t, got, 503)
	st.Settle(t, s.Stack)
	return cookieOf(got)
}

func (s *attempts) loseVisit(t *testing.T, path string) string {
	t.Helper()
	return s.lose(t, func() stack.Answer { return st.Visit(t, s.Edges[0], path) })
}

func (s *attempts) wantSpent(t *testing.T, path string, spent int64) {
	t.Helper()
	if got := st.Call[stack.Link](t, s.API, "GET", "/v1/links"+path, nil).Spent; got != spent {
		t.Errorf("%d clicks are spent, want %d", got, spent)
	}
}

func (s *attempts) sql(t *testing.T, statement string) {
	t.Helper()
	_, err := database(t, s.Stack).Exec(t.Context(), statement)
	st.Must(t, err)
}

func cookieOf(got stack.Answer) string {
	cookie, _, _ := strings.Cut(got.Header.Get("Set-Cookie"), ";")
	return cookie
}

var attemptField = regexp.MustCompile(`name="attempt" value="(\w+)"`)

// filled returns what a browser would post from a page.
func filled(page stack.Answer, password string) string {
	if field := attemptField.FindStringSubmatch(page.Body); field != nil {
		return "password=" + password + "&attempt=" + field[1]
	}
	return "password=" + password
}

func wantSeeOther(t *testing.T, got stack.Answer) {
	t.Helper()
	if got.Status != http.StatusSeeOther || got.Location() != secretURL {
		t.Errorf("got %.80s, want 303 to the destination", got)
	}
}

func (s *attempts) afterAStall(t *testing.T) {
	path := s.create(t, 1, st.Object{})
	stall, err := database(t, s.Stack).Begin(t.Context())
	st.Must(t, err)
	_, err = stall.Exec(t.Context(), `LOCK links IN SHARE MODE`)
	st.Must(t, err)
	refused := st.Visit(t, s.Edges[0], path)
	st.Must(t, stall.Rollback(t.Context()))
	wantHidden(t, refused, 503)
	wantRedirect(t, st.Visit(t, s.Edges[0], path, "Cookie", cookieOf(refused)), secretURL)
	wantHidden(t, st.Visit(t, s.Edges[0], path), 410)
}

func (s *attempts) afterALostVerdict(t *testing.T) {
	path := s.create(t, 1, st.Object{"rules": []st.Object{{"query": st.Object{"to": "b"}, "url": secretURL + "/b"}}})
	cookie := s.loseVisit(t, path)
	for _, edge := range s.Edges {
		wantHidden(t, st.Visit(t, edge, path), 410)
		wantRedirect(t, st.Visit(t, edge, path, "Cookie", cookie), secretURL)
		wantRedirect(t, st.Visit(t, edge, path+"?to=b", "Cookie", cookie), secretURL+"/b")
		wantHidden(t, st.Visit(t, edge, path, "Cookie", cookie+"A"), 410)
		wantHidden(t, st.Visit(t, edge, path), 410)
	}
	s.wantSpent(t, path, 1)
	awaitClicks(t, s.API, "/v1/links"+path, 1, 0)

	s.sql(t, `UPDATE link_attempts SET spent_at = now() - interval '90 seconds'`)
	wantRedirect(t, st.Visit(t, s.Edges[0], path, "Cookie", cookie), secretURL)
	s.sql(t, `UPDATE link_attempts SET spent_at = spent_at - interval '30 seconds'`)
	wantHidden(t, st.Visit(t, s.Edges[0], path, "Cookie", cookie), 410)

	s.sql(t, `DELETE FROM chores WHERE name = 'forgetting attempts'`)
	s.Controls[0].Stop()
	st.Must(t, s.Controls[0].Start(t.Context()))
	st.Settle(t, s.Stack)
	conn := database(t, s.Stack)
	st.Eventually(t, "old tokens are forgotten", func() bool {
		left, err := conn.Exec(t.Context(), `SELECT FROM link_attempts`)
		return err == nil && left.RowsAffected() == 0
	})
}

// The page of the 503 reloads with a GET, so the visitor meets the form again.
func (s *attempts) afterALostForm(t *testing.T) {
	path := s.create(t, 1, st.Object{"password": "right"})
	form := filled(st.Visit(t, s.Edges[0], path), "right")
	cookie := s.lose(t, func() stack.Answer { return post(t, s.Edges[0], path, form) })
	page := st.Visit(t, s.Edges[1], path, "Cookie", cookie)
	wantHidden(t, page, 200)
	page = post(t, s.Edges[1], path, filled(page, "wrong"))
	wantHidden(t, page, 403)
	wantSeeOther(t, post(t, s.Edges[1], path, filled(page, "right")))
	wantHidden(t, post(t, s.Edges[1], path, "password=right"), 410)
}

func (s *attempts) afterADoubleTap(t *testing.T) {
	for _, language := range []string{"en", "zh", "de"} {
		for _, guard := range []st.Object{{"password": "right"}, {"confirm_page": true}} {
			path := s.create(t, 2, guard)
			for range 2 { // the second visitor takes the last click
				page := st.Visit(t, s.Edges[0], path, "Accept-Language", language)
				form, cookie := filled(page, "right"), cookieOf(page)
				if (cookie != "") != (language == "de") {
					t.Errorf("the page in %s sets the cookie %q", language, cookie)
				}
				inParallel(t, 4, func(i int) (stack.Answer, error) {
					wantSeeOther(t, post(t, s.Edges[i%2], path, form, "Cookie", cookie))
					return stack.Answer{}, nil
				})
				st.Settle(t, s.Stack)
				wantSeeOther(t, post(t, s.Edges[1], path, form, "Cookie", cookie))
				if got := st.Visit(t, s.Edges[1], path, "Cookie", cookie); filled(got, "right") == form && cookie == "" {
					t.Error("a new visit has the token of the last")
				}
			}
			wantHidden(t, st.Visit(t, s.Edges[0], path), 410)
			wantHidden(t, post(t, s.Edges[0], path, "password=right"), 410)
			awaitClicks(t, s.API, "/v1/links"+path, 2, 0)
		}
	}
}

func (s *attempts) atOneLink(t *testing.T) {
	own, other := s.create(t, 1, st.Object{"confirm_page": true}), s.create(t, 1, st.Object{"confirm_page": true})
	form := filled(st.Visit(t, s.Edges[0], own), "")
	wantSeeOther(t, post(t, s.Edges[0], own, form))
	wantSeeOther(t, post(t, s.Edges[0], other, ""))
	wantHidden(t, post(t, s.Edges[0], other, form), 410)
	wantHidden(t, post(t, s.Edges[0], other, "attempt=%00"), 410)
}

func (s *attempts) unlessEnded(t *testing.T) {
	for _, end := range []struct {
		method string
		fields st.Object
	}{
		{"PATCH", st.Object{"disabled": true}},
		{"PATCH", st.Object{"expires_at": "2020-01-01T00:00:00Z"}},
		{"DELETE", nil},
	} {
		path := s.create(t, 1, st.Object{})
		cookie := s.loseVisit(t, path)
		st.Call[stack.Link](t, s.API, end.method, "/v1/links"+path, end.fields)
		wantHidden(t, st.Visit(t, s.Edges[0], path, "Cookie", cookie), 410)
	}
	// With no event, as when the block has not reached the edge yet.
	path := s.create(t, 1, st.Object{})
	cookie := s.loseVisit(t, path)
	s.sql(t, fmt.Sprintf(`UPDATE links SET blocked = 'harmful' WHERE code = '%s'`, path[1:]))
	wantHidden(t, st.Visit(t, s.Edges[0], path, "Cookie", cookie), 403)
}

func (s *attempts) withinTheLimit(t *testing.T) {
	path := s.create(t, 5, st.Object{"confirm_page": true})
	var forms [20]string
	for i := range forms {
		forms[i] = filled(st.Visit(t, s.Edges[0], path), "")
	}
	var arrivals [len(forms)]atomic.Int64
	got := inParallel(t, 3*len(forms), func(i int) (stack.Answer, error) {
		got := post(t, s.Edges[i%2], path, forms[i/3])
		if got.Status == http.StatusSeeOther {
			arrivals[i/3].Add(1)
		}
		return got, nil
	})
	if got[303] != 15 || got[410] != 45 {
		t.Errorf("got %v, want five visitors to arrive three times each, and 410 for the rest", got)
	}
	for i := range arrivals {
		if n := arrivals[i].Load(); n != 0 && n != 3 {
			t.Errorf("a visitor arrived in %d of 3 taps", n)
		}
	}
	s.wantSpent(t, path, 5)
}

func (s *attempts) withNoToken(t *testing.T) {
	path := s.create(t, 2, st.Object{})
	control := stack.Client{URL: s.Controls[0].Ops, Key: s.EdgeToken}
	admission := st.Object{"domain": 1, "code": path[1:], "version": 1, "addr": "192.0.2.1"}
	for _, want := range []string{wire.Admitted, wire.Admitted, wire.Changed} {
		if got := st.Call[wire.Verdict](t, control, "POST", wire.PathAdmit, admission); got.Result != want {
			t.Errorf("got %s, want %s", got.Result, want)
		}
	}
}
