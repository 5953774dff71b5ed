package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/feed"
)

type edgesCommand struct{ remote }

func (*edgesCommand) Run(ctx context.Context, s *session) error {
	const header = "NAME,STATE,LAG,REDIRECTS,FROM MEMORY,SPOOL,DROPPED,VERSION,SEEN"
	return list(ctx, s, at("edges"), everything, header, func(e feed.Edge) []string {
		state := "ready"
		if !e.Connected {
			state = "away"
		} else if !e.Ready {
			state = "starting"
		}
		return []string{e.Name, state, fmt.Sprintf("%d events, %.0f ms", e.Lag, e.LagMS),
			display.Count(int64(e.Redirects)), fmt.Sprintf("%.1f%%", 100*e.HitRate),
			humanize.IBytes(uint64(e.SpoolBytes)), display.Count(int64(e.DroppedClicks)), e.Version,
			display.Time(&e.SeenAt)}
	})
}
