package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/table"
	"pipit/shared/pace"
)

// A batch's idempotency key holds its number, so a file must always be cut at
// the same rows: changing these makes a run that spans an upgrade create duplicates.
const (
	batchRows  = 10_000
	batchBytes = 8 << 20
)

const (
	firstPause = 250 * time.Millisecond
	maxPause   = 8 * time.Second
	// outageTimeout is how long a server may stay away before a job gives up.
	outageTimeout = 2 * time.Minute
)

// item is a row on its way through. One with no link only keeps the rows in order.
type item struct {
	row    table.Row // its Fault says why it has no link
	link   *links.Draft
	record *layout.Record // in an import
	sent   bool
}

type batch struct {
	Batch
	items []item
}

// sender streams items to a server. Batches go one at a time, so that of two
// rows with one code the first wins; the next is read meanwhile.
type sender struct {
	create   CreateLinks
	key      string
	dryRunID string
	next     func() (item, error)
	// done gets every item in order. A refused one has a Result with an Error.
	done func(item, Result) error
}

// run reads on the caller's goroutine, where the caller can recover from a file that trips a parser.
func (s *sender) run(ctx context.Context) (err error) {
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan batch)
	group.Go(func() error {
		for b := range batches {
			if err := s.deliver(ctx, b); err != nil {
				return err
			}
		}
		return nil
	})
	defer func() {
		close(batches)
		err = cmp.Or(group.Wait(), err)
	}()
	for number := 0; ; number++ {
		b, err := s.fill(number)
		if err != nil || len(b.items) == 0 {
			return err
		}
		select {
		case batches <- b:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *sender) fill(number int) (batch, error) {
	b := batch{Batch: Batch{DryRunID: s.dryRunID}}
	if s.key != "" {
		b.Key = fmt.Sprintf("%s-%d-", s.key, number)
	}
	var line bytes.Buffer
	encoder := NewEncoder(&line)
	for held := 0; len(b.items) < batchRows && held < batchBytes; {
		it, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return batch{}, err
		}
		if it.link != nil {
			line.Reset()
			it.row.Fault = encoder.Encode(it.link) // only to measure it
			if line.Len()-1 > table.MaxRowBytes {
				it.row.Fault = table.ErrRowTooLong
			}
			it.sent = it.row.Fault == nil
		}
		if it.sent {
			b.Rows = append(b.Rows, Row{it.link, line.Len()})
			held += line.Len()
		}
		for _, cell := range it.row.Cells {
			held += len(cell) + 16 // a string's own size
		}
		b.items = append(b.items, it)
	}
	return b, nil
}

// NewEncoder writes NDJSON as requests, exports and summaries have it.
func NewEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}

// deliver sends a batch until each row has its result. A new try sends all of
// it, since the server remembers rows by their number.
func (s *sender) deliver(ctx context.Context, b batch) error {
	waiting, answered := b.items, 0
	passUnsent := func() error {
		for ; len(waiting) > 0 && !waiting[0].sent; waiting = waiting[1:] {
			var result Result
			if fault := waiting[0].row.Fault; fault != nil {
				result.Error = fault.Error()
			}
			if err := s.done(waiting[0], result); err != nil {
				return err
			}
		}
		return nil
	}
	if err := passUnsent(); err != nil {
		return err
	}
	for pause, lastAnswer := firstPause, time.Now(); len(waiting) > 0; pause = min(2*pause, maxPause) {
		seen := 0
		err := s.create(ctx, b.Batch, func(result Result) error {
			seen++
			switch {
			case result.Status >= http.StatusInternalServerError:
				return problem.Unavailable(nil, result.Error)
			case result.Status == http.StatusUnauthorized:
				return problem.Unauthenticated(result.Error)
			case seen <= answered:
				return nil
			case len(waiting) == 0:
				return errors.New("the server gave more results than there were rows")
			}
			it := waiting[0]
			waiting, answered, pause, lastAnswer = waiting[1:], seen, firstPause, time.Now()
			if err := s.done(it, result); err != nil {
				return err
			}
			return passUnsent()
		})
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && !problem.Is(err, problem.KindUnavailable):
			return err
		case len(waiting) == 0:
			return nil
		case err == nil:
			err = errors.New("the server's answer ended early")
		}
		if time.Since(lastAnswer) > outageTimeout {
			return fmt.Errorf("gave up at line %d after trying for %v: %w", waiting[0].row.Line, outageTimeout, err)
		}
		slog.Warn("trying again", "line", waiting[0].row.Line, "after", pause, "cause", err)
		if !pace.Wait(ctx, pause) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// runKey names a run by its file and settings, so that running it again repeats no link.
func runKey(file table.File, settings string) (string, error) {
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q", settings)
	_, err := io.Copy(digest, table.FromStart(file))
	return hex.EncodeToString(digest.Sum(nil)[:16]), err
}
