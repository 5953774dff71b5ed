package pgstore

import (
	"context"
	"fmt"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
)

// longScan is the number of single clicks from which an answer says that it read them.
const longScan = 100_000

// Summarise implements analytics.Store.
func (s *Store) Summarise(
	ctx context.Context, q *analytics.Question, sum *analytics.Summary, stats *analytics.Stats,
) error {
	return s.answer(ctx, q, func(ctx context.Context, selected *selection) (err error) {
		if err := selected.summarise(ctx, sum); err != nil {
			return err
		}
		if selected.read >= longScan {
			stats.Notes = append(stats.Notes, fmt.Sprintf(
				"This answer read %d single clicks. A shorter range is quicker, "+
					"and one that takes over %.0f seconds is refused.", selected.read, questionTimeout.Seconds()))
		}
		stats.Misses, err = countMisses(ctx, selected.tx, q)
		return err
	})
}

func (s *selection) summarise(ctx context.Context, sum *analytics.Summary) error {
	add := func(p *packRow) error {
		sum.Add(&p.Dictionary, p.Clicks)
		return nil
	}
	left, err := s.addRollups(ctx, sum, add)
	if err != nil {
		return err
	}
	for _, p := range left {
		if err := s.scan(ctx, p, nil, add); err != nil {
			return err
		}
	}
	return nil
}

// addRollups adds what rollups can answer, and returns the periods that must be read click by click.
func (s *selection) addRollups(
	ctx context.Context, sum *analytics.Summary, add func(*packRow) error,
) ([]period.Range, error) {
	if s.Filtered() || s.Combined() {
		if err := s.needSingleClicks(ctx); err != nil {
			return nil, err
		}
		if s.hasFilterRollups() {
			return s.addFiltered(ctx, sum)
		}
		return []period.Range{s.Range}, nil
	}
	whole, ends, err := s.split(ctx)
	if err != nil {
		return nil, err
	}
	if err := readRollups(ctx, s.tx, s.RollupName(), whole, sum); err != nil || s.Link == nil {
		return ends, err
	}
	args := s.args(whole)
	if err := eachPack(ctx, s.tx, `SELECT `+earlyColumns+` FROM `+s.early(false), args, add); err != nil {
		return nil, err
	}
	return ends, eachPack(ctx, s.tx, `SELECT p.* FROM (
			SELECT * FROM link_days WHERE`+s.Where()+duringDays+`AND loose_packs > 0
		) d`+loosePacks(s.tx), args, add)
}
