package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/control/qrtest"
)

func TestMessagesAndPrint(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	for _, step := range []struct {
		name string
		run  func(*tab, *stack.Stack)
	}{
		{"a text gets short codes with a prefix", shortenText},
		{"a list gets messages after a warning", fillMessages},
		{"a link and a campaign are printed with a logo", printCodes},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(&tab{t, b.ctx, b.site}, s) })
	}
}

// saved clicks, and returns the file that the browser then saves under a name.
func (b *tab) saved(selector, name string) (file []byte) {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, cdbrowser.SetDownloadBehavior, cdbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	st.Must(b.t, err)
	b.click(selector)
	st.Eventually(b.t, name+" is saved", func() bool {
		file, _ = os.ReadFile(filepath.Join(dir, name))
		return len(file) > 0
	})
	return file
}

// arrive opens a short URL, and returns where the browser ends up.
func (b *tab) arrive(shortURL string) string {
	b.t.Helper()
	b.do(chromedp.Navigate(shortURL))
	return b.eval("location.href")
}

func shortenText(b *tab, _ *stack.Stack) {
	b.open("/settings/domains/edit?name=localhost")
	b.fill("code_length", "5")
	b.follow("button.primary")
	b.awaitText("#r-code_length", "916,132 more get 5 characters")

	b.follow("nav [href='/messages']")
	b.fill("text", "Zoë, it is on its way:\nhttp://shop.example.com/track?order=81&from=the-spring-sale.")
	b.fill("code_prefix", "a b")
	b.follow("#shorten-message")
	b.awaitText("#r-code_prefix", "must be")
	b.fill("code_prefix", "ACME")
	b.click("#f-omit_scheme")
	b.follow("#shorten-message")
	b.look("message")
	b.awaitText("#segments", "1 2 before")
	b.awaitText("#forces", "ë")
	b.want(`/^Zoë, it is on its way:\nlocalhost:\d+\/ACME\/\w{5}\.$/.test(document.querySelector('#shortened').textContent)`, "true")
	_, link, _ := strings.Cut(b.eval("document.querySelector('#shortened').textContent"), "\n")
	if got := b.arrive("http://" + link); got != "http://shop.example.com/track?order=81&from=the-spring-sale" {
		b.t.Errorf("%s leads to %s", link, got)
	}
}

func fillMessages(b *tab, s *stack.Stack) {
	st.Call[st.Object](b.t, s.API, "POST", "/v1/campaigns", st.Object{"name": "spring"})
	b.open("/campaigns/view?name=spring")
	b.upload("people.csv", "id,name\n1,Ann\n2,Zoë\n3,Bob\n")
	b.fill("template", "http://shop.example.com/offer?u={id}")
	b.fill("message", "Hi {name}, your spring offer ends on Sunday night:\n{link}")
	b.fill("code-prefix", "ACME")
	b.click("#f-omit-scheme")
	b.follow("#start")
	b.awaitText("#warning", "Over one segment: 1 of 3")
	b.awaitText("#warning", "ë in 1")
	b.look("message-warning")
	wantCount(b.t, s.API, "/v1/links?campaign=spring", `"code"`, 0)

	b.follow("#anyway")
	b.awaitText("#outcome", "3 of 3 rows")
	b.look("messages-done")
	file := string(b.saved("#result", "people-links.csv"))
	_, rest, _ := strings.Cut(file, "\"Hi Zoë, your spring offer ends on Sunday night:\n")
	link, rest, _ := strings.Cut(rest, `"`)
	if !strings.HasPrefix(file, "id,name,short_url,message,segments\n") || !strings.HasPrefix(rest, ",2\n") ||
		b.arrive("http://"+link) != "http://shop.example.com/offer?u=2" {
		b.t.Errorf("the file is %q", file)
	}
}

func printCodes(b *tab, s *stack.Stack) {
	st.Create(b.t, s.API, st.Object{"url": "http://shop.example.com/menu", "code": "menu", "campaign": "tables", "forward_query": true})
	st.Create(b.t, s.API, st.Object{"url": "http://shop.example.com/wine", "campaign": "tables", "external_id": "t2"})
	b.open("/settings/logo")
	for _, file := range []string{"not a picture", string(qrtest.Logo(b.t))} {
		path := filepath.Join(b.t.TempDir(), "logo.png")
		st.Must(b.t, os.WriteFile(path, []byte(file), 0o600))
		b.do(chromedp.SetUploadFiles(chromedp.CSS("#f-logo"), []string{path}))
		b.follow("#save")
		b.await("document.querySelector('#r-logo.error') || document.querySelector('img.logo').naturalWidth === 140")
	}
	b.look("logo")

	b.open("/links/print?code=menu")
	b.click("#f-logo")
	b.fill("caption", "Today’s {code}")
	b.fill("width_mm", "6")
	b.follow("#download")
	b.awaitText("#r-width_mm", "too small")
	b.fill("width_mm", "42,5")
	b.follow("#preview")
	b.await("document.querySelector('.proof').naturalWidth > 0")
	b.look("print")
	scanned := qrtest.Scan(b.t, qrtest.Render(b.t, b.saved("#download", "menu.pdf"), 150))
	if got := b.arrive(scanned[0]); got != "http://shop.example.com/menu" {
		b.t.Errorf("%s leads to %s", scanned, got)
	}
	st.Eventually(b.t, "the scan is counted", func() bool {
		return strings.Contains(st.Do(b.t, s.API, "GET", "/v1/links/menu/stats", nil).Body, `"value":"qr"`)
	})

	b.open("/campaigns/view?name=tables")
	b.follow("#qr-codes")
	b.look("campaign-print")
	if got := qrtest.Scan(b.t, qrtest.Render(b.t, b.saved("#download", "tables-qr.pdf"), 120)); len(got) != 2 {
		b.t.Errorf("the sheet has %q", got)
	}
	b.choose("format", "png")
	b.choose("names", "id")
	if archive := string(b.saved("#download", "tables-qr.zip")); !strings.Contains(archive, "menu.png") || !strings.Contains(archive, "t2.png") {
		b.t.Error("the ZIP's files have other names")
	}

	viewer := join(b.t, s.API, "viewer@example.com", "viewer")
	want(b.t, viewer.get("/campaigns/print/file?name=tables&format=svg&logo=on"), 200, "menu.svg")
	want(b.t, viewer.post("/settings/logo/delete"), 403, "")
	want(b.t, viewer.post("/messages", "text", "https://example.com/"), 403, "")
}
