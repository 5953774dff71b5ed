package erasure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/pace"
)

// format is the version of a stored progress.
const format = 1

// progress is the column pending.
type progress struct {
	Format int `json:"format"`
	erased.People
	// Found says that the links are noted and counted, and not yet erased.
	Found  bool           `json:"found"`
	Rounds int            `json:"rounds"`
	After  links.Position `json:"after"` // in a campaign
}

type job struct {
	ID     int64
	Author string
	Counts Counts
	progress
}

func (j *job) actor() access.Actor {
	return access.Actor{Name: j.Author, Workspace: j.Workspace, Role: access.Admin}
}

func (j *job) finder() *erased.Finder {
	return &erased.Finder{
		Workspace: j.Workspace, ExternalIDs: erased.SetOf(j.ExternalIDs), CustomerIDs: erased.SetOf(j.CustomerIDs),
		Links: map[string]bool{}, Conversions: map[string]bool{},
	}
}

// Work takes the running jobs on in turns, a round each, until each is done or has to wait.
func (s *Service) Work(ctx context.Context) (failures error) {
	failures = s.startShedding(ctx)
	waiting := []int64{}
	for last := int64(0); ctx.Err() == nil; {
		var j job
		err := s.DB.QueryRow(ctx, `SELECT id, author, counts, pending FROM erasures
			WHERE finished_at IS NULL AND id <> ALL($2) ORDER BY id <= $1, id LIMIT 1`, last, waiting).
			Scan(&j.ID, &j.Author, &j.Counts, &j.progress)
		if errors.Is(err, pgx.ErrNoRows) {
			break
		} else if err != nil {
			return errors.Join(failures, err)
		}
		last = j.ID
		if err := s.round(ctx, &j); err != nil {
			_, noteErr := s.DB.Exec(ctx, `UPDATE erasures SET waiting = $2 WHERE id = $1`, j.ID, cause(err))
			waiting = append(waiting, j.ID)
			failures = errors.Join(failures, fmt.Errorf("erasure %d: %w", j.ID, err), noteErr)
		}
	}
	return failures
}

// cause leaves out the database's own words, which can quote a row.
func cause(err error) string {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known.Message
	}
	return "a step has failed, and is tried again; control's log has the cause"
}

func (s *Service) startShedding(ctx context.Context) error {
	due, err := s.Campaigns.DueToShed(ctx)
	for _, campaign := range due {
		j := &job{Author: access.System(campaign.Workspace).Name}
		j.Workspace, j.Campaign = campaign.Workspace, campaign.Name
		first := *j
		findErr := s.findInCampaign(ctx, &first)
		if findErr != nil || len(first.Links) > 0 {
			_, findErr = s.insert(ctx, j)
		}
		err = errors.Join(err, findErr)
	}
	return err
}

func (s *Service) round(ctx context.Context, j *job) error {
	if j.Format != format {
		return erased.WaitingFor("the version of Pipit that began it", nil)
	}
	if pending, err := s.DB.PendingMigrations(ctx); err != nil || pending > 0 {
		return erased.WaitingFor("the background migrations of an upgrade", err)
	}
	if !j.Found {
		if _, err := s.find(ctx, j); err != nil {
			return err
		}
		if !j.Found && j.Rounds > 0 {
			return s.finish(ctx, j)
		}
		j.Found = true // an upload or a delivery can name someone who has nothing else
		if err := s.save(ctx, j); err != nil {
			return err
		}
	}
	if err := s.erase(ctx, j); err != nil {
		return err
	}
	j.Found, j.Links, j.Reassigned = false, nil, nil
	j.Rounds++
	return s.save(ctx, j)
}

func (s *Service) save(ctx context.Context, j *job) error {
	_, err := s.DB.Exec(ctx, `UPDATE erasures SET counts = $2, pending = $3, waiting = ''
		WHERE id = $1 AND finished_at IS NULL`, j.ID, j.Counts, j.progress)
	return err
}

// edgeWait is how long the end waits for an edge that is connected.
const edgeWait = 10 * time.Second

func (s *Service) finish(ctx context.Context, j *job) error {
	head, err := feed.Head(ctx, s.DB)
	for deadline, slow := time.Now().Add(edgeWait), j.Counts.Links > 0; slow && err == nil; {
		var edges []feed.Edge
		edges, err = feed.Edges(ctx, s.DB)
		j.Counts.EdgesBehind, slow = 0, false
		for _, e := range edges {
			if e.Position < head.Position {
				j.Counts.EdgesBehind++
				slow = slow || e.Connected
			}
		}
		slow = slow && time.Now().Before(deadline) && pace.Wait(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return err
	}
	_, err = s.DB.Exec(ctx, `UPDATE erasures SET counts = $2, pending = NULL, waiting = '', finished_at = now()
		WHERE id = $1`, j.ID, j.Counts)
	return err
}
