package e2e

import (
	"net/http"
	"slices"
	"strings"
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

func TestTheSlowestPollMissesNoOtherInstancesChange(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{ControlArgs: []string{"--feed-poll", "1s"}})
	for _, poll := range []string{"1001ms", "999us", "-1s"} {
		said, err := s.Command(t.Context(), append(slices.Clone(s.Controls[0].Args), "--feed-poll="+poll)...).CombinedOutput()
		if err == nil || !strings.Contains(string(said), "--feed-poll: must be from 1ms to 1s") {
			t.Errorf("%s: got %s (%v)", poll, said, err)
		}
	}
	other, err := s.AddControl(t.Context()) // which the edge does not know
	st.Must(t, err)
	path := "/" + st.Create(t, other.API, st.Object{"url": "https://example.com/old"}).Code
	wantRedirect(t, st.Visit(t, s.Edges[0], path), "https://example.com/old")
	st.Call[st.Object](t, other.API, "PATCH", "/v1/links"+path, st.Object{"url": "https://example.com/new"})
	st.Eventually(t, "the edit arrives", func() bool { return st.Visit(t, s.Edges[0], path).Location() == "https://example.com/new" })
}
