package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pipit/control/internal/analytics/chstore"
	"pipit/control/internal/postgres"
)

type moveClicksCommand struct {
	DatabaseURL   string `required:"" placeholder:"URL" help:"Postgres, as pipit serve has it."`
	ClickHouseURL string `required:"" placeholder:"URL" name:"clickhouse-url" help:"ClickHouse, as pipit serve has it."`
}

func (*moveClicksCommand) Help() string {
	return `First give every control instance --clickhouse-url, and back Postgres up: the clicks leave it, and there is no way back. Pipit goes on serving meanwhile. If the command is interrupted, run it again; nothing counts twice.

Examples:

  pipit move-clicks --database-url postgres://pipit@db/pipit --clickhouse-url http://pipit@clicks:8123/pipit`
}

func (c *moveClicksCommand) Run(ctx context.Context) error {
	db, err := postgres.Open(ctx, c.DatabaseURL, 2)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	defer db.Close()
	clicks, err := chstore.New(db, c.ClickHouseURL)
	if err != nil {
		return err
	}
	if err := db.Migrate(ctx); err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	var total int64
	var logged time.Time
	err = clicks.MoveHistory(ctx, func(table string, rows int64) {
		total += rows
		if time.Since(logged) >= 5*time.Second {
			slog.Info("moving clicks", "table", table, "rows_so_far", total)
			logged = time.Now()
		}
	})
	switch {
	case err == nil:
		_, err = fmt.Printf("Moved %s. ClickHouse has the whole history.\n", counted(total, "row"))
		return err
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w; run the command again to go on", err)
}
