package erasure

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/conversions"
	"pipit/control/internal/domains"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/health"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/review"
	"pipit/control/internal/transfer/uploads"
	"pipit/shared/linkkey"
)

// MaxPeople is the most IDs in one request.
const MaxPeople = 10_000

// ClickStore is Postgres or ClickHouse.
type ClickStore interface {
	ClickedBy(ctx context.Context, workspace int32, ids []string, limit int) (map[linkkey.Key]string, error)
	Anonymise(ctx context.Context, people *erased.People) error
}

// Service is safe for concurrent use.
type Service struct {
	DB          *postgres.DB
	Access      *access.Service
	Domains     *domains.Registry
	Links       *links.Service
	Search      *search.Service
	Campaigns   *campaigns.Service
	Clicks      *analytics.Service
	Conversions *conversions.Service
	Webhooks    *webhooks.Service
	Review      *review.Service
	Health      *health.Service
	Uploads     *uploads.Store
	// Stores has Postgres beside ClickHouse, since it keeps earlier clicks until they are moved.
	Stores []ClickStore
}

// Request names the people to erase.
type Request struct {
	ExternalIDs []string `json:"external_ids,omitempty" doc:"Links' external IDs. Up to 10,000, with the customers."`
	CustomerIDs []string `json:"customer_ids,omitempty" doc:"Conversions' customer IDs."`
}

// Counts say what was erased.
type Counts struct {
	People      int64 `json:"people" doc:"The IDs that were given."`
	NotFound    int64 `json:"not_found" doc:"Those of them that have no link, click or conversion."`
	Links       int64 `json:"links" doc:"Now tombstones that answer 410, with no fallback."`
	Reassigned  int64 `json:"reassigned" doc:"Links that have another external ID now, or none. They go on working."`
	Clicks      int64 `json:"clicks" doc:"On the erased links. They stay counted."`
	Conversions int64 `json:"conversions" doc:"They stay counted too."`
	Messages    int64 `json:"messages" doc:"Webhook deliveries and Kafka records. A dry run does not count them."`
	Uploads     int64 `json:"uploads" doc:"Files in the dashboard, which are removed whole."`
	EdgesBehind int64 `json:"edges_behind" doc:"Edges that had not confirmed at the end. They follow when they connect."`
}

// Plus returns the counts of two erasures together.
func (c Counts) Plus(more Counts) Counts {
	return Counts{
		c.People + more.People, c.NotFound + more.NotFound, c.Links + more.Links, c.Reassigned + more.Reassigned,
		c.Clicks + more.Clicks, c.Conversions + more.Conversions, c.Messages + more.Messages, c.Uploads + more.Uploads,
		more.EdgesBehind,
	}
}

// Erasure is a job, and then its receipt.
type Erasure struct {
	ID       int64  `json:"id,omitempty"`
	State    string `json:"state" enum:"dry_run,running,done"`
	Campaign string `json:"campaign,omitempty" doc:"That has shed its people."`
	Author   string `json:"author"`
	Counts
	Waiting    string     `json:"waiting,omitempty" doc:"What holds a running job up."`
	Unknown    []string   `json:"unknown,omitempty" doc:"Of a dry run: the first 20 IDs that were not found."`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at"`
}

const columns = `id, campaign, author, counts, waiting, created_at, finished_at`

func scan(row pgx.CollectableRow) (e Erasure, err error) {
	err = row.Scan(&e.ID, &e.Campaign, &e.Author, &e.Counts, &e.Waiting, &e.CreatedAt, &e.FinishedAt)
	e.State = "running"
	if e.FinishedAt != nil {
		e.State = "done"
	}
	return e, err
}

func tidy(field string, ids []string) ([]string, error) {
	tidied := make([]string, len(ids))
	for i, id := range ids {
		tidied[i] = strings.TrimSpace(id)
		if tidied[i] == "" {
			return nil, problem.Invalid(field, "has an empty ID")
		}
		if err := problem.CheckText(field, tidied[i], 255); err != nil {
			return nil, err
		}
	}
	slices.Sort(tidied)
	return slices.Compact(tidied), nil
}

// open returns the job that a request asks for, yet to be stored.
func (s *Service) open(ctx context.Context, actor access.Actor, r Request) (*job, error) {
	j := &job{Author: actor.Name, progress: progress{People: erased.People{Workspace: actor.Workspace}}}
	var recipientsErr, customersErr error
	j.ExternalIDs, recipientsErr = tidy("external_ids", r.ExternalIDs)
	j.CustomerIDs, customersErr = tidy("customer_ids", r.CustomerIDs)
	j.Counts.People = int64(len(j.ExternalIDs) + len(j.CustomerIDs))
	switch err := cmp.Or(actor.Need(access.Admin), recipientsErr, customersErr); {
	case err != nil:
		return nil, err
	case j.Counts.People == 0:
		return nil, problem.Invalid("external_ids", "is required, or else customer_ids")
	case j.Counts.People > MaxPeople:
		return nil, problem.Invalid("external_ids", "has %d IDs; the limit is %d at a time", j.Counts.People, MaxPeople)
	}
	// A link keeps the spaces around its external ID, so one that is given with them is sought both ways.
	for _, id := range r.ExternalIDs {
		if id != strings.TrimSpace(id) && problem.CheckText("external_ids", id, 255) == nil {
			j.ExternalIDs = append(j.ExternalIDs, id)
		}
	}
	return j, s.addRecipients(ctx, &j.People)
}

// DryRun says what an erasure would find, and changes nothing. It counts up to 100,000 links.
func (s *Service) DryRun(ctx context.Context, actor access.Actor, r Request) (Erasure, error) {
	j, err := s.open(ctx, actor, r)
	if err != nil {
		return Erasure{}, err
	}
	unknown, err := s.find(ctx, j)
	if err != nil {
		return Erasure{}, err
	}
	named, err := s.Uploads.Naming(ctx, j.finder(), "")
	j.Counts.Uploads = int64(len(named))
	return Erasure{
		State: "dry_run", Author: j.Author, Counts: j.Counts, Unknown: unknown[:min(len(unknown), 20)],
		CreatedAt: time.Now(),
	}, err
}

// Start begins an erasure, which nothing can stop or undo.
func (s *Service) Start(ctx context.Context, actor access.Actor, r Request) (Erasure, error) {
	j, err := s.open(ctx, actor, r)
	if err != nil {
		return Erasure{}, err
	}
	return s.insert(ctx, j)
}

func (s *Service) insert(ctx context.Context, j *job) (e Erasure, err error) {
	j.Format = format
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `INSERT INTO erasures (workspace_id, campaign, author, counts, pending)
			VALUES ($1, $2, $3, $4, $5) RETURNING `+columns, j.Workspace, j.Campaign, j.Author, j.Counts, j.progress)
		e, err = pgx.CollectOneRow(rows, scan)
		if err != nil {
			return err
		}
		return j.actor().Record(ctx, tx, "erasure.started", fmt.Sprint("erasure:", e.ID), j.Campaign)
	})
	return e, err
}

// Get returns an erasure's progress, or its receipt.
func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (Erasure, error) {
	if err := actor.Need(access.Admin); err != nil {
		return Erasure{}, err
	}
	rows, _ := s.DB.Query(ctx, `SELECT `+columns+` FROM erasures WHERE id = $1 AND workspace_id = $2`,
		id, actor.Workspace)
	e, err := pgx.CollectOneRow(rows, scan)
	return e, postgres.IfNone(err, problem.NotFound("there is no such erasure"))
}

// List returns the workspace's erasures, newest first.
func (s *Service) List(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Erasure], error) {
	before, err := page.Decode(request.Cursor, int64(math.MaxInt64))
	if err := cmp.Or(actor.Need(access.Admin), err); err != nil {
		return page.Of[Erasure]{}, err
	}
	rows, _ := s.DB.Query(ctx, `SELECT `+columns+` FROM erasures WHERE workspace_id = $1 AND id < $2
		ORDER BY id DESC LIMIT $3`, actor.Workspace, before, request.Limit+1)
	all, err := pgx.CollectRows(rows, scan)
	return page.Cut(all, request.Limit, func(e Erasure) int64 { return e.ID }), err
}
