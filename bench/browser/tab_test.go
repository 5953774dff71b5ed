package browser

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	cdbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	st "pipit/bench/stack/stacktest"
)

var refused = regexp.MustCompile(`status of (401|409|422)`)

// tab is a window of Chromium. Any error on its console fails the test.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string
}

// openTab opens a window in Berlin.
func openTab(t *testing.T, site string, more ...chromedp.ExecAllocatorOption) *tab {
	ctx, closeTab := newWindow(t, more...)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			// Chromium logs the status with which a form is refused.
			if refusal := m.Source == "network" && refused.MatchString(m.Text); err == nil && !refusal && (m.IsException() || m.Type == "error") {
				t.Errorf("on the console: %s (%s)", m.Text, m.URL)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-read })

	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"})
	st.Must(t, err)
	_, err = chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	st.Must(t, err)
	_, err = chromedp.CallBrowser(ctx, cdbrowser.SetPermission, cdbrowser.SetPermissionParams{
		Permission: &cdbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted",
		BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	st.Must(t, err)
	return &tab{t, ctx, site}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	st.Must(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) open(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.site + path)) }

func (b *tab) click(selector string) {
	b.t.Helper()
	b.eval("document.querySelector(" + strconv.Quote(selector) + ").scrollIntoView({block: 'center'})")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// follow clicks, and waits for the next page.
func (b *tab) follow(selector string) {
	b.t.Helper()
	b.eval("window.left = true")
	b.click(selector)
	b.await("!window.left && document.readyState === 'complete'")
}

// fill types over a control's value.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	selector := "[name=" + strconv.Quote(name) + "]"
	b.eval("document.querySelector(" + strconv.Quote(selector) + ").value = ''")
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *tab) choose(name, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("Object.assign(document.getElementsByName(%q)[0], {value: %q}).dispatchEvent(new Event('change', {bubbles: true}))", name, value))
}

func (b *tab) upload(name, content string) {
	b.t.Helper()
	b.drop(name, content)
	b.await("document.readyState === 'complete' && document.querySelector('#start')")
}

func (b *tab) drop(name, content string) {
	b.t.Helper()
	path := b.t.TempDir() + "/" + name
	st.Must(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#f-file"), []string{path}))
}

func (b *tab) try(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := b.try(expression)
	st.Must(b.t, err)
	return value
}

// await waits for a condition, across any navigation.
func (b *tab) await(condition string) {
	b.t.Helper()
	st.Eventually(b.t, condition, func() bool {
		value, _ := b.try("Boolean(" + condition + ")")
		return value == "true"
	})
}

func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

func (b *tab) want(expression, value string) {
	b.t.Helper()
	if got := b.eval(expression); got != value {
		b.t.Errorf("%s is %q, want %q", expression, got, value)
	}
}

func (b *tab) signIn() {
	b.t.Helper()
	b.fill("email", "admin@example.com")
	b.fill("password", password)
	b.follow("button.primary")
}
