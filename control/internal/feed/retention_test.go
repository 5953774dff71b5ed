package feed

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/snapshot"
)

func newSnapshots(t *testing.T) *Snapshots {
	return &Snapshots{DB: pgtest.New(t), MinCapacity: 100, Retention: time.Hour}
}

// age makes everything stored older than the retention.
func age(t *testing.T, s *Snapshots) {
	exec(t, s.DB, `UPDATE snapshots SET created_at = created_at - interval '2 hours'; UPDATE feed_events SET at = at - interval '2 hours'`)
}

// refresh returns what a starting edge would load afterwards, which must be at the head and know the codes.
func refresh(t *testing.T, s *Snapshots, codes ...string) *snapshot.Snapshot {
	t.Helper()
	check(t, s.Refresh(t.Context()))
	head := headOf(t, s.DB)
	stored, err := s.Newest(t.Context(), head.Epoch, 0)
	check(t, err)
	loaded, err := snapshot.Decode(s.Open(t.Context(), stored))
	check(t, err)
	if loaded.Cursor != head {
		t.Errorf("the snapshot is at %+v, and the head at %+v", loaded.Cursor, head)
	}
	for _, code := range codes {
		if !loaded.Filter.MayHave(key(code).Hash()) {
			t.Errorf("the filter lacks %s", code)
		}
	}
	return loaded
}

func TestASnapshotContinuesTheLastOnceThatIsOld(t *testing.T) {
	s := newSnapshots(t)
	first := commit(t, s.DB, 1, "a")
	refresh(t, s, "a")
	commit(t, s.DB, 1, "b")
	edit := commit(t, s.DB, 2, "a")
	check(t, s.Refresh(t.Context()))
	if n := number(t, s.DB, `SELECT count(*) FROM snapshots`); n != 1 {
		t.Errorf("%d snapshots within a moment", n)
	}
	age(t, s)
	if next := refresh(t, s, "a", "b"); next.Floor != first.Position || next.Changed[snapshot.Slot(key("a").Hash())] != edit.Position {
		t.Errorf("the floor is %d, or the edit has no stamp", next.Floor)
	}
}

func TestACrowdedFilterIsReplacedWithALargerOne(t *testing.T) {
	s := newSnapshots(t)
	refresh(t, s)
	var codes []string
	for i := range 80 {
		codes = append(codes, fmt.Sprint("é", i))
	}
	head := commit(t, s.DB, 1, codes...)
	if _, err := s.Newest(t.Context(), head.Epoch, s.MinCapacity); !errors.Is(err, ErrNoSnapshot) {
		t.Errorf("before the refresh: %v", err)
	}
	if grown := refresh(t, s, codes...); grown.Filter.Fill() > 0.5 || grown.Floor != 0 {
		t.Errorf("the filter is %g full, and the floor is %d", grown.Filter.Fill(), grown.Floor)
	}
}

func TestASnapshotThatCannotBeContinuedIsBuiltFromTheLinks(t *testing.T) {
	for name, damage := range map[string]string{
		"a part is missing": `DELETE FROM snapshot_parts WHERE part = 0`,
		"a bit is flipped":  `UPDATE snapshot_parts SET data = set_bit(data, 200, 1 - get_bit(data, 200))`,
		"events are gone":   `DELETE FROM feed_events`,
		"the epoch ended":   `UPDATE feed_head SET epoch = 2`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSnapshots(t)
			check(t, s.Refresh(t.Context()))
			head := commit(t, s.DB, 1, "a")
			exec(t, s.DB, damage)
			age(t, s)
			if rebuilt := refresh(t, s, "a"); rebuilt.Floor != head.Position {
				t.Errorf("it claims to know the changes since %d", rebuilt.Floor)
			}
		})
	}
}

func TestPruningKeepsTwoSnapshotsAndWhatTheyNeed(t *testing.T) {
	s := newSnapshots(t)
	oldest := func() int64 {
		check(t, s.Prune(t.Context()))
		return number(t, s.DB, `SELECT min(position) FROM feed_events`)
	}
	commit(t, s.DB, 1, "a")
	if age(t, s); oldest() != 1 {
		t.Error("an event went before any snapshot covered it")
	}
	for version := range uint32(3) { // snapshots at the positions 2, 3 and 4
		commit(t, s.DB, 2+version, "a")
		age(t, s)
		check(t, s.Refresh(t.Context()))
	}
	if s.Retention = 24 * time.Hour; oldest() != 1 {
		t.Error("an event went within the retention")
	}
	if s.Retention = time.Hour; oldest() != 4 {
		t.Errorf("the oldest event is %d, and the older snapshot needs 4", oldest())
	}
	if kept, withParts := number(t, s.DB, `SELECT count(*) FROM snapshots`), number(t, s.DB, `SELECT count(DISTINCT snapshot_id) FROM snapshot_parts`); kept != 2 || withParts != 2 {
		t.Errorf("%d snapshots are kept, and the parts of %d", kept, withParts)
	}
}
