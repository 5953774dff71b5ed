package main

import (
	"context"
	"strconv"

	"pipit/control/internal/cli/display"
	"pipit/shared/bans"
)

type bansCommand struct {
	remote
	List listBans `cmd:"" default:"withargs" help:"List the addresses that are banned for scanning (the default)." example:"bans"`
	Lift liftBan  `cmd:"" help:"End a ban on all edges." example:"bans lift 203.0.113.7"`
}

type listBans struct{ paging }

func (c *listBans) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("bans"), c.paging, "ADDRESS,SINCE,UNTIL,STRIKES", func(b bans.Ban) []string {
		return []string{b.Address, display.Time(&b.Since), display.Time(&b.Until), strconv.Itoa(b.Strikes)}
	})
}

type liftBan struct {
	Address string `arg:"" help:"As listed, or any address in a banned /64."`
}

func (c *liftBan) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, at("bans", c.Address), "lifted", c.Address)
}
