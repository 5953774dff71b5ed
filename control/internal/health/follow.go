package health

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// stepLinks is small enough that an edit of one of them waits for a moment only.
const stepLinks = 1000

// survey is a workspace whose links are followed, and its latest pass over all of them.
type survey struct {
	Workspace    int32
	Enabled      bool
	BeganAt      time.Time
	Place        *string // nil between passes
	FeedPosition int64
}

// surveys begins those that are due, and lists all.
func (s *Service) surveys(ctx context.Context) ([]survey, error) {
	_, err := s.DB.Exec(ctx, `
		INSERT INTO health_surveys AS s (workspace_id, feed_position)
		SELECT id, (SELECT position FROM feed_head WHERE one) FROM workspaces WHERE `+isEnabled+` AND id NOT IN (
			SELECT workspace_id FROM health_surveys WHERE place IS NOT NULL OR began_at > now() - $1::interval)
		ON CONFLICT (workspace_id) DO UPDATE SET began_at = now(), place = ''`, s.config.surveyEvery())
	if err != nil {
		return nil, err
	}
	return postgres.Rows[survey](ctx, s.DB, `SELECT id, `+isEnabled+`, began_at, place, feed_position
		FROM health_surveys JOIN workspaces ON id = workspace_id ORDER BY feed_position`)
}

// Follow keeps destinations and links in line with each other. Its tasks take turns until none has more to do.
func (s *Service) Follow(ctx context.Context) error {
	for more := true; more; {
		all, err := s.surveys(ctx)
		if err != nil || len(all) == 0 {
			return err
		}
		if err := s.rank(ctx, all); err != nil {
			return err
		}
		changed, err := s.followFeed(ctx, all)
		if err != nil {
			return err
		}
		settling, err := s.settleSome(ctx)
		if err != nil {
			return err
		}
		more = changed || settling
		for _, v := range all {
			switch {
			case !v.Enabled:
				more, err = true, s.turnOff(ctx, v.Workspace)
			case v.Place != nil:
				more, err = true, s.advance(ctx, v)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// followFeed observes the links that were made or edited. What the feed has lost, the next survey finds.
func (s *Service) followFeed(ctx context.Context, all []survey) (more bool, err error) {
	entries, err := feed.Entries(ctx, s.DB, all[0].FeedPosition, stepLinks)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	var keys []linkkey.Key
	for _, entry := range entries {
		for _, change := range entry.Links {
			keys = append(keys, change.Key)
		}
	}
	if err := s.DB.WaitForCommits(ctx); err != nil {
		return false, err
	}
	if err := s.observeKeys(ctx, all, keys); err != nil {
		return false, err
	}
	_, err = s.DB.Exec(ctx, `UPDATE health_surveys SET feed_position = $1 WHERE feed_position < $1`,
		entries[len(entries)-1].Position)
	return len(keys) >= stepLinks/2, err
}

func (s *Service) observeKeys(ctx context.Context, all []survey, keys []linkkey.Key) error {
	found, err := s.Links.Load(ctx, keys)
	owned := map[int32][]*links.Link{}
	for _, l := range found {
		owned[l.Workspace] = append(owned[l.Workspace], l)
	}
	for _, v := range all {
		if err == nil && v.Enabled && len(owned[v.Workspace]) > 0 {
			err = s.observe(ctx, v.Workspace, owned[v.Workspace], nil)
		}
	}
	return err
}

// rank lets destinations that have become busy move up without waiting for a survey.
func (s *Service) rank(ctx context.Context, all []survey) error {
	if time.Since(s.ranked) < s.config.Every {
		return nil
	}
	s.ranked = time.Now()
	keys, err := s.Clicks.Hottest(ctx, stepLinks)
	if err != nil {
		return err
	}
	return s.observeKeys(ctx, all, keys)
}

// walk returns the workspace's next links, and the cursor after them.
func (s *Service) walk(
	ctx context.Context, workspace int32, cursor string, start links.Position, limit int,
) (some []*links.Link, next string, err error) {
	after, err := page.Decode(cursor, start)
	if err == nil {
		some, err = s.Search.Walk(ctx, access.System(workspace), search.Filter{}, after, limit)
	}
	if err != nil || len(some) == 0 {
		return nil, "", err
	}
	return some, page.Encode(some[len(some)-1].Position()), nil
}

// advance takes a survey a step on. At its end, what no link has named goes.
func (s *Service) advance(ctx context.Context, v survey) error {
	some, next, err := s.walk(ctx, v.Workspace, *v.Place, links.Position{}, stepLinks)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	if len(some) > 0 {
		if err := s.observe(ctx, v.Workspace, some, &v.BeganAt); err != nil {
			return err
		}
		batch.Queue(`UPDATE health_surveys SET place = $2 WHERE workspace_id = $1`, v.Workspace, next)
	} else {
		const ofWorkspace = ` WHERE workspace_id = $1 AND `
		batch.Queue(`DELETE FROM destinations`+ofWorkspace+`greatest(seen_at, withheld_at) < $2`,
			v.Workspace, v.BeganAt)
		batch.Queue(`UPDATE destinations SET withheld_at = NULL`+ofWorkspace+`withheld_at < $2`, v.Workspace, v.BeganAt)
		batch.Queue(`UPDATE health_surveys SET place = NULL, surveyed = true WHERE workspace_id = $1`, v.Workspace)
	}
	return s.DB.SendBatch(ctx, &batch).Close()
}

// turnOff takes a step towards forgetting a workspace's checks. Its failovers end.
func (s *Service) turnOff(ctx context.Context, workspace int32) error {
	// If checks come on again meanwhile, they start afresh.
	if _, err := s.DB.Exec(ctx, `
		WITH reset AS (UPDATE health_surveys SET began_at = now(), place = '', surveyed = false WHERE workspace_id = $1)
		DELETE FROM destinations WHERE workspace_id = $1`, workspace); err != nil {
		return err
	}
	listed, err := s.brokenBefore(ctx, workspace, endOfList, stepLinks)
	if err != nil {
		return err
	}
	if len(listed) == 0 {
		_, err := s.DB.Exec(ctx, `DELETE FROM health_surveys WHERE workspace_id = $1`, workspace)
		return err
	}
	found, err := s.Links.Load(ctx, keysOf(listed))
	if err != nil {
		return err
	}
	return s.reconcile(ctx, workspace, slices.Collect(maps.Values(found)))
}
