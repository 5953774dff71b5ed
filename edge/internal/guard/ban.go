package guard

import (
	"sync/atomic"
	"time"

	"pipit/shared/bans"
)

const (
	firstBan   = 5 * time.Minute
	longestBan = 24 * time.Hour
)

// entry is a ban, which never changes, and what its network has used during it.
type entry struct {
	bans.Ban
	spentPasses atomic.Int32
	lookups     budget
}

// serial tells a network's bans apart. It is 0 for no ban.
func (e *entry) serial() int64 {
	if e == nil {
		return 0
	}
	return e.Since.UnixMilli()
}

func (e *entry) forgotten(now time.Time) bool { return now.Sub(e.Until) > bans.Memory }

// banLength doubles with each strike.
func banLength(strikes int) time.Duration { return min(firstBan<<min(strikes-1, 16), longestBan) }
