package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestARowBeyondAKeysLimitsFailsAlone(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	key := w.limited(t, st.Object{"campaigns": []string{"ours"}})
	const row = `{"url": "https://example.com/", "campaign": "%s"}` + "\n"
	good := strings.Repeat(fmt.Sprintf(row, "ours"), 10)
	rows := good + fmt.Sprintf(row, "theirs") + good
	answer := st.Do(t, key, "POST", "/v1/links/bulk", rows).Body
	made := len(st.Call[listOf[stack.Link]](t, key, "GET", "/v1/links", nil).Items)
	if answered := strings.Count(answer, `"short_url"`); answered != 20 || made != 20 {
		t.Errorf("of 20 good rows, %d were made and %d answered", made, answered)
	}
}

func TestARevokedKeysOpenBulkStreamMakesNoMoreLinks(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	made := st.Call[madeKey](t, w.Client, "POST", "/v1/keys", st.Object{"name": "sender"})
	key := stack.Client{URL: w.URL, Key: made.Key}
	const row = `{"url": "https://example.com/"}` + "\n"
	body, rows := io.Pipe()
	defer func() { _ = rows.Close() }()
	response, err := key.Open(t.Context(), "POST", "/v1/links/bulk", io.MultiReader(strings.NewReader(row), body))
	st.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	results := bufio.NewScanner(response.Body)
	results.Scan()
	wantWords(t, results.Text(), "short_url")

	st.Call[st.Object](t, w.Client, "DELETE", fmt.Sprint("/v1/keys/", made.ID), nil)
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 401)
	_, _ = io.WriteString(rows, row) // the stream may have ended
	if results.Scan() && strings.Contains(results.Text(), "short_url") {
		t.Errorf("the revoked key made %.100s", results.Text())
	}
}

func TestARemovedDomainsFallbacksDoNotReachItsNextOwner(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	former, next := newTenant(t, s), newTenant(t, s)
	const host = "sold.example"
	st.Call[st.Object](t, former.Client, "POST", "/v1/domains", st.Object{"name": host})
	st.Create(t, former.Client, st.Object{"url": "https://example.com/", "domain": host, "code": "sale", "fallback_url": secretURL})
	st.Call[st.Object](t, former.Client, "DELETE", "/v1/links/sale?domain="+host, nil)
	if st.Do(t, former.Client, "DELETE", "/v1/domains/"+host, nil).Status == 409 {
		return // the fallback must be ended first
	}
	st.Call[st.Object](t, next.Client, "POST", "/v1/domains", st.Object{"name": host})
	st.Settle(t, s)
	wantHidden(t, st.Visit(t, s.Edges[0], "/sale", "Host", host), 410)
	wantStatus(t, st.Do(t, s.API, "DELETE", fmt.Sprint("/v1/workspaces/", former.ID), nil), 204)
}

func TestAKeyThatOnlyCreatesReadsNoLinkThroughFindIfExists(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	st.Create(t, w.Client, st.Object{"url": "https://example.com/", "title": "secret", "code_style": "random", "forward_query": true})
	key := w.limited(t, st.Object{"actions": []string{"create_links"}})
	wanted := st.Object{"longUrl": "https://example.com/", "findIfExists": true}
	if got := st.Do(t, key, "POST", "/rest/v3/short-urls", wanted, "X-Api-Key", key.Key); strings.Contains(got.Body, "secret") {
		t.Errorf("the key read %s", got.Body)
	}
}

func TestAKeyThatOnlyReadsStatsListsNoLinksThroughYOURLS(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	st.Create(t, w.Client, st.Object{"url": secretURL, "password": "a long password"})
	key := w.limited(t, st.Object{"actions": []string{"read_stats"}})
	wantHidden(t, st.Do(t, key, "GET", "/v1/stats/top", nil), 200)
	wantHidden(t, st.Do(t, key, "GET", "/yourls-api.php?action=stats&filter=last&limit=10&format=json&signature="+key.Key, nil), 403)
}

func TestAKeysOnlyDomainIsFilledIn(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "go.example"})
	st.Create(t, w.Client, st.Object{"url": "https://example.com/", "domain": "go.example", "code": "sale"})
	key := w.limited(t, st.Object{"domains": []string{"go.example"}})
	wantListed(t, key, "", "sale")
	wantStatus(t, st.Do(t, key, "GET", "/v1/links/sale", nil), 200)
	wantStatus(t, st.Do(t, key, "POST", "/v1/links", st.Object{"url": "https://example.com/new"}), 201)
}

// signedIn is a member's session in the dashboard.
type signedIn struct {
	stack.Client
	cookie string
}

func joinAs(t *testing.T, inviter stack.Client, email, role string) signedIn {
	t.Helper()
	link := st.Call[struct{ URL string }](t, inviter, "POST", "/v1/invitations", st.Object{"email": email, "role": role}).URL
	m := signedIn{Client: stack.Client{URL: inviter.URL}}
	joined := m.post(t, strings.TrimPrefix(link, inviter.URL), "password="+url.QueryEscape("a long enough password"))
	wantStatus(t, joined, 303)
	m.cookie, _, _ = strings.Cut(joined.Header.Get("Set-Cookie"), ";")
	return m
}

func (m signedIn) post(t *testing.T, path, form string) stack.Answer {
	t.Helper()
	return st.Do(t, m.Client, "POST", path, form, "Content-Type", "application/x-www-form-urlencoded", "Cookie", m.cookie)
}

func (m signedIn) adminKey(t *testing.T) stack.Client {
	t.Helper()
	page := m.post(t, "/settings/keys", "name=hers&role=admin").Body
	key := stack.Client{URL: m.URL, Key: regexp.MustCompile(`pipit_\w{52}`).FindString(page)}
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 200)
	return key
}

// lowerOldest changes the role of the oldest account as the members' page does, and agrees to any question.
func (m signedIn) lowerOldest(t *testing.T, api stack.Client, role string) {
	t.Helper()
	id := st.Call[listOf[struct{ ID int }]](t, api, "GET", "/v1/members", nil).Items[0].ID
	const path = "/settings/members/role?once=page"
	form := fmt.Sprint("id=", id, "&becomes=", role)
	got := m.post(t, path, form)
	if got.Status == 200 {
		got = m.post(t, path, form+"&confirmed=yes")
	}
	wantStatus(t, got, 303)
}

func TestALoweredOperatorKeepsNoKeyOfAnotherWorkspace(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	ana, bob := joinAs(t, s.API, "ana@example.com", "operator"), joinAs(t, s.API, "bob@example.com", "operator")
	wantStatus(t, ana.post(t, "/settings/workspaces/switch", fmt.Sprint("id=", newTenant(t, s).ID)), 303)
	key := ana.adminKey(t)
	bob.lowerOldest(t, s.API, "admin")
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 401)
}

func TestAFormerOperatorsKeysInOtherWorkspacesGoWithThem(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	ana := joinAs(t, s.API, "ana@example.com", "operator")
	wantStatus(t, ana.post(t, "/settings/workspaces/switch", fmt.Sprint("id=", newTenant(t, s).ID)), 303)
	key := ana.adminKey(t)
	member := fmt.Sprint("/v1/members/", st.Call[listOf[struct{ ID int }]](t, s.API, "GET", "/v1/members", nil).Items[0].ID)
	st.Call[st.Object](t, s.API, "PATCH", member, st.Object{"role": "viewer"})
	st.Call[st.Object](t, s.API, "DELETE", member+"?revoke_keys=true", nil)
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 401)
}

func TestALoweredAdminKeepsNoInvitationOfARevokedKey(t *testing.T) {
	t.Parallel()
	w := newTenant(t, st.Start(t, stack.Options{Edges: -1}))
	ana, bob := joinAs(t, w.Client, "ana@example.com", "admin"), joinAs(t, w.Client, "bob@example.com", "admin")
	key := ana.adminKey(t)
	link := st.Call[struct{ URL string }](t, key, "POST", "/v1/invitations", st.Object{"role": "admin"}).URL
	name := st.Call[struct{ Name string }](t, key, "GET", "/v1/me", nil).Name
	st.Call[st.Object](t, w.Client, "DELETE", "/v1/keys/"+strings.TrimPrefix(name, "key:"), nil)
	bob.lowerOldest(t, w.Client, "viewer")
	if got := st.Do(t, ana.Client, "GET", strings.TrimPrefix(link, w.URL), nil); got.Status != 404 {
		t.Errorf("her invitation for an admin answers %d", got.Status)
	}
}

func TestAnOperatorWithNoSecondFactorDoesNothingWhereOneIsRequired(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	ana, w := joinAs(t, s.API, "ana@example.com", "operator"), newTenant(t, s)
	made := st.Call[madeKey](t, s.API, "POST", "/v1/keys", st.Object{"name": "k"})
	st.Call[st.Object](t, s.API, "PATCH", "/v1/workspaces/1", st.Object{"require_second_factor": true})
	ana.post(t, "/settings/workspaces/switch", fmt.Sprint("id=", w.ID))
	ana.post(t, "/settings/keys/revoke", fmt.Sprint("id=", made.ID))
	wantStatus(t, st.Do(t, stack.Client{URL: w.URL, Key: made.Key}, "GET", "/v1/me", nil), 200)
}
