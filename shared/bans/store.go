package bans

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/redisconn"
)

// Batch is the most records that one call moves, so that none holds Redis for long.
const Batch = 500

const cursorVersion = "1"

// ErrCursor means that a cursor did not come from List.
var ErrCursor = errors.New("not a cursor of the list of bans")

// Store is safe for concurrent use.
type Store struct {
	redis    *redisconn.Conn
	now      func() time.Time
	capacity int
}

// New returns the list in the given Redis.
func New(redis *redisconn.Conn) *Store { return &Store{redis, time.Now, Capacity} }

// List returns up to limit bans in force, those that end last first. next is empty on the last page.
func (s *Store) List(ctx context.Context, cursor string, limit int) (list []Ban, next string, err error) {
	from, err := parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	now, limit := s.now(), max(limit, 1)
	for {
		var records []string
		err := s.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) (err error) {
			command := client.B().Zrevrangebylex().Key(endKey).Max(from).Min("("+sortable(now)).Limit(0, Batch)
			records, err = client.Do(ctx, command.Build()).AsStrSlice()
			return err
		})
		if err != nil {
			return nil, "", err
		}
		for _, record := range records {
			if b, ok := parseRecord(record); ok && b.Active(now) {
				if len(list) == limit {
					return list, cursorVersion + base64.RawURLEncoding.EncodeToString([]byte(list[limit-1].record())), nil
				}
				list = append(list, b)
			}
			from = "(" + record
		}
		if len(records) < Batch {
			return list, "", nil
		}
	}
}

// parseCursor returns where a page starts, as a bound of a range in Redis.
func parseCursor(cursor string) (string, error) {
	if cursor == "" {
		return "+", nil
	}
	encoded, known := strings.CutPrefix(cursor, cursorVersion)
	record, err := base64.RawURLEncoding.DecodeString(encoded)
	if _, ok := parseRecord(string(record)); !known || err != nil || !ok {
		return "", ErrCursor
	}
	return "(" + string(record), nil
}

// Lift ends a network's ban and forgives its strikes. found says whether a ban was in force.
func (s *Store) Lift(ctx context.Context, network netip.Prefix) (found bool, err error) {
	reply, err := s.run(ctx, liftScript, network.String(), sortable(s.now()))
	if err != nil {
		return false, err
	}
	return reply.AsBool()
}

func (s *Store) run(ctx context.Context, script *rueidis.Lua, args ...string) (reply rueidis.RedisMessage, err error) {
	err = s.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) (err error) {
		reply, err = script.Exec(ctx, client, listKeys, append([]string{rand.Text()}, args...)).ToMessage()
		return err
	})
	return reply, err
}
