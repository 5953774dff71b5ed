package bans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
)

// Position is how far a copy has followed the list. The zero value is the start.
type Position struct{ epoch, change string }

// Changes is a step along the list.
type Changes struct {
	Bans []Ban // with those that were lifted, or have ended
	Next Position
	More bool // further changes may be waiting
	// Lost says that this is not the list that the position came from. The step
	// starts from the beginning, and the caller should Put all that it knows.
	Lost bool
}

// Put merges up to Batch records into the list. It is safe to repeat.
func (s *Store) Put(ctx context.Context, list []Ban) error {
	args := []string{strconv.Itoa(s.capacity)}
	for _, b := range list {
		record := b.record()
		if _, ok := parseRecord(record); !ok {
			return fmt.Errorf("%q is not a valid ban", record)
		}
		args = append(args, record)
	}
	_, err := s.run(ctx, s.redis.Prefix(), putScript, args...)
	return err
}

// Follow returns up to Batch records that changed after a position.
func (s *Store) Follow(ctx context.Context, after Position) (Changes, error) {
	message, err := s.run(ctx, s.redis.Prefix(), changesScript,
		after.epoch, cmp.Or(after.change, "0"), strconv.Itoa(Batch), sortable(s.now().Add(-Memory)))
	if err != nil {
		return Changes{}, err
	}
	reply, err := message.AsStrSlice()
	if err != nil || len(reply) < 3 {
		return Changes{}, errors.New("unexpected reply from the script that follows bans")
	}
	records := reply[3:]
	changes := Changes{Next: Position{reply[0], reply[1]}, Lost: reply[2] == "1", More: len(records) == Batch}
	for _, record := range records {
		if b, ok := parseRecord(record); ok {
			changes.Bans = append(changes.Bans, b)
		}
	}
	return changes, nil
}
