package analytics

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// linksPerSweep bounds how long expiry holds a lane.
const linksPerSweep = 500

// Maintain makes the partitions of the next days, and drops those past the
// retention once their clicks are in rollups. It can be stopped at any point,
// and several instances may run it at once.
func (s *Store) Maintain(ctx context.Context) error {
	if err := s.config.Validate(); err != nil {
		return err // a retention left at zero would drop yesterday's clicks
	}
	return s.backend.maintain(ctx, s.now().UnixMilli())
}

func (s inPostgres) maintain(ctx context.Context, now int64) error {
	today := dayOf(now)
	if err := s.makePartitions(ctx, []int32{today, today + 1, today + 2}); err != nil {
		return err
	}
	horizon, err := s.advanceHorizon(ctx, now)
	if err != nil {
		return err
	}
	// Whoever takes a lane after this writes no pack before the horizon.
	if err := s.passLanes(ctx); err != nil {
		return err
	}
	expired, err := s.partitionsBefore(ctx, horizon)
	if err != nil {
		return err
	}
	for _, day := range expired {
		if err := s.foldDay(ctx, day); err != nil {
			return fmt.Errorf("fold %s: %w", partitionName(day), err)
		}
		if err := s.dropPartition(ctx, day); err != nil {
			return fmt.Errorf("drop %s: %w", partitionName(day), err)
		}
	}
	return nil
}

func (s *Store) advanceHorizon(ctx context.Context, now int64) (horizon int64, err error) {
	// The database's clock has a say, so that one instance with a wrong clock cannot drop everything.
	err = s.db.QueryRow(ctx, `
		UPDATE click_horizon SET day = greatest(day, (least($1, (extract(epoch FROM now()) * 1000)::bigint) - $2) / 86400000)
		RETURNING day * 86400000::bigint`, now, s.config.ClickRetention.Milliseconds()).Scan(&horizon)
	return horizon, err
}

// passLanes waits for every transaction that holds a lane now.
func (s *Store) passLanes(ctx context.Context) error {
	for lane := range int32(lanes) {
		if err := s.db.Tx(ctx, func(tx pgx.Tx) error { return waitForLane(ctx, tx, lane) }); err != nil {
			return err
		}
	}
	return nil
}

// readHorizon returns the moment from which single clicks are kept, and with it
// errMoved if Postgres is no longer the place for clicks.
func readHorizon(ctx context.Context, db postgres.Querier) (horizon int64, err error) {
	var moved bool
	if err = db.QueryRow(ctx, `SELECT day * 86400000::bigint, moved FROM click_horizon`).Scan(&horizon, &moved); moved {
		return horizon, errMoved
	}
	return horizon, err
}

// foldDay folds every loose pack of a day that gets no new ones.
func (s *Store) foldDay(ctx context.Context, day int32) error {
	for after := (linkkey.Key{}); ; {
		links, err := queryKeys(ctx, s.db, `
			SELECT DISTINCT code, domain_id FROM click_packs
			WHERE first_at >= $1 AND first_at < $2 AND (code, domain_id) > ($3, $4) ORDER BY code, domain_id LIMIT $5`,
			pgx.QueryExecModeCacheDescribe, int64(day)*dayMillis, int64(day+1)*dayMillis, after.Code, after.Domain, linksPerSweep)
		if err != nil || len(links) == 0 {
			return err
		}
		after = links[len(links)-1]
		codes, domains := linkkey.Columns(links)
		rows, _ := s.db.Query(ctx, `SELECT k.n, slot`+daysOfLinks(s.db, `AND day = $3 AND loose_packs > 0`), codes, domains, day)
		byLane := map[int32][]linkDay{}
		var n, slot int32
		if _, err := pgx.ForEachRow(rows, []any{&n, &slot}, func() error {
			byLane[slot%lanes] = append(byLane[slot%lanes], linkDay{links[n-1], day, slot})
			return nil
		}); err != nil {
			return err
		}
		for lane, loose := range byLane {
			err := s.db.Tx(ctx, func(tx pgx.Tx) error {
				if _, err := tx.Exec(ctx, planAfresh); err != nil {
					return err
				}
				if err := waitForLane(ctx, tx, lane); err != nil {
					return err
				}
				return fold(ctx, tx, lane, loose)
			})
			if err != nil {
				return err
			}
		}
	}
}
