package webhooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/events/clickevent"
	"pipit/shared/wire"
)

// maxClicks is the most clicks in one message.
const maxClicks = 500

type clickBatch struct {
	Clicks []clickevent.Click `json:"clicks"`
}

// QueueClicks is an analytics.AppliedHook.
func (s *Service) QueueClicks(
	ctx context.Context, tx pgx.Tx, batch wire.BatchID, clicks func() []analytics.AppliedClick,
) error {
	all, err := s.recentSubscribers(ctx, tx)
	if err != nil {
		return err
	}
	to := map[int32][]int64{}
	for workspace, list := range all {
		for _, hook := range list {
			if hook.wants(Clicks) {
				to[workspace] = append(to[workspace], hook.ID)
			}
		}
	}
	if len(to) == 0 {
		return nil
	}
	byWorkspace := map[int32][]clickevent.Click{}
	for _, c := range clicks() {
		if to[c.Workspace] == nil {
			continue
		}
		described, err := clickevent.Describe(ctx, s.domains, batch, &c)
		if err != nil {
			return err
		}
		byWorkspace[c.Workspace] = append(byWorkspace[c.Workspace], described)
	}
	var out outgoing
	for workspace, list := range byWorkspace {
		for chunk := range slices.Chunk(list, maxClicks) {
			subject := "1 click"
			if len(chunk) > 1 {
				subject = fmt.Sprint(len(chunk), " clicks")
			}
			m := message[clickBatch]{Type: Clicks, Timestamp: time.Now(), Workspace: workspace, Data: clickBatch{chunk}}
			if err := add(&out, to[workspace], subject, m); err != nil {
				return err
			}
		}
	}
	return out.insert(ctx, tx)
}
