package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	st "pipit/bench/stack/stacktest"
)

// A headless browser's own user agent would count as a bot's.
const person = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

var shopServer = sync.OnceValue(func() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "the shop") }))
})

type chromium struct {
	ctx  context.Context
	stop func()
}

// spare has the browsers that no test is using. Starting one costs more than most tests do.
var spare = make(chan chromium, 8)

func stopSpareBrowsers() {
	for len(spare) > 0 {
		(<-spare).stop()
	}
}

// newWindow returns a window with no cookies, storage or cache, in a browser that the test has to itself.
func newWindow(t *testing.T, more ...chromedp.ExecAllocatorOption) (context.Context, context.CancelFunc) {
	if len(more) > 0 {
		c := startChromium(t, more...)
		return c.ctx, c.stop
	}
	var c chromium
	select {
	case c = <-spare:
	default:
		c = startChromium(t)
	}
	t.Cleanup(func() {
		select {
		case spare <- c:
		default:
			c.stop()
		}
	})
	return chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext())
}

// startChromium starts a browser for which shop.example.com is a local server, and no other name exists.
func startChromium(t *testing.T, more ...chromedp.ExecAllocatorOption) chromium {
	options := []chromedp.ExecAllocatorOption{
		chromedp.UserAgent(person), chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP shop.example.com "+shopServer().Listener.Addr().String()+", MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	// No test sees the browser's own windows, extensions and spare processes, which take a third of its time.
	options = append(options, chromedp.Flag("disable-features", "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"+
		"InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,Translate,MediaRouter,OptimizationHints"))
	for _, flag := range strings.Fields(`headless disable-gpu disable-quic no-first-run disable-background-networking
		disable-component-update disable-sync no-proxy-server hide-scrollbars disable-extensions disable-default-apps
		disable-component-extensions-with-background-pages disable-breakpad in-process-gpu`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options, chromedp.Flag("enable-features", "NetworkServiceInProcess2"))
	if *pictures == "" { // the same layout, with a quarter of the pixels to paint
		options = append(options, chromedp.Flag("force-device-scale-factor", "0.5"))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	st.Must(t, chromedp.Do(ctx))
	return chromium{ctx, func() { closeTab(); stop() }}
}
