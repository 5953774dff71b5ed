package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAMarketersDay(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	b.follow("[aria-label='Sign out']")
	b.open("/links")
	b.signIn()
	b.awaitText(".account", "Operator")

	for _, step := range []struct {
		name string
		run  func(*tab, *stack.Stack)
	}{
		{"shortens, follows, counts and edits a link", shortenAndEdit},
		{"builds rules and keeps what was typed", buildRules},
		{"sees markup as text", seeMarkupAsText},
		{"searches and changes many links", changeMany},
		{"runs a spreadsheet through a campaign", runSpreadsheet},
		{"imports and exports", importAndExport},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(&tab{t, b.ctx, b.site}, s) })
	}
}

func (b *tab) wantLanding(shortURL, destination string) {
	b.t.Helper()
	b.do(chromedp.Navigate(shortURL))
	b.want("location.href", destination)
}

func shortenAndEdit(b *tab, s *stack.Stack) {
	b.open("/links")
	b.fill("url", "javascript:alert(1)"+kb.Enter)
	b.await("document.querySelector('#r-url.error')")
	b.want("document.querySelector('#f-url').value", "javascript:alert(1)")

	b.fill("url", "http://shop.example.com/first"+kb.Enter)
	b.awaitText("#toasts", "on the clipboard")
	b.await("document.querySelector('#made .qr').naturalWidth > 0")
	short := b.eval("navigator.clipboard.readText()")
	b.want("document.querySelector('#made .short').href", short)
	b.wantLanding(short, "http://shop.example.com/first")

	b.open("/links")
	b.follow(".links .clicks")
	b.awaitText("#total-clicks", "1")
	b.do(chromedp.Focus(chromedp.CSS("#chart")), chromedp.KeyEvent(kb.End))
	b.awaitText("#tip", "1 click")
	b.awaitText("#zone", "Europe/Berlin")

	b.follow(".tabs a[href^='/links/edit']")
	b.fill("url", "http://shop.example.com/second?a=b%20c#top")
	b.click("#utm summary")
	b.do(chromedp.SendKeys(chromedp.CSS("#utm-source"), "mail"))
	b.follow("#save")
	history := b.eval("document.querySelector('.tabs a:last-child').getAttribute('href')")
	st.Settle(b.t, s)
	b.wantLanding(short, "http://shop.example.com/second?a=b%20c&utm_source=mail#top")

	b.open(history)
	b.follow(".history button")
	st.Settle(b.t, s)
	b.wantLanding(short, "http://shop.example.com/first")
}

func buildRules(b *tab, s *stack.Stack) {
	st.Create(b.t, s.API, st.Object{"url": "https://example.com/", "code": "taken"})
	b.open("/links/new")
	b.fill("url", "https://example.com/all")
	b.fill("code", "taken")
	b.awaitText("#r-code.error", "taken")
	b.fill("code", "spring/ab")
	b.awaitText("#r-code.good", "free")

	b.click("[data-add=rule]")
	b.choose("rules[0].action", "split")
	b.fill("rules[0].split[0].url", "https://example.com/a")
	b.fill("rules[0].split[1].url", "https://example.com/b")
	b.click("[data-add=rule]")
	b.click(".rule:last-child summary")
	b.fill("rules[1].country", "Germany")
	b.fill("rules[1].url", "https://example.com/de")
	b.click(".rule:last-child [data-move=up]")
	b.follow("#save")
	b.await("document.activeElement.name === 'rules[0].country' && document.activeElement.ariaInvalid")
	b.want("document.getElementsByName('rules[1].split[1].url')[0].value", "https://example.com/b")

	b.fill("rules[0].country", "DE")
	b.follow("#save")
	b.awaitText("#made", "spring/ab")
	if got := st.Call[struct{ URL string }](b.t, s.API, "POST", "/v1/links/spring/ab/explain", st.Object{"country": "DE"}).URL; got != "https://example.com/de" {
		b.t.Errorf("a visitor from Germany goes to %s", got)
	}
	st.Visit(b.t, s.Edges[0], "/spring/ab")
	b.open("/analytics?code=spring/ab")
	b.awaitText("#tests", "100%")
}

func seeMarkupAsText(b *tab, s *stack.Stack) {
	const markup, host = `<img src=x onerror="window.hit=1">`, `<b>'x"`
	link := st.Create(b.t, s.API, st.Object{"url": "https://example.com/markup", "title": markup, "tags": []string{markup}})
	st.Visit(b.t, s.Edges[0], "/"+link.Code+"?utm_source=%3Cimg+src%3Dx%3E", "Referer", "https://"+host+"/")
	b.open("/links")
	b.want("document.querySelector('.links .title').textContent", markup)
	b.want("document.querySelector('.links .tag').textContent", markup)

	b.open("/analytics")
	b.awaitText("#by-referrer", host)
	b.awaitText("#by-channel", "<img src=x>")
	b.awaitText("#by-link", markup)
	b.follow("#by-referrer a[href*='%3Cb']")
	b.awaitText(".filter", host)
	b.want("document.querySelector('#total-clicks').textContent", "1")
	b.want("window.hit ?? document.querySelectorAll('main img, .filter b').length", "0")
}

func changeMany(b *tab, s *stack.Stack) {
	for _, code := range []string{"teapot-1", "teapot-2", "kettle"} {
		st.Create(b.t, s.API, st.Object{"url": "https://example.com/" + code, "code": code})
	}
	b.open("/links")
	b.fill("q", "teapot")
	b.await("location.search === '?q=teapot' && document.querySelectorAll('.links > li').length === 2")
	b.click("#all")
	b.choose("action", "disable")
	b.follow(".many button")
	b.want("location.search + document.querySelectorAll('.badge.disabled').length", "?q=teapot2")
	if kettle := st.Call[stack.Link](b.t, s.API, "GET", "/v1/links/kettle", nil); kettle.Status != "active" {
		b.t.Errorf("a link that was not ticked is %s", kettle.Status)
	}
}

func (b *tab) download(address string) string {
	b.t.Helper()
	return b.eval("fetch(" + address + ").then(answer => answer.text())")
}

func runSpreadsheet(b *tab, s *stack.Stack) {
	b.open("/campaigns")
	b.fill("name", "Spring / mailing")
	b.follow(".inline-form button")
	rows := "Customer;Segment\n"
	for i := range 300 {
		rows += fmt.Sprintf("c%d;new\n", i)
	}
	b.upload("customers.csv", rows+"#N/A;lost\n")
	b.awaitText(".sheet thead", "Segment")

	b.fill("template", "https://example.com/offer?c={Missing}")
	b.follow("#start")
	b.awaitText("#r-template.error", "Missing")
	b.fill("template", "https://example.com/offer?c={Customer}")
	b.follow("#start")
	b.awaitText("#outcome", "300 of 301 rows")
	b.awaitText(".findings", "#N/A")

	lines := strings.Fields(b.download("document.querySelector('#result').href"))
	if len(lines) != 302 {
		b.t.Fatalf("the download has %d lines", len(lines))
	}
	if got := st.Visit(b.t, s.Edges[0], lines[8][strings.LastIndexByte(lines[8], '/'):]).Location(); got != "https://example.com/offer?c=c7" {
		b.t.Errorf("%s leads to %q", lines[8], got)
	}
}

func importAndExport(b *tab, s *stack.Stack) {
	b.open("/transfer")
	b.upload("old.csv", "code,url\nold1,https://example.com/1\nold2,not a URL\n")
	b.awaitText(".findings", "url")
	want(b.t, st.Do(b.t, s.API, "GET", "/v1/links/old1", nil), 404, "")
	b.follow("#start")
	b.awaitText("#outcome", "Imported")
	if table := b.download("'/transfer/export?format=csv'"); !strings.Contains(table, "/old1") {
		b.t.Errorf("the export lacks the imported link: %.300s", table)
	}
}
