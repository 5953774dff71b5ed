package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// slowNetwork stands before control. When told to, it keeps back the answer to one form until the browser gives up.
type slowNetwork struct {
	hold  atomic.Bool
	posts atomic.Int32 // that control has answered
}

func (n *slowNetwork) start(t *testing.T, control string) string {
	target, err := url.Parse(control)
	st.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(answer *http.Response) error {
		if answer.Request.Method != http.MethodPost {
			return nil
		}
		held := n.hold.Swap(false)
		n.posts.Add(1)
		if held {
			<-answer.Request.Context().Done()
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestBackReloadAndAnEndedSession(t *testing.T) {
	t.Parallel()
	s, slow := st.Start(t, stack.Options{Edges: -1}), &slowNetwork{}
	// Controls are restored only when Back has to load a page again.
	b := openTab(t, slow.start(t, s.API.URL), chromedp.Flag("disable-back-forward-cache", true))
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	for _, step := range []struct {
		name string
		run  func(*tab, *stack.Stack)
	}{
		{"Back after a deletion leaves no ticks", deleteAndGoBack},
		{"Back leaves each rule its own address", reorderAndGoBack},
		{"a search keeps the ticks", searchWithTicks},
		{"a reload makes no second key", reloadNewKey},
		{"a second click on a slow network makes no second link", slow.clickTwice},
		{"a conflict shows what differs", meetAnothersEdit},
		{"an ended session keeps the form", outlastSession},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(&tab{t, b.ctx, b.site}, s) })
	}
}

// travel runs a script that leaves the page, and waits for the next.
func (b *tab) travel(script string) {
	b.t.Helper()
	b.eval("(window.left = true, setTimeout(() => " + script + "))")
	b.await("!window.left && document.readyState === 'complete'")
}

// look checks a page that only a gesture leads to.
func (b *tab) look(name string) {
	b.t.Helper()
	b.t.Run(name, func(t *testing.T) { (&tab{t, b.ctx, b.site}).inspect(name, readAxe(t)) })
}

func wantCount(t *testing.T, api stack.Client, path, text string, count int) {
	t.Helper()
	if got := st.Do(t, api, "GET", path, nil); strings.Count(got.Body, text) != count {
		t.Errorf("%s gives %s, want %q %d times", path, got, text, count)
	}
}

func deleteAndGoBack(b *tab, s *stack.Stack) {
	for _, code := range []string{"cup", "jug", "pan", "pot"} {
		st.Create(b.t, s.API, st.Object{"url": "https://example.com/" + code, "code": code})
	}
	b.open("/links")
	b.click("[value='localhost/pot']")
	b.click("[value='localhost/pan']")
	b.choose("action", "delete")
	b.follow(".many .primary")
	b.want("[...document.querySelectorAll('.things strong')].map(name => name.textContent.slice(-3))", "pot,pan")
	b.look("question")
	wantCount(b.t, s.API, "/v1/links", `"code"`, 4)
	b.follow("#confirm")
	b.awaitText("#toasts", "Deleted 2 links")
	for range 2 {
		b.travel("history.back()")
		b.want("location.pathname + document.querySelectorAll('[name=link]:checked').length", "/links0")
	}
	wantCount(b.t, s.API, "/v1/links", `"code"`, 2)
}

func reorderAndGoBack(b *tab, s *stack.Stack) {
	st.Create(b.t, s.API, st.Object{"url": "https://example.com/app", "code": "app", "rules": []st.Object{
		{"os": []string{"ios"}, "url": "https://example.com/ios"},
		{"os": []string{"android"}, "url": "https://example.com/android"},
	}})
	b.open("/links/edit?code=app")
	b.click(".rule:last-child [data-move=up]")
	b.follow(".tabs a:last-child")
	b.travel("history.back()")
	b.follow("#save")
	b.awaitText("#toasts", "Saved")
	wantCount(b.t, s.API, "/v1/links/app", `"os":["ios"],"url":"https://example.com/ios"`, 1)
}

func searchWithTicks(b *tab, s *stack.Stack) {
	b.open("/links")
	b.click("[value='localhost/cup']")
	b.fill("value", "kitchen")
	b.fill("q", "jug")
	b.awaitText("#chosen", "1 selected, 1 not shown")
	b.click("[value='localhost/jug']")
	b.look("ticks")
	b.follow(".many .primary")
	b.awaitText("#toasts", "Changed 2 links")
	wantCount(b.t, s.API, "/v1/links?tag=kitchen", `"code"`, 2)
}

func reloadNewKey(b *tab, s *stack.Stack) {
	b.open("/settings/keys")
	b.fill("name", "shop")
	b.follow(".inline-form button")
	key := b.eval("document.querySelector('#secret').textContent")
	b.eval("window.left = true")
	b.do(chromedp.Reload())
	b.await("!window.left && document.readyState === 'complete'")
	b.want("document.querySelector('#secret').textContent", key)
	wantCount(b.t, s.API, "/v1/keys", `"shop"`, 1)
}

func (n *slowNetwork) clickTwice(b *tab, s *stack.Stack) {
	b.open("/links/new")
	b.click("#utm summary")
	b.do(chromedp.SendKeys(chromedp.CSS("#utm-source"), "mail"))
	b.fill("url", "https://example.com/slow?a=1")
	b.fill("code", "slow")
	// A page that is being left takes no more commands, so its second click is arranged beforehand.
	before := n.posts.Load()
	n.hold.Store(true)
	b.travel(`{
		const save = document.querySelector('#save');
		save.click();
		const again = setInterval(async () => {
			const list = await (await fetch('/links?q=slow')).text();
			if (list.includes('localhost/slow')) { clearInterval(again); save.click(); }
		}, 100);
	}`)
	b.awaitText("#made", "slow")
	if sent := n.posts.Load() - before; sent < 2 {
		b.t.Errorf("the form was sent %d times", sent)
	}
	wantCount(b.t, s.API, "/v1/links", `"https://example.com/slow?a=1&utm_source=mail"`, 1)
}

func meetAnothersEdit(b *tab, s *stack.Stack) {
	b.open("/links/edit?code=app")
	theirs := st.Object{"url": "https://example.com/retargeted", "title": "Theirs", "rules": nil}
	st.Call[stack.Link](b.t, s.API, "PATCH", "/v1/links/app", theirs)
	b.fill("title", "Mine")
	b.follow("#save")
	b.want("document.querySelector('#clash ul').innerText.replace(/\\s+/g, ' ')", "Title Theirs: Theirs Yours: Mine")
	b.look("conflict")
	b.follow("#save")
	for _, text := range []string{`"title":"Mine"`, "/retargeted", `"rules":[]`} {
		wantCount(b.t, s.API, "/v1/links/app", text, 1)
	}
}

func outlastSession(b *tab, _ *stack.Stack) {
	endSession := func() {
		_, err := chromedp.Call(b.ctx, network.DeleteCookies, network.DeleteCookiesParams{Name: "pipit_session", URL: b.site})
		st.Must(b.t, err)
	}
	b.open("/links/edit?code=cup")
	b.fill("title", "A & B")
	endSession()
	b.follow("#save")
	b.look("session-ended")
	b.signIn()
	b.look("signed-in-again")
	b.follow("#confirm")
	b.want("location.pathname + document.querySelector('#f-title').value", "/links/editA & B")

	b.open("/links")
	endSession()
	b.fill("url", "https://example.com/late"+kb.Enter)
	b.await("document.readyState === 'complete' && document.querySelector('#resend')")
	b.signIn()
	b.follow("#confirm")
	b.awaitText("#made", "example.com/late")
}
