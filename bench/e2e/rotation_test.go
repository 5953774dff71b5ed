package e2e

import (
	"crypto/rand"
	"net/http"
	"slices"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// The steps are those of docs/operations.md.
func TestTheEdgeTokenRotatesWithoutLockingAnEdgeOut(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: 2})
	control, rotated, forgotten := s.Controls[0], s.Edges[0], s.Edges[1]
	token := rand.Text() + rand.Text()
	restart := func(part *stack.Part, env ...string) {
		part.Stop()
		part.Args[slices.Index(part.Args, "--edge-token")+1], part.Env = token, env
		st.Must(t, part.Start(t.Context()))
	}
	restart(&control.Part, "PIPIT_PREVIOUS_EDGE_TOKEN="+s.EdgeToken)
	restart(&rotated.Part)
	st.Settle(t, s) // which takes both edges' sign-in

	restart(&control.Part)
	st.Eventually(t, "the rotated edge is back", func() bool { return st.Visit(t, rotated, "/unknown").Status == http.StatusNotFound })
	wantStatus(t, st.Visit(t, forgotten, "/unknown"), http.StatusServiceUnavailable)
	wantNoStart(t, "pipit", append(control.Args, "--previous-edge-token", "short"), "--previous-edge-token: needs 32")
}
