package webhooks

import (
	"context"
	"slices"
	"time"

	"pipit/control/internal/postgres"
)

// subscriber is what queueing needs to know of a webhook.
type subscriber struct {
	ID        int64
	Workspace int32
	Events    []string
	Since     int64
	CreatedAt time.Time
}

func (s *subscriber) wants(event string) bool { return slices.Contains(s.Events, event) }

// subscribers has each workspace's webhooks.
type subscribers map[int32][]subscriber

func readSubscribers(ctx context.Context, db postgres.Querier) (subscribers, error) {
	list, err := postgres.Rows[subscriber](ctx, db,
		`SELECT id, workspace_id, events, since, created_at FROM webhooks ORDER BY id`)
	all := subscribers{}
	for _, s := range list {
		all[s.Workspace] = append(all[s.Workspace], s)
	}
	return all, err
}

// wanting lists the workspaces that have a webhook for any of the events.
func (all subscribers) wanting(events ...string) (workspaces []int32) {
	for workspace, list := range all {
		if slices.ContainsFunc(list, func(s subscriber) bool { return slices.ContainsFunc(events, s.wants) }) {
			workspaces = append(workspaces, workspace)
		}
	}
	return workspaces
}

// cachedSubscribers is the subscribers as they were at a time.
type cachedSubscribers struct {
	subscribers
	read time.Time
}

// recentSubscribers are at most a second old. So an installation with no webhook pays one tiny query a second.
func (s *Service) recentSubscribers(ctx context.Context, db postgres.Querier) (subscribers, error) {
	if known := s.known.Load(); known != nil && time.Since(known.read) < time.Second {
		return known.subscribers, nil
	}
	began := time.Now()
	all, err := readSubscribers(ctx, db)
	if err == nil {
		s.known.Store(&cachedSubscribers{all, began})
	}
	return all, err
}
