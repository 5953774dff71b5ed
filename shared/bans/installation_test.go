package bans

import (
	"testing"
	"time"

	"pipit/shared/redisconn/redistest"
)

func TestControlListsAndLiftsTheBansOfReleasedEdgesToo(t *testing.T) {
	server, releasedEdges := redistest.Start(t), false
	conn := server.Connect(t)
	conn.Installation = func() int64 { return 1 << 50 }
	conn.CommonInUse = func() bool { return releasedEdges }
	control, released := New(conn), New(server.Connect(t))
	both, theirs := numbered(1, time.Hour), numbered(2, 2*time.Hour)
	control.now, released.now = both.Since.UTC, both.Since.UTC
	put(t, control, both)
	put(t, released, both, theirs)
	want := func(s *Store, n int) {
		t.Helper()
		if list, _, err := s.List(t.Context(), "", 10); err != nil || len(list) != n {
			t.Errorf("got %v, %v, want %d bans", list, err, n)
		}
	}
	want(control, 1)
	releasedEdges = true
	want(control, 2)
	if found, err := control.Lift(t.Context(), theirs.Network); !found || err != nil {
		t.Errorf("lifting: %v, %v", found, err)
	}
	want(released, 1)
}
