package control

import (
	"context"
	"log/slog"

	"pipit/control/internal/analytics"
	"pipit/shared/linkkey"
)

// newClicks wires the store of clicks, and connects to nothing.
func (p *parts) newClicks() (*analytics.Store, error) {
	clicks := analytics.New(p.DB, p.Places, p.config.CodeSecret, p.config.Analytics, p.registry)
	clicks.OnArchived = func(ctx context.Context, keys []linkkey.Key) {
		if err := p.Links.Revive(ctx, keys); err != nil {
			slog.Warn("could not take clicked links out of the archive; their next click tries again", "error", err)
		}
	}
	if url := p.config.Analytics.ClickHouseURL; url != "" {
		return clicks, clicks.UseClickHouse(url)
	}
	return clicks, nil
}
