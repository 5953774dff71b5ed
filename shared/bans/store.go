package bans

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/netip"
	"slices"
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
		records, err := s.endingBetween(ctx, from, "("+sortable(now))
		if err != nil {
			return nil, "", err
		}
		for _, record := range records {
			if b, ok := parseRecord(record); ok && b.Active(now) {
				if len(list) == limit {
					last := list[limit-1].record()
					return list, cursorVersion + base64.RawURLEncoding.EncodeToString([]byte(last)), nil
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

// endingBetween returns up to Batch records, the latest end first, of all lists that the installation's edges use.
func (s *Store) endingBetween(ctx context.Context, latest, earliest string) (records []string, err error) {
	err = s.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		for _, prefix := range s.redis.Prefixes() {
			command := client.B().Zrevrangebylex().Key(listKeys(prefix)[endKey]).Max(latest).Min(earliest)
			some, err := client.Do(ctx, command.Limit(0, Batch).Build()).AsStrSlice()
			if err != nil {
				return err
			}
			records = append(records, some...)
		}
		return nil
	})
	slices.Sort(records)
	slices.Reverse(records)
	records = slices.Compact(records)
	return records[:min(len(records), Batch)], err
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
	for _, prefix := range s.redis.Prefixes() {
		reply, err := s.run(ctx, prefix, liftScript, network.String(), sortable(s.now()))
		if err != nil {
			return false, err
		}
		inForce, err := reply.AsBool()
		if err != nil {
			return false, err
		}
		found = found || inForce
	}
	return found, nil
}

func (s *Store) run(
	ctx context.Context, prefix string, script *rueidis.Lua, args ...string,
) (reply rueidis.RedisMessage, err error) {
	err = s.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) (err error) {
		reply, err = script.Exec(ctx, client, listKeys(prefix), append([]string{rand.Text()}, args...)).ToMessage()
		return err
	})
	return reply, err
}
