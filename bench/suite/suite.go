// Package suite holds the benchmarks. Each starts the built programs on a durable Postgres of its own.
package suite

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
	"pipit/shared/pace"
)

// Config holds the flags of pipit-bench.
type Config struct {
	Bin          string  `default:"bin" env:"-" help:"The folder of the built programs."`
	CurrentNginx string  `type:"existingfile" env:"-" help:"An nginx with OpenSSL 3.5 or later, for the rows of TLS."`
	Rounds       int     `default:"9" env:"-" help:"Rounds of each comparison."`
	Seconds      float64 `default:"1" env:"-" help:"The length of a round in the table. wrk's are whole seconds."`
	Scale        float64 `default:"1" env:"-" help:"Multiplies sizes and other durations. The targets hold at 1."`
	Profiles     string  `type:"path" env:"-" help:"A folder for the edge's CPU profile in each row of the table."`

	ClickhouseURL string        `env:"-" help:"For the part clickhouse: a database that does not exist yet, and that is left behind."`
	BigLoad       time.Duration `default:"45m" env:"-" help:"How long the part big makes links."`
}

// Suite is one run.
type Suite struct {
	Config
	*measure.Report
	Dir string
}

func (b *Suite) size(n int) int { return max(10, int(b.Scale*float64(n))) }

func (b *Suite) length(d time.Duration) time.Duration {
	return max(time.Second, time.Duration(b.Scale*float64(d)))
}

// installation is a running stack with a connection to its database.
type installation struct {
	*stack.Stack
	db   *pgx.Conn
	sink *load.ClickSink // set by withSink
}

// with runs work on a fresh installation, and removes it afterwards.
func (b *Suite) with(ctx context.Context, options stack.Options, work func(*installation) error) (err error) {
	options.Bin, options.Durable = cmp.Or(options.Bin, b.Bin), true
	if options.Dir, err = os.MkdirTemp(b.Dir, "stack-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(options.Dir) }()
	s, err := stack.Start(ctx, options)
	if err != nil {
		return err
	}
	defer s.Stop()
	db, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	return work(&installation{Stack: s, db: db})
}

func (s *installation) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.db.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%.60s: %w", statement, err)
		}
	}
	return nil
}

// rest does now what Postgres would otherwise do in the middle of a measurement.
func (s *installation) rest(ctx context.Context) error {
	return s.exec(ctx, "VACUUM ANALYZE", "CHECKPOINT")
}

// controlCPU is what control and Postgres have used together.
func (s *installation) controlCPU() time.Duration {
	return measure.CPU(s.Controls[0].PID()) + measure.CPU(s.Postgres.PID())
}

func destination(i int) string {
	return fmt.Sprintf("https://shop.example/offers/spring?u=%d&utm_source=sms", 1_000_000+i)
}

func plainRow(i int) string { return fmt.Sprintf(`{"url":%q}`, destination(i)) }

// fill makes n links through the bulk route, and returns their codes.
func (s *installation) fill(ctx context.Context, n int, row func(int) string) (codes []string, err error) {
	rows, writer := io.Pipe()
	defer func() { _ = rows.Close() }()
	go func() {
		out := bufio.NewWriter(writer)
		for i := range n {
			if _, err := out.WriteString(row(i) + "\n"); err != nil {
				break // or the rows of a cancelled job would take CPU from what is measured next
			}
		}
		writer.CloseWithError(out.Flush())
	}()
	response, err := s.API.Open(ctx, http.MethodPost, "/v1/links/bulk?brief=true", rows)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	for results := json.NewDecoder(response.Body); len(codes) < n; {
		var result struct{ Code, Error string }
		if err := results.Decode(&result); err != nil || result.Code == "" {
			return nil, errors.Join(fmt.Errorf("bulk row %d: %s", len(codes)+1, result.Error), err)
		}
		codes = append(codes, result.Code)
	}
	return codes, nil
}

// quick is within for a GET.
func (b *Suite) quick(ctx context.Context, c stack.Client, what, path string, limit time.Duration, headers ...string) error {
	return b.within(what, limit, func() error {
		answer, err := c.Do(ctx, http.MethodGet, path, nil, headers...)
		if err == nil && answer.Status != http.StatusOK {
			err = fmt.Errorf("GET %s: %s", path, answer)
		}
		return err
	})
}

// within measures a call that must end within a limit, at the median of nine after one that warms the caches.
func (b *Suite) within(what string, limit time.Duration, call func() error) error {
	took, err := measure.Timed(10, call)
	if err != nil {
		return err
	}
	median := measure.Median(took[1:])
	b.Target(what, measure.Millis(median)+", first "+measure.Millis(took[0]), "under "+limit.String(), median < limit)
	return nil
}

// until polls done at the given pause, for ten minutes at most.
func until(ctx context.Context, pause time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if !pace.Wait(ctx, pause) {
			return ctx.Err()
		}
	}
}

// untilTrue polls a query.
func (s *installation) untilTrue(ctx context.Context, query string) error {
	return until(ctx, 200*time.Millisecond, func() (done bool, err error) {
		err = s.db.QueryRow(ctx, query).Scan(&done)
		return done, err
	})
}
