package uploads

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"sync"
	"time"

	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/plumbing/scratch"
	"pipit/control/internal/postgres"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/option"
)

// Upload is a file with the latest job on it.
type Upload struct {
	ID, Name, Campaign string
	At                 time.Time
	File               *disk.Input

	workspace int32
	job       sync.WaitGroup

	mu        sync.Mutex
	state     State
	cancel    context.CancelFunc
	discarded bool
	outputs   map[Output]*os.File // of the latest job
}

// Output is a file that a job writes.
type Output int

// The outputs: the spreadsheet with its short links, and the rows that were refused.
const (
	Result Output = iota
	Refused
)

// State says how far the job has come. Before the first job it is zero.
type State struct {
	Running     bool
	Stage       string
	Done, Total int64
	// Settings is the form that started the job.
	Settings url.Values
	Failure  *problem.Error
	Outcome
}

// Outcome is what a finished job did. It has one of the two.
type Outcome struct {
	Bulk   *transfer.BulkSummary
	Import *transfer.ImportSummary
}

// Sinks take what a job writes and reports.
type Sinks struct {
	Result, Refused io.Writer
	Progress        transfer.Progress
}

// Work is a job.
type Work func(ctx context.Context, to Sinks) (Outcome, error)

// State returns the state at this moment.
func (u *Upload) State() State {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.state
}

// Start runs a job in the background, unless one is running.
func (u *Upload) Start(settings url.Values, work Work) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.state.Running || u.discarded {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	u.state, u.cancel = State{Running: true, Stage: "starting", Settings: settings}, cancel
	u.job.Go(func() {
		defer cancel()
		outcome, err := u.run(ctx, work)
		u.mu.Lock()
		defer u.mu.Unlock()
		u.state = State{Settings: settings, Outcome: outcome}
		if err != nil {
			u.state.Outcome, u.state.Failure = Outcome{}, Explain(err)
		}
	})
}

func (u *Upload) run(ctx context.Context, work Work) (outcome Outcome, err error) {
	// Nothing else would keep a file that trips a parser from ending the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = problem.Unavailable(fmt.Errorf("panic: %v", cause),
				"the file could not be read; the log has the cause")
		}
	}()
	result, err := scratch.New()
	if err != nil {
		return outcome, err
	}
	refused, err := scratch.New()
	if err != nil {
		return outcome, errors.Join(err, result.Close())
	}
	u.replaceOutputs(map[Output]*os.File{Result: result, Refused: refused})
	return work(ctx, Sinks{result, refused, func(stage string, done, total int64) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.state.Stage, u.state.Done, u.state.Total = stage, done, total
	}})
}

func (u *Upload) replaceOutputs(outputs map[Output]*os.File) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, file := range u.outputs {
		_ = file.Close()
	}
	u.outputs = outputs
}

// Read returns an output of the finished job. Reading fails once another job starts.
func (u *Upload) Read(output Output) (io.Reader, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.state.Outcome == (Outcome{}) || u.discarded {
		return nil, problem.NotFound("the job has not finished")
	}
	return scratch.Content(u.outputs[output])
}

// Stop ends the job, and waits for it. The links that it has made stay.
func (u *Upload) Stop() {
	u.mu.Lock()
	if u.cancel != nil {
		u.cancel()
	}
	u.mu.Unlock()
	u.job.Wait()
}

func (u *Upload) discard() {
	u.mu.Lock()
	u.discarded = true
	u.mu.Unlock()
	u.Stop()
	u.replaceOutputs(nil)
	u.File.Close()
}

// Explain words an error of transfer for a form, and says which control can mend it.
func Explain(err error) *problem.Error {
	_, ours := errors.AsType[*fs.PathError](err)
	_, known := errors.AsType[*problem.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		const stopped = "stopped; the links made so far stay, and starting again goes on from there"
		return &problem.Error{Kind: problem.KindConflict, Message: stopped}
	case ours || known || postgres.Code(err) != "":
		_, field, message := httperr.Public(err)
		return &problem.Error{Kind: problem.KindInvalid, Field: field, Message: message}
	}
	name, message := option.ForForm(err)
	return &problem.Error{Kind: problem.KindInvalid, Field: string(name), Message: message}
}
