package browser

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

var pictures = flag.String("pictures", "", "a directory for a picture of each page, wide and narrow, light and dark")

const violations = `axe.run({resultTypes: ['violations']}).then(found => found.violations
	.filter(v => v.impact === 'serious' || v.impact === 'critical')
	.map(v => v.id + ': ' + v.nodes[0].html.slice(0, 200) + ' ' + v.nodes[0].failureSummary).join('\n'))`

// inspect checks the page that is open, wide in the light theme and narrow in the dark one.
func (b *tab) inspect(name, axe string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](axe))
	for _, look := range []struct {
		width   int64
		theme   string
		checked bool
	}{{1280, "dark", false}, {390, "light", false}, {390, "dark", true}, {1280, "light", true}} {
		if !look.checked && *pictures == "" {
			continue
		}
		label := fmt.Sprintf("%s-%d-%s", name, look.width, look.theme)
		b.do(chromedp.EmulateViewport(look.width, 880))
		b.eval("document.documentElement.dataset.theme = '" + look.theme + "'")
		b.eval("(document.body.offsetWidth, document.getAnimations().filter(a => a instanceof CSSTransition).forEach(a => a.finish()))")
		if *pictures != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			st.Must(b.t, err)
			st.Must(b.t, os.WriteFile(filepath.Join(*pictures, label+".png"), picture, 0o600))
		}
		if !look.checked {
			continue
		}
		if b.eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("%s scrolls sideways", label)
		}
		if found := b.eval(violations); found != "" {
			b.t.Errorf("%s: %s", label, found)
		}
	}
}

func readAxe(t *testing.T) string {
	script, err := os.ReadFile("../../.tools/axe/node_modules/axe-core/axe.min.js")
	if err != nil {
		t.Skip("axe-core is missing; `make test` installs it")
	}
	return string(script)
}

func TestEveryPageIsAccessibleAndFitsAPhone(t *testing.T) {
	t.Parallel()
	axe, s := readAxe(t), st.Start(t, stack.Options{})
	b := openTab(t, s.API.URL)
	b.open("/sign-in")
	b.inspect("sign-in", axe)
	b.open(invite(t, s.API, st.Object{}))
	b.inspect("join", axe)
	b.signIn()
	b.inspect("no-links", axe)
	b.open("/analytics")
	b.inspect("no-clicks", axe)

	addSample(t, s)
	join(t, s.API, "design@example.com", "editor")
	const spring = "domain=go.example.com&code=spring"
	for _, page := range []string{
		"links /links?made=spring&on=go.example.com", "new-link /links/new", "editor /links/edit?" + spring, "history /links/history?" + spring,
		"analytics /analytics", "link-analytics /analytics?period=custom&device=mobile&" + spring, "campaigns /campaigns", "campaign /campaigns/view?name=Podcast",
		"transfer /transfer", "domains /settings/domains", "domain /settings/domains/edit?name=go.example.com", "keys /settings/keys", "policy /settings/policy",
		"review /settings/review", "audit /settings/audit", "workspaces /settings/workspaces", "account /settings/account", "operations /operations", "docs /docs#createLink",
		"fallbacks /links/fallbacks",
		"retarget /campaigns/retarget?name=Podcast&url=example.com/new",
		"error /links/qr?format=gif&" + spring,
	} {
		name, path, _ := strings.Cut(page, " ")
		b.open(path)
		b.inspect(name, axe)
	}

	b.open("/settings/members")
	b.fill("email", "sales@example.com")
	b.follow(".inline-form button")
	b.inspect("members", axe)

	const rows = "id,Segment,URL\n1001,new,https://shop.example.com/offer?c=1001\n1002,returning,https://shop.example.com/offer?c=1002\n1003,new,none\n"
	for _, page := range [][2]string{{"spreadsheet", "/campaigns/view?name=Podcast"}, {"import", "/transfer"}} {
		b.open(page[1])
		b.upload("customers.csv", rows)
		b.inspect(page[0], axe)
		b.follow("#start")
		b.await("document.readyState === 'complete' && document.querySelector('#outcome')")
		b.inspect(page[0]+"-done", axe)
	}
}
