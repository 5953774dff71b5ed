package suite

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pipit/bench/measure"
	"pipit/bench/stack"
)

const (
	memoryLimitMiB = 256
	bulkOutput     = "sms.csv"
)

// links measures bulk jobs on empty installations, and goes on with the last of them.
func (b *Suite) links(ctx context.Context) error {
	rows, rounds := b.size(1_000_000), min(b.Rounds, 3)
	b.Section(fmt.Sprintf("Bulk and campaigns: `pipit bulk` on a CSV file; median (least–most) of %d alternating rounds", rounds))
	options := stack.Options{ControlArgs: []string{"--profiles"}}
	if err := b.with(ctx, options, func(s *installation) error {
		run, err := s.bulk(ctx, rows/10)
		b.memory(rows/10, run)
		return err
	}); err != nil {
		return err
	}
	var (
		ours, theirs, ratios []float64
		peak                 bulkRun
	)
	for round := 1; round <= rounds; round++ {
		if err := b.with(ctx, options, func(s *installation) error {
			run, err := s.bulk(ctx, rows)
			if err != nil {
				return err
			}
			sql, err := s.plainSQL(ctx)
			ours, theirs, ratios = append(ours, run.took.Seconds()), append(theirs, sql.Seconds()), append(ratios, run.took.Seconds()/sql.Seconds())
			peak.clientMiB, peak.controlMiB = max(peak.clientMiB, run.clientMiB), max(peak.controlMiB, run.controlMiB)
			if err != nil || round < rounds {
				return err
			}
			b.memory(rows, peak)
			b.Figure(fmt.Sprintf("%d links", rows), "%s s; plain SQL %s s", measure.Spread("%.1f", ours), measure.Spread("%.1f", theirs))
			b.atMost("time against plain SQL", ratios, 1.5)
			return b.campaign(ctx, s, rows)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (b *Suite) memory(rows int, run bulkRun) {
	b.Target(fmt.Sprintf("peak memory at %d rows, filter included", rows), fmt.Sprintf("client %.0f MiB, control %.0f MiB", run.clientMiB, run.controlMiB),
		"under 256 MiB each", max(run.clientMiB, run.controlMiB) < memoryLimitMiB)
}

type bulkRun struct {
	took                  time.Duration
	clientMiB, controlMiB float64
}

// bulk gives each row of a file of recipients its link, in the campaign "spring".
func (s *installation) bulk(ctx context.Context, rows int) (run bulkRun, err error) {
	input, output := filepath.Join(s.Dir, "recipients.csv"), filepath.Join(s.Dir, bulkOutput)
	file, err := os.Create(input)
	if err != nil {
		return run, err
	}
	out := bufio.NewWriter(file)
	_, _ = out.WriteString("id,phone\n")
	for i := range rows {
		_, _ = fmt.Fprintf(out, "%d,+120255501%02d\n", 1_000_000+i, i%100)
	}
	if err := cmp.Or(out.Flush(), file.Close(), s.exec(ctx, "CHECKPOINT")); err != nil {
		return run, err
	}

	var said bytes.Buffer
	cmd := s.Command(ctx, "bulk", input, "--template", "https://shop.example/offers/spring?u={id}&utm_source=sms", "--campaign", "spring", "--output", output)
	cmd.Stdout, cmd.Stderr = &said, &said
	began, ended := time.Now(), make(chan error, 1)
	if err := cmd.Start(); err != nil {
		return run, err
	}
	go func() { ended <- cmd.Wait() }()
	for run.took == 0 {
		select {
		case err = <-ended:
			run.took = time.Since(began)
		case <-time.After(50 * time.Millisecond):
			run.clientMiB = max(run.clientMiB, measure.PeakMiB(cmd.Process.Pid))
		}
	}
	run.controlMiB = measure.PeakMiB(s.Controls[0].PID())
	if result, _ := os.ReadFile(output); err != nil || bytes.Count(result, []byte("http://")) != rows {
		return run, errors.Join(fmt.Errorf("pipit bulk did not give %d links: %s", rows, said.Bytes()), err)
	}
	return run, nil
}

// plainSQL inserts the rows that the job wrote into empty copies of their tables,
// with all indexes: one statement a table, from inside the server.
func (s *installation) plainSQL(ctx context.Context) (time.Duration, error) {
	prepare, insert := []string{"CREATE SCHEMA plain"}, []string{"BEGIN"}
	for _, table := range []string{"links", "link_reuse", "idempotency_keys", "link_words", "audit", "feed_events"} {
		prepare = append(prepare, fmt.Sprintf("CREATE TABLE plain.%s (LIKE %[1]s INCLUDING ALL EXCLUDING IDENTITY)", table))
		insert = append(insert, fmt.Sprintf("INSERT INTO plain.%s SELECT * FROM %[1]s", table))
	}
	if err := cmp.Or(s.exec(ctx, prepare...), s.rest(ctx)); err != nil {
		return 0, err
	}
	began := time.Now()
	err := s.exec(ctx, slices.Concat(insert, []string{"COMMIT"})...)
	took := time.Since(began)
	return took, cmp.Or(err, s.exec(ctx, "DROP SCHEMA plain CASCADE"))
}
