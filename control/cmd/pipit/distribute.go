package main

import (
	"context"
	"errors"
	"fmt"

	"pipit/control/internal/postgres"
)

type distributeCommand struct {
	DatabaseURL string `required:"" help:"The Citus coordinator, as postgres://user:password@host:5432/pipit."`
	Shards      int    `default:"64" env:"-" help:"Shards of each table, and so the most workers that can share the load."`
}

func (*distributeCommand) Help() string {
	return `Stop every control instance first; the edges go on with what they and Redis have, and spool their clicks.
It is one transaction, so an interrupted run changes nothing.

Examples:

  pipit distribute --database-url postgres://pipit@coordinator/pipit`
}

func (c *distributeCommand) Run(ctx context.Context) error {
	if c.Shards < 2 || c.Shards > 1024 {
		return errors.New("--shards: must be from 2 to 1024")
	}
	db, err := postgres.Open(ctx, c.DatabaseURL, 1)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	defer db.Close()
	if err := db.Migrate(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	done, err := db.Distribute(ctx, c.Shards, func(table string) { fmt.Println("sharded", table) })
	if err == nil && done {
		fmt.Println("the database is distributed; start control again")
	} else if err == nil {
		fmt.Println("the database was distributed before")
	}
	return err
}
