package bans

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/rueidis"
)

// Misses is one edge's addition to a count that all edges share.
type Misses struct {
	Name   string
	Count  int
	Window time.Duration // how long the count lasts from its first addition
}

// AddMisses adds to the counts, and returns their totals in the same order.
func (s *Store) AddMisses(ctx context.Context, misses []Misses) ([]int64, error) {
	totals, prefix := make([]int64, len(misses)), s.redis.Prefix()+folder+":misses:"
	err := s.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) (err error) {
		commands := make(rueidis.Commands, len(misses))
		for i, m := range misses {
			commands[i] = client.B().Eval().Script(countScript).Numkeys(1).Key(prefix+m.Name).
				Arg(strconv.Itoa(m.Count), strconv.FormatInt(m.Window.Milliseconds(), 10)).Build()
		}
		for i, reply := range client.DoMulti(ctx, commands...) {
			totals[i], err = reply.AsInt64()
			if err != nil {
				return err
			}
		}
		return nil
	})
	return totals, err
}
