package main

import (
	"context"

	"pipit/control"
)

type serveCommand struct{ control.Config }

func (*serveCommand) Help() string {
	return `It migrates the database on start. Any number of instances can share one database.
A secret can come from a file: PIPIT_ADMIN_KEY_FILE=/run/secrets/admin-key.`
}

func (c *serveCommand) Run(ctx context.Context) error { return control.Run(ctx, c.Config, nil) }
