package e2e

import (
	"fmt"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAJobsCountsAreTrueAfterACancelAndBetweenRivals(t *testing.T) {
	t.Parallel()
	const size = 3000
	s := st.Start(t, stack.Options{Controls: 2, Edges: -1})
	bulk(t, s.API, size, func(i int) string {
		return fmt.Sprintf(`{"code":"c%04d","url":"https://example.com/","campaign":"spring"}`, i)
	})
	locker, db := database(t, s), database(t, s)
	count := func(rows string) (n int) {
		st.Must(t, db.QueryRow(t.Context(), `SELECT count(*) FROM `+rows).Scan(&n))
		return n
	}
	waiting := func() int { return count(`pg_stat_activity WHERE wait_event_type = 'Lock'`) }
	start := func(action string) campaignJob {
		return st.Call[campaignJob](t, s.API, "POST", "/v1/campaigns/spring/jobs", st.Object{"action": action})
	}
	holdInSecondStep := func(action string) campaignJob {
		_, err := locker.Exec(t.Context(), `BEGIN; SELECT FROM links WHERE code = 'c1500' FOR UPDATE`)
		st.Must(t, err)
		job := awaitJob(t, s.API, start(action), func(j campaignJob) bool { return j.Done > 0 })
		st.Eventually(t, "the second step waits", func() bool { return waiting() > 0 })
		return job
	}
	release := func() {
		_, err := locker.Exec(t.Context(), `ROLLBACK`)
		st.Must(t, err)
	}
	ended := func(j campaignJob) bool { return j.State != "running" }

	job := holdInSecondStep("disable")
	st.Eventually(t, "both instances are in the same step", func() bool {
		_, err := db.Exec(t.Context(), `UPDATE chores SET due = now() WHERE name = 'campaign jobs'`)
		st.Must(t, err)
		return waiting() > 1
	})
	release()
	if job = awaitJob(t, s.API, job, ended); job.State != "done" || job.Done != size || job.Changed != size {
		t.Errorf("two instances ended the job as %+v", job)
	}

	job = holdInSecondStep("delete")
	cancelled := st.Call[campaignJob](t, s.API, "DELETE", fmt.Sprint("/v1/campaigns/spring/jobs/", job.ID), nil)
	release()
	// This job needs the same locks, so it ends after the step that was held.
	enabled := awaitJob(t, s.API, start("enable"), ended).Changed
	deleted := count(`links WHERE deleted`)
	if cancelled.Changed != 1000 || deleted != 1000 || enabled != size-1000 {
		t.Errorf("the cancel reported %d changed; %d are deleted, and %d left", cancelled.Changed, deleted, enabled)
	}
	if job = awaitJob(t, s.API, job, ended); job != cancelled {
		t.Errorf("the job went from %+v to %+v", cancelled, job)
	}
}
