package control

import (
	"context"
	"errors"
	"time"

	"pipit/control/internal/erasure"
	"pipit/control/internal/plumbing/chores"
)

// Retention holds the flags for what is kept for ever unless they are set.
type Retention struct {
	HistoryRetention     time.Duration `help:"Drop a link's version when it has been replaced for this long. For ever unless set."`
	AuditRetention       time.Duration `help:"Drop the audit log's entries at this age. For ever unless set."`
	ClickStreamRetention time.Duration `help:"Forget which batches a run of an edge has sent, this long after its last. For ever unless set; at least 168h."`
}

func (r Retention) validate() error {
	if r.HistoryRetention < 0 || r.AuditRetention < 0 {
		return errors.New("--history-retention and --audit-retention: cannot be negative")
	}
	if r.ClickStreamRetention != 0 && r.ClickStreamRetention < 168*time.Hour {
		return errors.New("--click-stream-retention: must be 168h or more, " +
			"or an edge that comes back could count twice")
	}
	return nil
}

func (p *parts) wireErasure() {
	p.Erasure = &erasure.Service{
		DB: p.DB, Access: p.Access, Domains: p.Domains, Links: p.Links, Search: p.Search, Campaigns: p.Campaigns,
		Clicks: p.Clicks, Conversions: p.Conversions, Webhooks: p.Webhooks, Review: p.Review, Health: p.Health,
		Uploads: p.uploads, Stores: p.clickStores,
	}
}

// retentionChores adds the chores that erase, and those that drop what is past its time.
func (p *parts) retentionChores(chore func(string, time.Duration, chores.Step)) {
	// One chore, since an erasure clears leftovers too, and both would rebuild the same blocks.
	chore("erasing", 500*time.Millisecond, chores.Whole(func(ctx context.Context) error {
		return errors.Join(p.Erasure.Work(ctx), p.Links.ClearLeftovers(ctx))
	}))
	if idle := p.config.CleanUp.ArchiveAfter; idle > 0 {
		chore("archiving links", within(idle, 24*time.Hour), func(ctx context.Context, cursor string) (string, error) {
			return p.archive.StoreIdle(ctx, idle, cursor)
		})
	}
	if retention := p.config.CleanUp.ExpiredRetention; retention > 0 {
		chore("cleaning up expired links", within(retention, time.Hour), chores.Whole(func(ctx context.Context) error {
			return p.archive.TombstoneExpired(ctx, retention)
		}))
	}
	if keep := p.config.Retention.HistoryRetention; keep > 0 {
		every := within(keep, 24*time.Hour)
		chore("trimming links' history", every, func(ctx context.Context, at string) (string, error) {
			return p.Links.TrimHistory(ctx, keep, at)
		})
	}
	if keep := p.config.Retention.AuditRetention; keep > 0 {
		chore("trimming the audit log", within(keep, time.Hour), chores.Whole(func(ctx context.Context) error {
			return p.Access.TrimAudit(ctx, keep)
		}))
	}
	if keep := p.config.Retention.ClickStreamRetention; keep > 0 {
		chore("forgetting click streams", time.Hour, chores.Whole(func(ctx context.Context) error {
			return p.Clicks.ForgetStreams(ctx, keep)
		}))
	}
}

// within returns a period by which a chore keeps close to a setting.
func within(setting, longest time.Duration) time.Duration {
	return max(time.Second, min(setting/2, longest))
}
