package e2e

import (
	"fmt"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestTheOperatorTakesOverABlockThatHasTheSameReason(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	w := newTenant(t, s)
	l := st.Create(t, w.Client, st.Object{"url": "https://example.com/"})
	block := st.Object{"code": l.Code, "action": "block", "reason": "phishing"}
	st.Call[st.Object](t, w.Client, "POST", "/v1/reviews", block)
	st.Call[st.Object](t, s.API, "POST", fmt.Sprint("/v1/reviews?workspace_id=", w.ID), block)
	wantStatus(t, st.Do(t, w.Client, "POST", "/v1/reviews", st.Object{"code": l.Code, "action": "release"}), 403)
}
