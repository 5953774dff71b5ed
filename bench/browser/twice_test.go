package browser

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// form returns where a page's form for a path posts to, and what it says that it showed.
func (m member) form(page, path string) (target, shown string) {
	m.t.Helper()
	body := m.get(page).Body
	found := regexp.MustCompile(`action="(` + path + `\?[^"]*)"`).FindStringSubmatch(body)
	if found == nil {
		m.t.Fatalf("%s has no form for %s", page, path)
	}
	_, shown, _ = strings.Cut(body, `name="shown" value="`)
	shown, _, _ = strings.Cut(shown, `"`)
	return html.UnescapeString(found[1]), html.UnescapeString(shown)
}

func TestFormsSentTwiceOrLate(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Controls: 2, Edges: -1})
	admin := join(t, s.API, "admin@example.com", "operator")
	elsewhere := member{t, stack.Client{URL: s.Controls[1].API.URL}, admin.cookie}
	join(t, s.API, "viewer@example.com", "viewer")
	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "one", "campaign": "launch", "tags": []string{"a"}})
	const hook, domain = "/settings/webhooks/edit?id=1", "/settings/domains/edit?name=go.example.com"

	t.Run("each is done once, on two instances at a time", func(t *testing.T) {
		for _, c := range []struct {
			path, form, read, text string
		}{
			{"/links/new", "url https://example.com/twice code_style on", "/v1/links", "/twice"},
			{"/campaigns", "name twice", "/v1/campaigns", "twice"},
			{"/settings/keys", "name twice role viewer", "/v1/keys", "twice"},
			{"/settings/members", "email twice@example.com role viewer", "/v1/invitations", "twice"},
			{"/settings/webhooks", "url https://example.com/twice events link.blocked", "/v1/webhooks", "twice"},
			{"/settings/domains", "name go.example.com", "/v1/domains", "go.example.com"},
		} {
			target, _ := admin.form(c.path, c.path)
			var answers [4]stack.Answer
			var sent sync.WaitGroup
			for i, m := range []member{admin, elsewhere, admin, elsewhere} {
				sent.Go(func() { answers[i] = m.post(target, strings.Fields(c.form)...) })
			}
			sent.Wait()
			for _, answer := range answers {
				if answer.Status >= 400 || answer.Body != answers[0].Body || answer.Location() != answers[0].Location() {
					t.Errorf("%s: answers %d and %d differ or are refusals", c.path, answer.Status, answers[0].Status)
				}
			}
			wantCount(t, s.API, c.read, c.text, 1)
		}
	})

	t.Run("no answer is stored in the clear", func(t *testing.T) {
		db, err := pgx.Connect(t.Context(), s.DatabaseURL)
		st.Must(t, err)
		defer db.Close(t.Context())
		var all, readable int
		st.Must(t, db.QueryRow(t.Context(), `SELECT count(*),
			count(*) FILTER (WHERE position('Status'::bytea IN sealed) > 0) FROM form_answers`).Scan(&all, &readable))
		if all != 6 || readable != 0 {
			t.Errorf("%d of %d answers can be read", readable, all)
		}
	})

	t.Run("an upload is taken once", func(t *testing.T) {
		target, _ := admin.form("/transfer", "/transfer")
		const file = "--b\r\nContent-Disposition: form-data; name=file; filename=twice.csv\r\n\r\n" +
			"code,url\nup,https://example.com/up\n\r\n--b--\r\n"
		for _, m := range []member{admin, admin} {
			answer := st.Do(t, m.site, "POST", target, file,
				"Cookie", m.cookie, "Content-Type", "multipart/form-data; boundary=b")
			want(t, answer, http.StatusSeeOther, "")
		}
		if count := strings.Count(admin.get("/transfer").Body, "twice.csv"); count != 1 {
			t.Errorf("there are %d uploads", count)
		}
	})

	t.Run("what destroys is asked about by name", func(t *testing.T) {
		for _, c := range []struct{ page, path, form, name string }{
			{"/links/edit?code=one", "/links/delete", "", "/one"},
			{"/campaigns/view?name=launch", "/campaigns/order", "action delete", "1 link"},
			{"/campaigns/view?name=twice", "/campaigns/delete", "", "twice"},
			{domain, "/settings/domains/delete", "", "go.example.com"},
			{hook, "/settings/webhooks/delete", "", "/twice"},
			{"/settings/keys", "/settings/keys/revoke", "id 1", "twice"},
			{"/settings/members", "/settings/members/remove", "id 2", "viewer@example.com"},
			{"/settings/members", "/settings/members/withdraw", "id 3", "twice@example.com"},
		} {
			target, _ := admin.form(c.page, c.path)
			answer := admin.post(target, strings.Fields(c.form)...)
			_, answer.Body, _ = strings.Cut(answer.Body, `id="question"`)
			want(t, answer, http.StatusOK, c.name)
		}
	})

	t.Run("a stale page keeps another's change", func(t *testing.T) {
		for _, c := range []struct{ page, theirs, patch, form, outcome string }{
			{"/settings/policy", "PUT /v1/policy", `{"blocked_hosts":["a.example.org"]}`,
				"blocked_hosts b.example.org", `["a.example.org","b.example.org"]`},
			{domain, "PATCH /v1/domains/go.example.com", `{"root_url":"https://example.com/a"}`,
				"not_found_url https://example.com/b", `"root_url":"https://example.com/a","not_found_url"`},
			{hook, "PATCH /v1/webhooks/1", `{"paused":true}`,
				"url https://example.com/b events link.blocked", `/b","events":["link.blocked"],"paused":true`},
		} {
			path, _, _ := strings.Cut(c.page, "?")
			target, shown := admin.form(c.page, path)
			method, thing, _ := strings.Cut(c.theirs, " ")
			want(t, st.Do(t, s.API, method, thing, c.patch), http.StatusOK, "")
			want(t, admin.post(target, append(strings.Fields(c.form), "shown", shown)...), http.StatusSeeOther, "")
			wantCount(t, s.API, thing, c.outcome, 1)
		}
		target, shown := admin.form("/campaigns/view?name=launch", "/campaigns/end")
		want(t, st.Do(t, s.API, "PATCH", "/v1/campaigns/launch", `{"ends_at":"2999-01-01T00:00:00Z"}`), http.StatusOK, "")
		want(t, admin.post(target, "shown", shown, "ends_at", "2998-01-01T00:00"), http.StatusConflict, "2999-01-01")
		role := []string{"id", "2", "shown", "becomes=editor", "becomes", "admin"}
		want(t, admin.post("/settings/members/role", role...), http.StatusConflict, "viewer")
	})

	t.Run("two new passwords conflict", func(t *testing.T) {
		target, shown := admin.form("/links/edit?code=one", "/links/edit")
		want(t, st.Do(t, s.API, "PATCH", "/v1/links/one", `{"password":"theirs"}`), http.StatusOK, "")
		form := []string{"shown", shown, "url", "https://example.com/", "campaign", "launch", "tags", "a"}
		want(t, admin.post(target, append(form, "password", "mine")...), http.StatusConflict, "A new password")
		want(t, admin.post(target, append(form, "title", "Mine")...), http.StatusSeeOther, "")
		wantCount(t, s.API, "/v1/links/one", `"protected":true`, 1)
	})

	t.Run("a change to many says what it did", func(t *testing.T) {
		tick := func(form ...string) stack.Answer {
			return admin.post("/links/many", append(form, "link", "localhost/one")...)
		}
		want(t, tick("action", "campaign", "value", " "), http.StatusUnprocessableEntity, "name of a campaign")
		for _, c := range [][3]string{
			{"enable", "", "Nothing"}, {"tag", "a", "Nothing"}, {"untag", "z", "Nothing"}, {"leave", "", "Changed+1+link"},
		} {
			if notice := tick("action", c[0], "value", c[1]).Header.Get("Set-Cookie"); !strings.Contains(notice, c[2]) {
				t.Errorf("%s gives %s", c[0], notice)
			}
		}
	})

	t.Run("the API refuses an outdated If-Match", func(t *testing.T) {
		for _, c := range [][3]string{
			{"PATCH", "/v1/links/one", `{"title":"New"}`},
			{"PATCH", "/v1/domains/go.example.com", `{"assetlinks":[{"b":1, "a":2}]}`},
			{"PATCH", "/v1/campaigns/twice", `{"ends_at":"2999-01-01T00:00:00+02:00"}`},
			{"PATCH", "/v1/webhooks/1", `{"paused":false}`},
			{"PUT", "/v1/policy", `{}`},
		} {
			method, path, body := c[0], c[1], c[2]
			old := st.Do(t, s.API, "GET", path, nil).Header.Get("ETag")
			changed := st.Do(t, s.API, method, path, body, "If-Match", old)
			want(t, changed, http.StatusOK, "")
			want(t, st.Do(t, s.API, method, path, body, "If-Match", old), http.StatusPreconditionFailed, "If-Match")
			if method == "PATCH" {
				want(t, st.Do(t, s.API, "DELETE", path, nil, "If-Match", old), http.StatusPreconditionFailed, "If-Match")
				want(t, st.Do(t, s.API, "DELETE", path, nil, "If-Match", changed.Header.Get("ETag")), http.StatusNoContent, "")
			}
		}
	})
}
