package campaigns

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
)

// Order says what to do with all links of a campaign.
type Order struct {
	Action    string     `json:"action" enum:"retarget,extend,disable,enable,delete,track,untrack,rewrite,undo,rename_tag,delete_tag" doc:"The last four are started at /v1/rewrites and /v1/tags."`
	URL       string     `json:"url,omitempty" doc:"For retarget: the new destination. {id} is each link's external ID, {code} its code."`
	KeepQuery bool       `json:"keep_query,omitempty" doc:"For retarget: carry over each link's own query parameters, such as its recipient's ID."`
	All       bool       `json:"all,omitempty" doc:"For enable: also the links that no job disabled."`
	EndsAt    *time.Time `json:"ends_at,omitempty" doc:"For extend: the campaign's new end. Links that expire then do so 7 days after it."`

	From   string `json:"from,omitempty" readOnly:"true" doc:"Of a rewrite, as are to and tag."`
	To     string `json:"to,omitempty" readOnly:"true"`
	Tag    string `json:"tag,omitempty" readOnly:"true"`
	Undoes int64  `json:"undoes,omitempty" readOnly:"true" doc:"Of an undo: the job that it takes back."`
}

// Relocates reports an order that changes destinations.
func (o Order) Relocates() bool {
	return o.Action == "retarget" || o.Action == "rewrite" || o.Action == "undo"
}

func (o Order) setsTracking() bool { return o.Action == "track" || o.Action == "untrack" }

// Subject says in a few words what an order is about, besides its action.
func (o Order) Subject() string {
	switch o.Action {
	case "rewrite":
		return o.From + " → " + o.To
	case "undo":
		return fmt.Sprint("job ", o.Undoes)
	}
	return o.URL
}

// Job is an order with its progress.
type Job struct {
	ID         int64      `json:"id"`
	Campaign   string     `json:"campaign"`
	Order      Order      `json:"order"`
	Author     string     `json:"author"`
	State      string     `json:"state" enum:"running,done,failed,cancelled"`
	Error      string     `json:"error,omitempty"`
	Total      int64      `json:"total" doc:"The campaign's links when the job began."`
	Done       int64      `json:"done"`
	Changed    int64      `json:"changed" doc:"Links that were not as ordered already."`
	Notes      []Note     `json:"notes" nullable:"false" doc:"Links for which the job did less, or more, than its name says."`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at"`
	UndoneBy   *int64     `json:"undone_by,omitempty" doc:"The job that takes it back."`
}

// A job that relocates, tracks or retags is stored in a state of its own, which hides it from instances of the
// first release.
const (
	isRunning  = `state IN ('running', 'relocating')`
	jobColumns = `id, campaign, request, author, replace(state, 'relocating', 'running'), error, total, done, changed,
		notes, created_at, finished_at, undone_by`
	selectJobs = `SELECT ` + jobColumns + ` FROM campaign_jobs WHERE `
)

var errBusy = problem.Conflict("", "these links have a running job; wait for it, or cancel it")

// insertJob takes "" for a job that is not of one campaign. A workspace has one such at a time.
func insertJob(ctx context.Context, tx pgx.Tx, actor access.Actor, campaign string, o Order, total int64) (Job, error) {
	state := "running"
	if o.Relocates() || o.setsTracking() || o.retags() {
		state = "relocating"
	}
	return postgres.Row[Job](ctx, tx, errBusy, `
		INSERT INTO campaign_jobs (workspace_id, campaign, request, author, total, state)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT DO NOTHING RETURNING `+jobColumns, actor.Workspace, campaign, o, actor.Name, total, state)
}

// selectOfCampaign reads the jobs of the campaign $2 in the workspace $1, without those of a removed namesake.
const selectOfCampaign = selectJobs + `workspace_id = $1 AND campaign = $2
	AND created_at >= (SELECT created_at FROM campaigns WHERE workspace_id = $1 AND name = $2)`

// check returns the campaign, if the actor may give it the order.
func (s *Service) check(ctx context.Context, actor access.Actor, name string, o *Order) (Campaign, error) {
	if err := actor.Need(access.Editor); err != nil {
		return Campaign{}, err
	}
	if err := s.checkOrder(ctx, actor, o); err != nil {
		return Campaign{}, err
	}
	return s.Get(ctx, actor, name)
}

func (s *Service) checkOrder(ctx context.Context, actor access.Actor, o *Order) error {
	switch o.Action {
	case "retarget", "extend", "disable", "enable", "delete", "track", "untrack":
	default:
		return problem.Invalid("action", "must be retarget, extend, disable, enable, delete, track or untrack")
	}
	switch {
	case o.From+o.To+o.Tag != "" || o.Undoes != 0:
		return problem.Invalid("action", "takes no from, to, tag or undoes, which belong to /v1/rewrites")
	case o.Action != "retarget" && (o.URL != "" || o.KeepQuery):
		return problem.Invalid("url", "and keep_query belong to the action retarget")
	case o.Action != "enable" && o.All:
		return problem.Invalid("all", "belongs to the action enable")
	case (o.Action == "extend") != (o.EndsAt != nil):
		return problem.Invalid("ends_at", "is required for the action extend, and belongs to no other")
	case o.Action != "retarget":
		return checkEnd(o.EndsAt)
	}
	u, err := o.checkTarget()
	if err != nil {
		return err
	}
	return s.Safety.Check(ctx, actor.Workspace, safety.Use{Field: "url", URL: u})
}

// Start begins a job. A campaign has one at a time.
func (s *Service) Start(ctx context.Context, actor access.Actor, name string, order Order) (job Job, err error) {
	c, err := s.check(ctx, actor, name, &order)
	if err != nil {
		return job, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		job, err = insertJob(ctx, tx, actor, name, order, *c.Links)
		if err != nil {
			return err
		}
		if err := c.follow(ctx, tx, actor, order); err != nil {
			return err
		}
		return actor.Record(ctx, tx, "campaign."+order.Action, name, order.URL)
	})
	return job, err
}

// follow changes the campaign itself, where an order for its links implies that.
func (c *Campaign) follow(ctx context.Context, tx pgx.Tx, actor access.Actor, order Order) error {
	if order.EndsAt == nil && !order.setsTracking() {
		return nil
	}
	if err := c.lock(ctx, tx, actor); err != nil {
		return err
	}
	schedule := c.Schedule()
	schedule.EndsAt = cmp.Or(order.EndsAt, schedule.EndsAt)
	if order.setsTracking() {
		schedule.TrackConversions = order.Action == "track"
	}
	return c.set(ctx, tx, actor, schedule)
}

// Job returns one of a campaign's jobs.
func (s *Service) Job(ctx context.Context, actor access.Actor, name string, id int64) (Job, error) {
	if _, err := s.find(ctx, actor, name); err != nil {
		return Job{}, err
	}
	return postgres.Row[Job](ctx, s.DB, problem.NotFound("there is no such job"),
		selectOfCampaign+` AND id = $3`, actor.Workspace, name, id)
}

// Jobs lists a campaign's jobs, newest first.
func (s *Service) Jobs(
	ctx context.Context, actor access.Actor, name string, request page.Request,
) (page.Of[Job], error) {
	before, err := page.Decode(request.Cursor, int64(math.MaxInt64))
	if err == nil {
		_, err = s.find(ctx, actor, name)
	}
	if err != nil {
		return page.Of[Job]{}, err
	}
	jobs, err := postgres.Rows[Job](ctx, s.DB, selectOfCampaign+` AND id < $3 ORDER BY id DESC LIMIT $4`,
		actor.Workspace, name, before, request.Limit+1)
	return page.Cut(jobs, request.Limit, func(j Job) int64 { return j.ID }), err
}

// Cancel stops a job where it is. The links that it has changed stay so, and it changes no more.
func (s *Service) Cancel(ctx context.Context, actor access.Actor, name string, id int64) (Job, error) {
	job, err := s.Job(ctx, actor, name, id)
	if err != nil {
		return job, err
	}
	return s.cancel(ctx, actor, id)
}

func (s *Service) cancel(ctx context.Context, actor access.Actor, id int64) (job Job, err error) {
	if err := actor.Need(access.Editor); err != nil {
		return job, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		job, err = postgres.Row[Job](ctx, tx, problem.Conflict("", "the job has ended already"), `
			UPDATE campaign_jobs SET state = 'cancelled', finished_at = now()
			WHERE id = $1 AND `+isRunning+` RETURNING `+jobColumns, id)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "campaign.job_cancelled",
			cmp.Or(job.Campaign, job.Order.Subject()), job.Order.Action)
	})
	return job, err
}
