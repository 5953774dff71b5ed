package campaigns

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/links/search"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
)

// Service is safe for concurrent use.
type Service struct {
	DB     *postgres.DB
	Links  *links.Service
	Search *search.Service
	Safety *safety.Service
}

// Draft asks for a campaign.
type Draft struct {
	Name string `json:"name" maxLength:"100"`
	Schedule
}

// Schedule is what can change about a campaign.
type Schedule struct {
	EndsAt *time.Time    `json:"ends_at,omitempty" doc:"New links with the lifetime 'campaign' expire 7 days later. To move existing links too, start an extend job."`
	Cost   *money.Amount `json:"cost,omitempty" doc:"What the campaign cost, with which its revenue is compared."`

	TrackConversions bool   `json:"track_conversions,omitempty" doc:"Its new links track conversions. A change starts a job that does the same to the others."`
	EraseAfterDays   *int64 `json:"erase_after_days,omitempty" minimum:"0" maximum:"3650" doc:"So many days after ends_at, its links that have an external ID are erased."`
}

func (s *Schedule) check() error {
	err := checkEnd(s.EndsAt)
	if s.Cost != nil {
		err = cmp.Or(err, s.Cost.Check("cost."))
	}
	if s.EraseAfterDays != nil && s.EndsAt == nil {
		return problem.Invalid("erase_after_days", "needs the campaign to have an end")
	} else if s.EraseAfterDays != nil {
		err = cmp.Or(err, problem.CheckRange("erase_after_days", *s.EraseAfterDays, 0, 3650))
	}
	return err
}

// needEraser lets only someone who may erase change erase_after_days, or cut those days short by an end in the past.
func needEraser(actor access.Actor, old, wanted Schedule) error {
	switch {
	case actor.Has(access.Admin):
	case !reflect.DeepEqual(old.EraseAfterDays, wanted.EraseAfterDays):
		return problem.Forbidden("only an admin may change erase_after_days")
	case old.EraseAfterDays != nil && wanted.EndsAt.Before(*old.EndsAt) && wanted.EndsAt.Before(time.Now()):
		return problem.Forbidden("only an admin may move the end into the past, since an erasure follows it")
	}
	return nil
}

// Campaign is a campaign as the API shows it.
type Campaign struct {
	Name             string        `json:"name"`
	EndsAt           *time.Time    `json:"ends_at"`
	CreatedAt        time.Time     `json:"created_at"`
	Cost             *money.Amount `json:"cost,omitempty"`
	TrackConversions bool          `json:"track_conversions"`
	EraseAfterDays   *int64        `json:"erase_after_days,omitempty"`
	Links            *int64        `json:"links,omitempty" db:"-" doc:"Not in lists."`
}

const campaignColumns = `name, ends_at, created_at, cost, track_conversions, erase_after_days`

const selectCampaign = `SELECT ` + campaignColumns + ` FROM campaigns WHERE workspace_id = $1 AND name = $2`

// Schedule returns what can change about the campaign.
func (c Campaign) Schedule() Schedule {
	return Schedule{c.EndsAt, c.Cost, c.TrackConversions, c.EraseAfterDays}
}

// ETag changes with the schedule.
func (c Campaign) ETag() string {
	times := []int64{c.CreatedAt.UnixMicro()}
	if c.EndsAt != nil {
		times = append(times, c.EndsAt.UnixMicro())
	}
	return etag.Of(fmt.Sprint(times, c.Cost, c.TrackConversions, *cmp.Or(c.EraseAfterDays, new(int64(-1)))))
}

func checkEnd(end *time.Time) error {
	if end != nil && (end.Year() < 1971 || end.Year() > 9000) {
		return problem.Invalid("ends_at", "must be in the years 1971 to 9000")
	}
	return nil
}

var errNoCampaign = problem.NotFound("there is no such campaign")

// Check refuses a draft that no campaign can be made of.
func (d Draft) Check() error { return cmp.Or(problem.CheckName("name", d.Name), d.check()) }

// Create makes a campaign.
func (s *Service) Create(ctx context.Context, actor access.Actor, draft Draft) (c Campaign, err error) {
	err = cmp.Or(actor.Need(access.Editor), actor.NeedAllDomains(), draft.Check(),
		actor.NeedLinksOf(strings.TrimSpace(draft.Name)), needEraser(actor, Schedule{}, draft.Schedule))
	if err != nil {
		return c, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		c, err = postgres.Row[Campaign](ctx, tx, problem.Conflict("name", "there is a campaign of that name already"), `
			INSERT INTO campaigns (workspace_id, name, ends_at, cost, track_conversions, erase_after_days)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING `+campaignColumns,
			actor.Workspace, strings.TrimSpace(draft.Name), draft.EndsAt, draft.Cost, draft.TrackConversions,
			draft.EraseAfterDays)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "campaign.created", c.Name, "")
	})
	return c, err
}

func (s *Service) find(ctx context.Context, actor access.Actor, name string) (Campaign, error) {
	if err := actor.NeedAllDomains(); err != nil {
		return Campaign{}, err
	}
	if problem.CheckName("name", name) != nil || !actor.ReachesCampaign(name) {
		return Campaign{}, errNoCampaign
	}
	return postgres.Row[Campaign](ctx, s.DB, errNoCampaign, selectCampaign, actor.Workspace, name)
}

// Get describes a campaign, with the number of its links.
func (s *Service) Get(ctx context.Context, actor access.Actor, name string) (Campaign, error) {
	c, err := s.find(ctx, actor, name)
	if err == nil {
		c.Links = new(int64)
		*c.Links, err = s.Search.Total(ctx, actor, search.Filter{Campaign: name})
	}
	return c, err
}

// Update changes a campaign's schedule through edit.
func (s *Service) Update(
	ctx context.Context, actor access.Actor, name string, edit func(*Schedule) error,
) (Campaign, error) {
	c, err := s.Get(ctx, actor, name)
	if err := cmp.Or(actor.Need(access.Editor), err); err != nil {
		return c, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		if err := c.lock(ctx, tx, actor); err != nil {
			return err
		}
		schedule := c.Schedule()
		if err := cmp.Or(edit(&schedule), schedule.check()); err != nil {
			return err
		}
		if schedule.TrackConversions != c.TrackConversions {
			order := Order{Action: map[bool]string{true: "track", false: "untrack"}[schedule.TrackConversions]}
			if _, err := insertJob(ctx, tx, actor, name, order, *c.Links); err != nil {
				return err
			}
		}
		return c.set(ctx, tx, actor, schedule)
	})
	return c, err
}

// lock holds the campaign's row, reads it again, and checks it against the caller's If-Match.
func (c *Campaign) lock(ctx context.Context, tx pgx.Tx, actor access.Actor) error {
	err := tx.QueryRow(ctx, selectCampaign+` FOR NO KEY UPDATE`, actor.Workspace, c.Name).
		Scan(&c.Name, &c.EndsAt, &c.CreatedAt, &c.Cost, &c.TrackConversions, &c.EraseAfterDays)
	if err != nil {
		return postgres.IfNone(err, errNoCampaign)
	}
	return etag.Check(ctx, c.ETag())
}

// set stores the schedule of a campaign that is locked.
func (c *Campaign) set(ctx context.Context, tx pgx.Tx, actor access.Actor, s Schedule) error {
	if err := needEraser(actor, c.Schedule(), s); err != nil {
		return err
	}
	var changed []string
	if (s.EndsAt == nil) != (c.EndsAt == nil) || s.EndsAt != nil && !s.EndsAt.Equal(*c.EndsAt) {
		changed = append(changed, "ends_at")
	}
	if !reflect.DeepEqual(s.Cost, c.Cost) {
		changed = append(changed, "cost")
	}
	if s.TrackConversions != c.TrackConversions {
		changed = append(changed, "track_conversions")
	}
	if !reflect.DeepEqual(s.EraseAfterDays, c.EraseAfterDays) {
		changed = append(changed, "erase_after_days")
	}
	c.EndsAt, c.Cost, c.TrackConversions, c.EraseAfterDays = s.EndsAt, s.Cost, s.TrackConversions, s.EraseAfterDays
	_, err := tx.Exec(ctx, `UPDATE campaigns
		SET ends_at = $3, cost = $4, track_conversions = $5, erase_after_days = $6, erasure_tried_at = NULL
		WHERE workspace_id = $1 AND name = $2`,
		actor.Workspace, c.Name, s.EndsAt, s.Cost, s.TrackConversions, s.EraseAfterDays)
	if err != nil || changed == nil {
		return err
	}
	return actor.Record(ctx, tx, "campaign.changed", c.Name, strings.Join(changed, ", "))
}

// Delete removes a campaign that has no links left. A later one of its name has neither its clicks nor its jobs.
func (s *Service) Delete(ctx context.Context, actor access.Actor, name string) error {
	c, err := s.find(ctx, actor, name)
	if err := cmp.Or(actor.Need(access.Editor), err); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		if err := c.lock(ctx, tx, actor); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM campaigns WHERE workspace_id = $1 AND name = $2`, actor.Workspace, name)
		if err != nil {
			return err
		}
		// After the delete, so that a link which names the campaign from now on makes it anew.
		if used, err := linkdb.AnyInCampaign(ctx, tx, actor.Workspace, name); used || err != nil {
			return cmp.Or(err,
				problem.Conflict("", "the campaign still has links; start a job with the action delete first"))
		}
		if _, err := tx.Exec(ctx, `
			WITH stopped AS (
				UPDATE campaign_jobs SET state = 'cancelled', finished_at = now()
				WHERE workspace_id = $1 AND campaign = $2 AND `+isRunning+`)
			INSERT INTO removed_campaigns AS r (workspace_id, name, times) VALUES ($1, $2, 1)
			ON CONFLICT (workspace_id, name) DO UPDATE SET times = r.times + 1`, actor.Workspace, name); err != nil {
			return err
		}
		return actor.Record(ctx, tx, "campaign.deleted", name, "")
	})
}

// List returns the workspace's campaigns by name.
func (s *Service) List(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Campaign], error) {
	after, err := page.Decode(request.Cursor, "")
	err = cmp.Or(actor.NeedAllDomains(), err, problem.CheckText("cursor", after, 100))
	if err != nil {
		return page.Of[Campaign]{}, err
	}
	all, err := postgres.Rows[Campaign](ctx, s.DB, `SELECT `+campaignColumns+` FROM campaigns
		WHERE workspace_id = $1 AND name > $2 AND coalesce(name = ANY($4), true) ORDER BY name LIMIT $3`,
		actor.Workspace, after, request.Limit+1, cmp.Or(actor.Limits, &access.Limits{}).Campaigns)
	return page.Cut(all, request.Limit, func(c Campaign) string { return c.Name }), err
}

// Newest names the workspace's latest campaigns, newest first.
func (s *Service) Newest(ctx context.Context, actor access.Actor, limit int) ([]string, error) {
	return postgres.Column[string](ctx, s.DB, `SELECT name FROM campaigns WHERE workspace_id = $1
		ORDER BY created_at DESC, name LIMIT $2`, actor.Workspace, limit)
}
