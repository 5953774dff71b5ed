package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAMatchedLinkIsWhatWasAskedForOrIsReported(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, test := range map[string]func(desk){
		"commands replace deleted links":   commandsReplaceDeletedLinks,
		"a caller's key has a dead link":   callersKeyHasADeadLink,
		"a match has other settings":       matchHasOtherSettings,
		"commands report what they match":  commandsReportMatches,
		"parallel reruns agree on the new": parallelRerunsAgree,
	} {
		t.Run(name, func(t *testing.T) { test(desk{t, s, t.TempDir()}) })
	}
}

func commandsReplaceDeletedLinks(d desk) {
	d.write("list.csv", "url,external_id\nhttps://example.com/a,\nhttps://example.com/a,\nhttps://example.com/a,7\n")
	shorten := func() (codes []string) {
		d.run(0, "Wrote 3 links", "bulk", "list.csv", "-o", "out.csv")
		for _, row := range d.rows("out.csv")[1:] {
			codes = append(codes, path.Base(row[2]))
			wantRedirect(d.T, st.Visit(d, d.s.Edges[0], "/"+path.Base(row[2])), "https://example.com/a")
		}
		return codes
	}
	first := shorten()
	for _, code := range first[1:] {
		st.Call[st.Object](d, d.s.API, "DELETE", "/v1/links/"+code, nil)
	}
	second, third := shorten(), shorten()
	if second[0] != first[0] || second[1] == first[1] || second[2] == first[2] || !slices.Equal(second, third) {
		d.Errorf("the runs gave %q, %q and %q", first, second, third)
	}

	d.write("old.csv", "url,campaign\nhttps://example.com/old,old\n")
	imported := func() []stack.Link {
		d.run(0, "0 refused", "import", "old.csv")
		return st.Call[listOf[stack.Link]](d, d.s.API, "GET", "/v1/links?campaign=old", nil).Items
	}
	st.Call[st.Object](d, d.s.API, "DELETE", "/v1/links/"+imported()[0].Code, nil)
	if again := imported(); len(again) != 1 {
		d.Errorf("a second import leaves %+v", again)
	}
}

func callersKeyHasADeadLink(d desk) {
	const row = `{"url": "https://example.com/pinned", "max_clicks": 1}`
	for state, end := range map[string]func(code string){
		"deleted":  func(code string) { st.Call[st.Object](d, d.s.API, "DELETE", "/v1/links/"+code, nil) },
		"used up":  func(code string) { st.Visit(d, d.s.Edges[0], "/"+code) },
		"disabled": func(code string) { d.patch(code, `{"disabled": true}`) },
		"expired":  func(code string) { d.patch(code, `{"expires_at": "2020-01-01T00:00:00Z"}`) },
	} {
		key := []string{"Idempotency-Key", state}
		end(st.Call[stack.Link](d, d.s.API, "POST", "/v1/links", row, key...).Code)
		again := st.Do(d, d.s.API, "POST", "/v1/links", row, key...)
		wantStatus(d.T, again, 409)
		wantWords(d.T, again.Body, "Idempotency-Key", state)

		end(sendRows(d.T, d.s.API, "", []string{row}, key...)[0].Code)
		got := sendRows(d.T, d.s.API, "", []string{row, row}, key...)
		if !strings.Contains(got[0].Error, state) || got[0].Code != "" || got[1].Code == "" {
			d.Errorf("%s: got %+v", state, got)
		}
	}
}

func (d desk) patch(code, change string) {
	st.Call[st.Object](d, d.s.API, "PATCH", "/v1/links/"+code, change)
}

func matchHasOtherSettings(d desk) {
	send := func(rows string, headers ...string) string {
		return st.Do(d, d.s.API, "POST", "/v1/links/bulk?brief=true", rows, headers...).Body
	}
	const refused, kept = `"status":409,"differs":`, `"reused":true`
	for i, c := range []struct{ first, second, want string }{
		{`"title": "t"`, `"title": "t", "max_clicks": 1`, refused + `["max_clicks"]`},
		{`"title": "t"`, `"title": "t", "password": "open sesame"`, refused + `["password"]`},
		{`"password": "open sesame"`, `"password": "shut sesame"`, refused + `["password"]`},
		{`"lifetime": "permanent"`, `"lifetime": "temporary"`, refused + `["expires_at"]`},
		{`"disabled": true`, `"disabled": false`, refused + `["status"]`},
		{`"title": "t"`, `"title": "u"`, kept + `,"differs":["title"]`},
		{`"password": "open sesame"`, `"password": "open sesame"`, kept + "}"},
		{`"lifetime": "temporary", "tags": ["a", "b"]`, `"lifetime": "temporary", "tags": ["b", "a"]`, kept + "}"},
		{`"expires_at": "2099-01-01T01:00:00+01:00"`, `"expires_at": "2099-01-01T00:00:00Z"`, kept + "}"},
	} {
		for _, by := range []string{"code", "external_id"} {
			row := func(settings string) string {
				return fmt.Sprintf(`{%q: "match-%d", %s, %s}`, by, i, someURL, settings)
			}
			wantWords(d.T, send(row(c.first)+"\n"+row(c.second)), c.want)
			wantWords(d.T, send(row(c.second)), c.want)
		}
	}

	// A request's own link is still its link after an edit.
	draft, key := "{"+someURL+`, "title": "own"}`, []string{"Idempotency-Key", "edited"}
	code := st.Call[stack.Link](d, d.s.API, "POST", "/v1/links", draft, key...).Code
	d.patch(code, `{"url": "https://example.com/moved"}`)
	wantWords(d.T, st.Do(d, d.s.API, "POST", "/v1/links", draft, key...).Body, code, `"differs":["url"]`)
}

func commandsReportMatches(d desk) {
	d.write("ids.csv", "url,external_id\nhttps://example.com/ids,1\n")
	d.run(0, "Wrote 1 link", "bulk", "ids.csv", "-o", "out.csv")
	d.run(0, "differs in tags", "bulk", "ids.csv", "-o", "out.csv", "--tag", "new")
	d.run(1, "differs in max_clicks", "bulk", "ids.csv", "-o", "out.csv", "--max-clicks", "1")

	st.Create(d, d.s.API, st.Object{"code": "there", "url": "https://example.com/there", "max_clicks": 5})
	d.write("there.csv", "code,url\nthere,https://example.com/there\n")
	d.run(0, "differs in max_clicks", "import", "there.csv")
}

func parallelRerunsAgree(d desk) {
	rows, key := []string{"{" + someURL + "}"}, []string{"Idempotency-Key", "parallel"}
	api := newTenant(d.T, d.s).Client
	st.Call[st.Object](d, api, "DELETE", "/v1/links/"+sendRows(d.T, api, "", rows, key...)[0].Code, nil)
	inParallel(d.T, 10, func(int) (stack.Answer, error) {
		return api.Do(d.Context(), "POST", "/v1/links/bulk?renew=true", rows[0], key...)
	})
	wantListed(d.T, api, "", sendRows(d.T, api, "", rows, key...)[0].Code)
}
