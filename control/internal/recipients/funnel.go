package recipients

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/postgres"
)

// Funnel counts a campaign's recipients.
type Funnel struct {
	Counts
	CountedAt *time.Time `json:"counted_at" doc:"When the count began. null until a large campaign's first is done; all numbers but links are then 0."`
	Counting  bool       `json:"counting" doc:"A newer count is under way."`
}

// Counts is stored as its JSON.
type Counts struct {
	Links         int64      `json:"links"`
	Clicked       int64      `json:"clicked" doc:"Recipients who clicked."`
	Converted     int64      `json:"converted" doc:"Recipients with a lead or a sale."`
	OnlySuspected int64      `json:"only_suspected" doc:"Recipients whose only visits may be scanners'."`
	PastRetention int64      `json:"past_retention" doc:"Recipients whose last click is past --click-retention. They are listed only with the workspace's keep_recipients."`
	FirstClick    FirstClick `json:"first_click"`
}

// FirstClick is the time from sending to the first click. A link is taken to be sent when it is made, or starts.
type FirstClick struct {
	MedianSeconds *int64   `json:"median_seconds" doc:"null if nobody clicked."`
	Buckets       []Bucket `json:"buckets" nullable:"false"`
}

// Bucket counts the recipients who took at least the time of the bucket before, and less than its own.
type Bucket struct {
	UpToSeconds *int64 `json:"up_to_seconds" doc:"null for the last."`
	Label       string `json:"label"`
	Recipients  int64  `json:"recipients"`
}

var bucketEnds = []struct {
	end   time.Duration
	label string
}{
	{time.Minute, "Under a minute"}, {5 * time.Minute, "1 to 5 minutes"}, {15 * time.Minute, "5 to 15 minutes"},
	{time.Hour, "15 to 60 minutes"}, {6 * time.Hour, "1 to 6 hours"}, {24 * time.Hour, "6 to 24 hours"},
	{3 * 24 * time.Hour, "1 to 3 days"}, {7 * 24 * time.Hour, "3 to 7 days"},
}

func firstClickOf(seconds []int64) (f FirstClick) {
	slices.Sort(seconds)
	if n := len(seconds); n > 0 {
		f.MedianSeconds = new((seconds[(n-1)/2] + seconds[n/2]) / 2)
	}
	for _, b := range bucketEnds {
		end := int64(b.end.Seconds())
		n, _ := slices.BinarySearch(seconds, end)
		f.Buckets, seconds = append(f.Buckets, Bucket{&end, b.label, int64(n)}), seconds[n:]
	}
	f.Buckets = append(f.Buckets, Bucket{nil, "Later", int64(len(seconds))})
	return f
}

func sentAt(link links.Member) time.Time {
	if link.StartsAt != nil && link.StartsAt.After(link.CreatedAt) {
		return *link.StartsAt
	}
	return link.CreatedAt
}

// count reads the rest of the campaign.
func (r *reader) count(ctx context.Context) (c Counts, err error) {
	var waits []int64
	for !r.ended {
		rows, err := r.next(ctx, batchLinks)
		if err != nil {
			return c, err
		}
		if err := r.addConversions(ctx, rows); err != nil {
			return c, err
		}
		for i := range rows {
			c.add(&rows[i], r.IncludeSuspected)
			if first := rows[i].FirstClickAt; first != nil {
				waits = append(waits, int64(max(first.Sub(sentAt(rows[i].link)), 0).Seconds()))
			}
		}
	}
	c.FirstClick = firstClickOf(waits)
	return c, nil
}

func (c *Counts) add(w *row, withSuspected bool) {
	c.Links++
	if w.Clicks > 0 {
		c.Clicked++
	}
	if w.Conversions > 0 {
		c.Converted++
	}
	if w.Suspected > 0 && (w.Clicks == 0 || withSuspected && w.Clicks == w.Suspected) {
		c.OnlySuspected++
	}
	if w.expired {
		c.PastRetention++
	}
}

// LiveLinks is the size of the largest campaign whose funnel is counted while its caller waits.
const LiveLinks = 5000

const theFunnel = ` WHERE workspace_id = $1 AND campaign = $2 AND with_suspected = $3`

// Funnel counts a small campaign. Of a large one it returns the last count, and asks CountFunnels for a newer.
func (s *Service) Funnel(ctx context.Context, actor access.Actor, name string, includeSuspected bool) (*Funnel, error) {
	r, err := s.open(ctx, actor, name, Counting{includeSuspected})
	if err != nil {
		return nil, err
	}
	f := &Funnel{Counts: Counts{Links: r.links, FirstClick: firstClickOf(nil)}}
	var counts *Counts
	var due bool
	err = s.DB.QueryRow(ctx, `SELECT counts, counted_at, wanted_at IS NOT NULL, fresh_until <= now()
		FROM campaign_funnels`+theFunnel, actor.Workspace, name, includeSuspected).
		Scan(&counts, &f.CountedAt, &f.Counting, &due)
	if errors.Is(err, pgx.ErrNoRows) {
		due, err = r.links > LiveLinks, nil
		if !due {
			f.CountedAt = new(time.Now())
			f.Counts, err = r.count(ctx)
		}
	}
	if counts != nil {
		f.Counts = *counts
	}
	if err != nil || !due || f.Counting {
		return f, err
	}
	f.Counting = true
	_, err = s.DB.Exec(ctx, `
		INSERT INTO campaign_funnels AS f (workspace_id, campaign, with_suspected, wanted_at) VALUES ($1, $2, $3, now())
		ON CONFLICT (workspace_id, campaign, with_suspected) DO UPDATE SET wanted_at = coalesce(f.wanted_at, now())`,
		actor.Workspace, name, includeSuspected)
	return f, err
}

// restFactor is how many times as long as it took a count stays fresh, which bounds the share of a core that it takes.
const restFactor = 10

// CountFunnels counts the large campaigns that someone has asked about.
func (s *Service) CountFunnels(ctx context.Context) error {
	wanted, err := postgres.Rows[wantedFunnel](ctx, s.DB, `SELECT workspace_id, campaign, with_suspected
		FROM campaign_funnels WHERE wanted_at IS NOT NULL ORDER BY wanted_at`)
	for _, w := range wanted {
		err = errors.Join(err, s.countFunnel(ctx, w))
	}
	return err
}

type wantedFunnel struct {
	Workspace     int32
	Campaign      string
	WithSuspected bool
}

func (s *Service) countFunnel(ctx context.Context, w wantedFunnel) error {
	began := time.Now()
	r, err := s.open(ctx, access.System(w.Workspace), w.Campaign, Counting{w.WithSuspected})
	if err != nil {
		return err
	}
	counts, err := r.count(ctx)
	if err != nil {
		return err
	}
	if counts.Links <= LiveLinks {
		_, err = s.DB.Exec(ctx, `DELETE FROM campaign_funnels`+theFunnel, w.Workspace, w.Campaign, w.WithSuspected)
		return err
	}
	_, err = s.DB.Exec(ctx, `UPDATE campaign_funnels
		SET counts = $4, counted_at = $5, fresh_until = now() + $6::interval, wanted_at = NULL`+theFunnel,
		w.Workspace, w.Campaign, w.WithSuspected, counts, began, max(restFactor*time.Since(began), 5*time.Second))
	return err
}
