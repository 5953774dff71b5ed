package analytics

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// AppliedClick is a click that is being counted. Its time is in UTC.
type AppliedClick struct {
	Click
	// Index is the click's position in its batch, and with the batch's ID names it
	// for ever. Clicks on unknown links leave gaps.
	Index     int
	Workspace int32
	Campaign  string
	Tags      []string // shared between clicks, so not to be changed
}

// AppliedHook is told of a batch inside the transaction that records it, so what
// it writes with tx is committed once for each batch. An error, its own or a later
// one, rolls that back, and the hook is called again when the batch is.
//
// clicks lists the batch in order. It does its work when first called, and is
// valid until the hook returns. Hooks share the list, and must not change it.
type AppliedHook func(ctx context.Context, tx pgx.Tx, batch wire.BatchID, clicks func() []AppliedClick) error

// OnApplied adds a hook. Call it before the first Ingest.
func (s *Service) OnApplied(hook AppliedHook) { s.hooks = append(s.hooks, hook) }

// callHooks calls the hooks for the batches of an intake that has found its links.
func (s *Service) callHooks(
	ctx context.Context, tx pgx.Tx, batches []*wire.Batch, in *Intake, d *describer, now int64,
) error {
	if len(s.hooks) == 0 {
		return nil
	}
	for _, batch := range batches {
		clicks := sync.OnceValue(func() []AppliedClick { return in.applied(batch, d, now) })
		for _, hook := range s.hooks {
			if err := hook(ctx, tx, batch.ID, clicks); err != nil {
				return err
			}
		}
	}
	return nil
}

// applied reads a batch again, since the intake has its clicks by link.
func (in *Intake) applied(batch *wire.Batch, d *describer, now int64) []AppliedClick {
	clicks, index := make([]AppliedClick, 0, batch.Clicks), -1
	// The batch has been read without an error before.
	_ = batch.Each(func(raw *wire.Click) {
		index++
		i, found := slices.BinarySearchFunc(in.links, linkkey.Key{Domain: raw.Domain, Code: string(raw.Code)},
			func(link *ClickedLink, key linkkey.Key) int { return linkkey.Compare(link.Key, key) })
		if !found {
			return
		}
		link, c := in.links[i], d.describe(raw, plausible(raw.UnixMilli, now))
		clicks = append(clicks, AppliedClick{
			Click: d.Expand(&c, link.Key, OrEmpty(link.ExternalID), time.UTC),
			Index: index, Workspace: link.Workspace, Campaign: CampaignName(OrEmpty(link.Campaign)), Tags: link.Tags,
		})
	})
	return clicks
}

// OrEmpty reads a nullable column.
func OrEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
