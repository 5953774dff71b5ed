package feed

import (
	"errors"
	"testing"
)

func TestADamagedSnapshotIsReplacedWhileTheFeedIsIdle(t *testing.T) {
	for name, damage := range map[string]string{
		"a part is missing": `DELETE FROM snapshot_parts WHERE part = 0`,
		"a bit is flipped":  `UPDATE snapshot_parts SET data = set_bit(data, 200, 1 - get_bit(data, 200))`,
		"it is cut short":   `UPDATE snapshot_parts SET data = substr(data, 1, 100)`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSnapshots(t)
			head := commit(t, s.DB, 1, "a")
			refresh(t, s, "a")
			stored, err := s.Newest(t.Context(), head.Epoch, 0)
			check(t, err)
			check(t, s.Check(t.Context(), stored))
			exec(t, s.DB, damage)
			if err := s.Check(t.Context(), stored); !errors.Is(err, ErrNoSnapshot) {
				t.Errorf("the check gave %v", err)
			}
			refresh(t, s, "a")
		})
	}
}
