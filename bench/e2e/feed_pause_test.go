package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func TestAnEdgePausesBetweenFeedsThatAreEmpty(t *testing.T) {
	t.Parallel()
	const tries, pause = 10, 50 * time.Millisecond
	var emptied atomic.Bool
	asked := make(chan time.Time, tries+1)
	s := st.Start(t, stack.Options{Intercept: func(_ int, control http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != wire.PathFeed || !r.URL.Query().Has("follow") || !emptied.Load() {
				control.ServeHTTP(w, r)
				return
			}
			select {
			case asked <- time.Now():
			default:
			}
		})
	}})
	emptied.Store(true)
	s.Controls[0].Stop()
	st.Eventually(t, "the edge has asked again and again", func() bool { return len(asked) > tries })
	first, last := <-asked, time.Time{}
	for range tries {
		last = <-asked
	}
	if took := last.Sub(first); took < tries*pause {
		t.Errorf("%d tries in %s", tries, took)
	}
}
