package serving

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

const (
	// RepairEvery is the pause between two calls of Repair.
	RepairEvery = time.Second
	// HotLinks is how many of the most clicked links are kept warm.
	HotLinks = 10_000
)

// Repair brings Redis up to date with the feed, after a crash or an outage has
// cost it a write. The position up to which that is done is kept in Redis itself,
// so it goes back when Redis does.
func (s *Service) Repair(ctx context.Context) error {
	from, mine, err := s.cache.ClaimRepair(ctx, RepairEvery)
	if err != nil || !mine {
		return err
	}
	var pending []wire.Change
	flush := func(at wire.Cursor) error {
		if len(pending) > 0 {
			outdated, err := s.cache.Outdated(ctx, at.Epoch, pending)
			if err != nil {
				return err
			}
			if err := s.refill(ctx, outdated); err != nil {
				return err
			}
		}
		pending = pending[:0]
		return s.cache.Repaired(ctx, at, RepairEvery)
	}
	head, err := feed.Replay(ctx, s.db, from, func(e *wire.Event) error {
		changes, err := e.Changes()
		pending = append(pending, changes.Links...)
		if err != nil || len(pending) < links.MaxRows {
			return err
		}
		return flush(e.Cursor)
	})
	if errors.Is(err, feed.ErrBroken) { // an empty Redis, or one too far behind: edges check its stamps anyway
		if err := s.Warm(ctx); err != nil { // the store of clicks may be down, and repairs must go on
			slog.Warn("could not put the hottest links in Redis", "error", err)
		}
	} else if err != nil {
		return err
	}
	return flush(head)
}

// Warm puts the most clicked links in Redis, for longer than others.
func (s *Service) Warm(ctx context.Context) error {
	hot, err := s.clicks.Hottest(ctx, HotLinks)
	if err != nil {
		return err
	}
	for keys := range slices.Chunk(hot, wire.MaxLookupKeys) {
		if err := s.refill(ctx, keys); err != nil {
			return err
		}
		if err := s.cache.KeepHot(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) refill(ctx context.Context, keys []linkkey.Key) error {
	for keys := range slices.Chunk(keys, wire.MaxLookupKeys) {
		answers, err := s.stamped(ctx, keys)
		if err != nil {
			return err
		}
		if err := s.cache.Put(ctx, keys, answers); err != nil {
			return err
		}
	}
	return nil
}
