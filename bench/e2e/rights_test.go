package e2e

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestRightsHaveBounds(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"a row beyond a key's limits fails alone":       rowBeyondKeyLimitsFailsAlone,
		"a bulk stream ends with its key":               bulkStreamEndsWithItsKey,
		"adapters show links only with read_links":      adaptersShowLinksOnlyWithReadLinks,
		"a domain takes its fallbacks with it":          domainTakesItsFallbacksWithIt,
		"the operator edits a domain in its workspace":  operatorEditsDomainInItsWorkspace,
		"a lowered operator keeps no key of any tenant": loweredOperatorKeepsNoTenantKey,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func rowBeyondKeyLimitsFailsAlone(t *testing.T, s *stack.Stack) {
	key := newTenant(t, s).limited(t, st.Object{"campaigns": []string{"ours"}})
	const row = `{"url": "https://example.com/", "campaign": "%s"}` + "\n"
	good := strings.Repeat(fmt.Sprintf(row, "ours"), 10)
	answer := st.Do(t, key, "POST", "/v1/links/bulk", good+fmt.Sprintf(row, "theirs")+good).Body
	wantWords(t, answer, `"status":403`)
	made := len(st.Call[listOf[stack.Link]](t, key, "GET", "/v1/links", nil).Items)
	if answered := strings.Count(answer, `"short_url"`); answered != 20 || made != 20 {
		t.Errorf("of 20 good rows, %d were made and %d answered", made, answered)
	}
}

func bulkStreamEndsWithItsKey(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	for _, c := range []struct{ path, row, success string }{
		{"/v1/links/bulk", `{"url": "https://example.com/", "campaign": "c", "external_id": "%s"}`, "short_url"},
		{"/v1/conversions/bulk", `{"id": "%s", "type": "lead", "campaign": "c", "external_id": "early"}`, "lead"},
	} {
		made := st.Call[madeKey](t, w.Client, "POST", "/v1/keys", st.Object{"name": "sender"})
		body, rows := io.Pipe()
		t.Cleanup(func() { _ = rows.Close() })
		first := strings.NewReader(fmt.Sprintf(c.row+"\n", "early"))
		key := stack.Client{URL: w.URL, Key: made.Key}
		response, err := key.Open(t.Context(), "POST", c.path, io.MultiReader(first, body))
		st.Must(t, err)
		results := bufio.NewScanner(response.Body)
		results.Scan()
		wantWords(t, results.Text(), c.success)

		st.Call[st.Object](t, w.Client, "DELETE", fmt.Sprint("/v1/keys/", made.ID), nil)
		_, err = fmt.Fprintf(rows, c.row+"\n"+c.row+"\n", "late", "later")
		st.Must(t, err)
		results.Scan()
		wantWords(t, results.Text(), `"status":401`)
		if results.Scan() {
			t.Errorf("%s went on with %.100s", c.path, results.Text())
		}
		_ = response.Body.Close()
	}
	for _, path := range []string{"/v1/links", "/v1/conversions"} {
		if stored := st.Call[listOf[st.Object]](t, w.Client, "GET", path, nil).Items; len(stored) != 1 {
			t.Errorf("%s has %v, want the early row alone", path, stored)
		}
	}
}

func adaptersShowLinksOnlyWithReadLinks(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	st.Create(t, w.Client, st.Object{"url": "https://example.com/", "title": "secret", "forward_query": true})
	shlink := func(actions ...string) stack.Answer {
		key := w.limited(t, st.Object{"actions": actions})
		wanted := st.Object{"longUrl": "https://example.com/", "findIfExists": true}
		return st.Do(t, key, "POST", "/rest/v3/short-urls", wanted, "X-Api-Key", key.Key)
	}
	wantHidden(t, shlink("create_links"), 403)
	wantWords(t, shlink("create_links", "read_links").Body, "secret")

	yourls := func(limit string, actions ...string) stack.Answer {
		key := w.limited(t, st.Object{"actions": actions})
		const path = "/yourls-api.php?action=stats&filter=last&format=json&limit="
		return st.Do(t, key, "GET", path+limit+"&signature="+key.Key, nil)
	}
	wantHidden(t, yourls("0", "read_stats"), 200)
	wantHidden(t, yourls("10", "read_stats"), 403)
	wantWords(t, yourls("10", "read_stats", "read_links").Body, "secret")
}

func domainTakesItsFallbacksWithIt(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	const host = "sold.example"
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": host})
	st.Create(t, w.Client,
		st.Object{"url": "https://example.com/", "domain": host, "code": "sale", "fallback_url": secretURL})
	st.Call[st.Object](t, w.Client, "DELETE", "/v1/links/sale?domain="+host, nil)
	st.Create(t, w.Client, st.Object{"url": "https://example.com/", "domain": host, "code": "last"})
	wantStatus(t, st.Do(t, w.Client, "DELETE", "/v1/domains/"+host, nil), 409)
	st.Settle(t, s)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/sale", "Host", host), secretURL)

	st.Call[st.Object](t, w.Client, "DELETE", "/v1/links/last?domain="+host, nil)
	wantStatus(t, st.Do(t, w.Client, "DELETE", "/v1/domains/"+host, nil), 204)
	st.Call[st.Object](t, newTenant(t, s).Client, "POST", "/v1/domains", st.Object{"name": host})
	st.Settle(t, s)
	wantHidden(t, st.Visit(t, s.Edges[0], "/sale", "Host", host), 410)
}

func operatorEditsDomainInItsWorkspace(t *testing.T, s *stack.Stack) {
	w := newTenant(t, s)
	const path = "/v1/domains/tenant.example"
	st.Call[st.Object](t, w.Client, "POST", "/v1/domains", st.Object{"name": "tenant.example"})
	st.Call[st.Object](t, w.Client, "PUT", "/v1/policy", st.Object{"allowed_hosts": []string{"example.com"}})
	wantFault(t, st.Do(t, s.API, "PATCH", path, st.Object{"root_url": "https://example.org/"}), "root_url", "")
	st.Call[st.Object](t, s.API, "PATCH", path, st.Object{"root_url": "https://example.com/"})
	st.Call[st.Object](t, s.API, "DELETE", path, nil)
	log := st.Do(t, w.Client, "GET", "/v1/audit", nil).Body
	wantWords(t, log, "domain.changed")
	wantWords(t, log, "domain.deleted")
}

func loweredOperatorKeepsNoTenantKey(t *testing.T, s *stack.Stack) {
	post := func(cookie, path, form string) stack.Answer {
		return st.Do(t, stack.Client{URL: s.API.URL}, "POST", path, form,
			"Content-Type", "application/x-www-form-urlencoded", "Cookie", cookie)
	}
	join := func(email string) (cookie string) {
		draft := st.Object{"email": email, "role": "operator"}
		link := st.Call[struct{ URL string }](t, s.API, "POST", "/v1/invitations", draft).URL
		joined := post("", strings.TrimPrefix(link, s.API.URL), "password=a+long+enough+password")
		cookie, _, _ = strings.Cut(joined.Header.Get("Set-Cookie"), ";")
		return cookie
	}
	ana, bob := join("ana@example.com"), join("bob@example.com")
	wantStatus(t, post(ana, "/settings/workspaces/switch", fmt.Sprint("id=", newTenant(t, s).ID)), 303)
	page := post(ana, "/settings/keys", "name=hers&role=admin").Body
	key := stack.Client{URL: s.API.URL, Key: regexp.MustCompile(`pipit_\w{52}`).FindString(page)}
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 200)

	const path = "/settings/members/role?once=page"
	id := st.Call[listOf[struct{ ID int }]](t, s.API, "GET", "/v1/members", nil).Items[0].ID
	form := fmt.Sprint("becomes=admin&id=", id)
	wantWords(t, post(bob, path, form).Body, "hers, in workspace")
	wantStatus(t, post(bob, path, form+"&confirmed=yes"), 303)
	wantStatus(t, st.Do(t, key, "GET", "/v1/me", nil), 401)
}
