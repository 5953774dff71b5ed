package e2e

import (
	"net/http"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func TestMovedLinksBehaveAsAtTheirSource(t *testing.T) {
	t.Parallel()
	s, dir := st.Start(t, stack.Options{}), t.TempDir()
	const to = "https://example.com/"
	visit := func(t *testing.T, host, path string, headers ...string) stack.Answer {
		return st.Visit(t, s.Edges[0], path, append(headers, "Host", host)...)
	}
	move := func(d desk, content, says string, args ...string) {
		d.Helper()
		d.write("links", content)
		d.run(0, says, append([]string{"import", "links"}, args...)...)
		st.Settle(d.T, s)
	}

	t.Run("printed codes", func(t *testing.T) {
		d := desk{t, s, dir}
		move(d, "shortCode,shortUrl,longUrl\ntea,a.example/tea,"+to+"1\ntea+,a.example/tea+,"+to+"2\n"+
			"r,a.example/r,"+to+"3\nr&d,a.example/r&d,"+to+"4\nth%C3%A9,a.example/thé,"+to+"5\n", "Imported 5 links")
		for path, want := range map[string]string{
			"/tea+": "2", "/tea%2B": "2", "/tea+.": "2", "/r&d": "4", "/r&d&x=1": "4?x=1", "/r&d=1": "3?d=1",
			"/th%C3%A9?x=1": "5?x=1",
		} {
			wantRedirect(t, visit(t, "a.example", path), to+want)
		}
		wantWords(t, visit(t, "a.example", "/tea++").Body, to+"2")
		wantWords(t, visit(t, "a.example", "/r+").Body, to+"3")
		d.run(0, "5 links as in the file", "verify", "links")
		st.Call[st.Object](t, s.API, "PATCH", "/v1/links/r?domain=a.example", st.Object{"forward_query": false})
		st.Settle(t, s)
		d.run(1, "want with a query, 302", "verify", "links")
	})

	t.Run("root and case", func(t *testing.T) {
		d := desk{t, s, dir}
		const dub = "Short link,Destination URL\n"
		move(d, dub+"https://b.example,"+to+"home\nhttps://b.example/tea,"+to+"tea\n", "root_url of b.example")
		wantRedirect(t, visit(t, "b.example", "/"), to+"home")
		wantRedirect(t, visit(t, "b.example", "/TEA"), to+"tea")
		d.run(0, "2 links as in the file", "verify", "links")
		move(d, dub+"c.example/tea,"+to+"1\nc.example/Tea,"+to+"2\ndub.sh/x,"+to+"\n", "cannot be yours to serve")
		wantRedirect(t, visit(t, "c.example", "/Tea"), to+"2")
		move(d, dub+"c.example/pot,"+to+"\n", "c.example minds it")
		d.run(1, "want as /POT, 302", "verify", "links")
	})

	t.Run("routing", func(t *testing.T) {
		d := desk{t, s, dir}
		move(d, `{"slug":"app","url":"`+to+`","createdAt":1651820889,"apple":"`+to+`ios","geo":{"FR":"`+to+`fr"}}`,
			"Imported 1 link", "--domain", "d.example")
		wantRedirect(t, visit(t, "d.example", "/App", "User-Agent", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5)"), to+"ios")
		wantRedirect(t, visit(t, "d.example", "/app", "User-Agent", "PC", wire.VerifyCountryHeader, "FR"), to)
		d.run(0, "1 link as in the file", "verify", "links", "--domain", "d.example")
		rules := []st.Object{{"os": []string{"ios"}, "url": to + "ios"}}
		st.Call[st.Object](t, s.API, "PATCH", "/v1/links/app?domain=d.example", st.Object{"rules": rules})
		st.Settle(t, s)
		d.run(1, "want for a visitor in FR, 302 to "+to+"fr", "verify", "links", "--domain", "d.example")
	})

	t.Run("a question", func(t *testing.T) {
		d := desk{t, s, dir}
		const file = "short url,url,PIN\ne.example/open," + to + ",\ne.example/staff," + to + ",1234\n"
		d.write("links", file)
		d.run(1, `line 3: the column "PIN" may say`, "import", "links")
		wantStatus(t, st.Do(t, s.API, "GET", "/v1/domains/e.example", nil), http.StatusNotFound)
		move(d, file, "Imported 2 links", "--closed-column", "PIN")
		wantStatus(t, visit(t, "e.example", "/staff"), http.StatusGone)
		move(d, "url\n"+to+"\n", "New codes: for 1 link")
	})

	t.Run("a plus on a shared domain", func(t *testing.T) {
		editor := s.API
		editor.Key = st.Call[struct{ Key string }](t, s.API, "POST", "/v1/keys", st.Object{"name": "e", "role": "editor"}).Key
		wantWords(t, st.Do(t, editor, "POST", "/v1/links", st.Object{"url": to, "code": "tea+"}).Body, "hide the preview")
	})

	t.Run("an edge of the first release", func(t *testing.T) {
		report(t, s, wire.EdgeStatus{ID: "older", Name: "frankfurt"})
		got := st.Do(t, s.API, "POST", "/v1/links", st.Object{"url": to, "code": "new+"})
		wantWords(t, got.Body, "code: ", "frankfurt")
	})
}
