package browser

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

// A second tap makes the browser drop the first one's request, whose click is spent by then.
func TestADoubleTapOpensAOneTimeLink(t *testing.T) {
	t.Parallel()
	custom := t.TempDir()
	form := []byte(`<!doctype html><title>Ours</title><form method="post"><button>Go</button></form>`)
	st.Must(t, os.WriteFile(filepath.Join(custom, "confirm.html"), form, 0o600))
	var hold atomic.Bool
	spent := make(chan struct{}, 1)
	s := st.Start(t, stack.Options{Intercept: func(_ int, control http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != wire.PathAdmit || !hold.Swap(false) {
				control.ServeHTTP(w, r)
				return
			}
			control.ServeHTTP(httptest.NewRecorder(), r)
			spent <- struct{}{}
			<-r.Context().Done()
		})
	}})
	withCustomPage, err := s.AddEdge(t.Context(), "--pages-dir", custom)
	st.Must(t, err)
	b := openTab(t, "")
	for _, visit := range []struct {
		edge   *stack.Edge
		fields st.Object
	}{
		{s.Edges[0], st.Object{"password": password}},
		{s.Edges[0], st.Object{"confirm_page": true}},
		{withCustomPage, st.Object{"confirm_page": true}},
	} {
		visit.fields["url"], visit.fields["max_clicks"] = "http://shop.example.com/", 1
		path := "/" + st.Create(t, s.API, visit.fields).Code
		b.open(visit.edge.URL + path)
		if visit.fields["password"] != nil {
			b.fill("password", password)
		}
		hold.Store(true)
		button, err := chromedp.Run(b.ctx, chromedp.Evaluate[struct{ X, Y float64 }](
			"document.querySelector('button').getBoundingClientRect().toJSON()"))
		st.Must(t, err)
		tap := chromedp.MouseClickXY(button.X+10, button.Y+10)
		b.do(tap)
		<-spent
		b.do(tap)
		b.await("location.host === 'shop.example.com' || document.title.includes('has ended')")
		b.want("document.body.textContent", "the shop")
		want(t, st.Visit(t, visit.edge, path), http.StatusGone, "")
	}
}
