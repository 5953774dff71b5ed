package release

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func awaitRedis(t *testing.T, edge *stack.Edge) {
	st.Eventually(t, "the edge reaches Redis", func() bool {
		return st.Metric(t, &edge.Part, "pipit_edge_redis_up") == 1
	})
}

func TestAnUpgradedEdgeServesFromRedisWhileControlIsDown(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, f fixture) {
		s := f.restore(t)
		edge, err := s.AddEdge(t.Context())
		st.Must(t, err)
		awaitRedis(t, edge)
		untouched := visit{Path: "/cold", Status: 302, Location: coldURL}
		wantVisits(t, edge, []visit{untouched})

		// Today's control edits a link, and this edge does not hear of it.
		edge.Stop()
		control := s.Controls[0]
		st.Must(t, control.Start(t.Context()))
		st.Eventually(t, "control reaches Redis", func() bool {
			return st.Metric(t, &control.Part, "pipit_redis_up") == 1
		})
		st.Call[st.Object](t, s.API, "PATCH", "/v1/links/sale", st.Object{"url": "https://example.com/edited"})
		control.Stop()
		st.Must(t, edge.Start(t.Context()))
		awaitRedis(t, edge)
		wantVisits(t, edge, []visit{untouched, {Path: "/sale", Status: 302, Location: "https://example.com/edited"}})
	})
}

func TestAnUpgradedEdgeServesNothingOfAnotherInstallation(t *testing.T) {
	t.Parallel()
	f := fixture("testdata/v1")
	s := f.restore(t)
	state := decode[map[string]json.RawMessage](t, f.read(t, "edge/state.json"))
	state["cursor"] = json.RawMessage(encode(t, wire.Cursor{Epoch: 1, Position: 1}))
	st.Must(t, os.WriteFile(filepath.Join(s.Dir, "edge0", "state.json"), []byte(encode(t, state)), 0o600))
	edge, err := s.AddEdge(t.Context())
	st.Must(t, err)
	awaitRedis(t, edge)
	wantVisits(t, edge, []visit{{Path: "/sale", Status: 503}})
}
