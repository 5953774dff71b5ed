package browser

import (
	"net/http"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAnImportAsksAboutAColumnThatMayCloseLinks(t *testing.T) {
	t.Parallel()
	axe, s := readAxe(t), st.Start(t, stack.Options{})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	b.open("/transfer")
	b.drop("links.csv",
		"code,url,PIN\ntea,https://example.com/a,\nstaff,https://example.com/b,1234\n,https://example.com/c,\n")
	b.awaitText("#r-closed-column", "“ignore column”")
	b.inspect("import-question", axe)
	b.fill("closed-column", "PIN")
	b.follow("button[value=check]")
	b.awaitText("#start", "Import 3 links")
	b.awaitText(".changes", "for 1 link with none in the file")
	b.inspect("import-answered", axe)
	b.follow("#start")
	b.awaitText("#outcome", "Imported")
	st.Settle(t, s)
	want(t, st.Visit(t, s.Edges[0], "/tea"), http.StatusFound, "")
	want(t, st.Visit(t, s.Edges[0], "/staff"), http.StatusGone, "")
}
