package campaigns

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/postgres"
)

// Shedding is a campaign whose time to lose its personal data has come.
type Shedding struct {
	Workspace int32
	Name      string
}

// DueToShed returns each such campaign once a day, so that links which are added to it later go too.
func (s *Service) DueToShed(ctx context.Context) ([]Shedding, error) {
	return postgres.Rows[Shedding](ctx, s.DB, `UPDATE campaigns SET erasure_tried_at = now()
		WHERE erase_after_days IS NOT NULL AND ends_at <= now() - erase_after_days * interval '24 hours'
			AND (erasure_tried_at > now() - interval '24 hours') IS NOT TRUE RETURNING workspace_id, name`)
}

// RedactJobs blanks the orders whose URLs name someone. Such a job stops, and cannot be resumed or undone.
// A campaign that sheds its people leaves the jobs of other campaigns.
func (s *Service) RedactJobs(ctx context.Context, people *erased.People, names func(string) bool) error {
	jobs, err := postgres.Rows[Job](ctx, s.DB, selectJobs+`workspace_id = $1 AND `+relocates, people.Workspace)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	for _, job := range jobs {
		ofAnother := people.Campaign != "" && job.Campaign != "" && job.Campaign != people.Campaign
		if !ofAnother && slices.ContainsFunc([]string{job.Order.URL, job.Order.From, job.Order.To}, names) {
			batch.Queue(`DELETE FROM job_changes WHERE job_id = $1`, job.ID)
			batch.Queue(`UPDATE campaign_jobs SET request = $2, notes = '[]', error = '',
				state = CASE WHEN `+isRunning+` THEN 'cancelled' ELSE state END,
				finished_at = coalesce(finished_at, now()) WHERE id = $1`, job.ID, Order{Action: job.Order.Action})
		}
	}
	return s.DB.SendBatch(ctx, &batch).Close()
}
