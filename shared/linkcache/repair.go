package linkcache

import (
	"context"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/wire"
)

// repairKeys name the cursor, and the turn to move it.
func (c *Cache) repairKeys() (repaired, repairing string) {
	prefix := c.redis.Prefix()
	return prefix + "repaired", prefix + "repairing"
}

// ClaimRepair returns how far this Redis is known to reflect the feed, and
// whether it is the caller's turn to take that further. The cursor of an empty Redis is zero.
func (c *Cache) ClaimRepair(ctx context.Context, turn time.Duration) (at wire.Cursor, mine bool, err error) {
	repairedKey, repairingKey := c.repairKeys()
	err = c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		takeTurn := client.B().Set().Key(repairingKey).Value("1").Nx().Px(turn).Build()
		if err := client.Do(ctx, takeTurn).Error(); err != nil {
			return ignoreNil(err)
		}
		text, err := client.Do(ctx, client.B().Get().Key(repairedKey).Build()).AsBytes()
		_ = at.UnmarshalText(text) // which leaves it zero if there is none, or it is damaged
		mine = true
		return ignoreNil(err)
	})
	return at, mine, err
}

// Repaired records progress, and extends the caller's turn.
func (c *Cache) Repaired(ctx context.Context, at wire.Cursor, turn time.Duration) error {
	repairedKey, repairingKey := c.repairKeys()
	return c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		return firstError(client.DoMulti(ctx,
			client.B().Set().Key(repairedKey).Value(at.String()).Build(),
			client.B().Set().Key(repairingKey).Value("1").Px(turn*9/10).Build()))
	})
}

func ignoreNil(err error) error {
	if rueidis.IsRedisNil(err) {
		return nil
	}
	return err
}
