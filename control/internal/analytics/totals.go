package analytics

import (
	"context"
	"time"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

// These take keys that the caller has already found in its workspace, and answer in their order.

const maxTrendDays = 366

// Totals returns all the clicks that Pipit has counted for each link.
func (s *Service) Totals(ctx context.Context, keys []linkkey.Key) ([]Total, error) {
	return s.store.Totals(ctx, keys)
}

// Trends returns each link's clicks by people on the last UTC days, ending with today.
func (s *Service) Trends(ctx context.Context, keys []linkkey.Key, days int) ([][]int64, error) {
	if days < 1 || days > maxTrendDays {
		return nil, problem.Invalid("days", "must be from 1 to %d", maxTrendDays)
	}
	trends := make([][]int64, len(keys))
	for i := range trends {
		trends[i] = make([]int64, days)
	}
	today := period.DayOf(s.Now().UnixMilli())
	return trends, s.store.Trends(ctx, keys, today-int32(days)+1, today, trends)
}

// LastClicked returns the start of the last UTC day on which a person or a bot
// opened each link, or the zero time.
func (s *Service) LastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	return s.store.LastClicked(ctx, keys)
}

// Hottest returns the busiest links of yesterday and today in all workspaces,
// busiest first. It is for warming caches, and near the limit it is approximate.
func (s *Service) Hottest(ctx context.Context, limit int) ([]linkkey.Key, error) {
	return s.store.Hottest(ctx, period.DayOf(s.Now().UnixMilli()), max(limit, 0))
}
