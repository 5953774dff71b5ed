// Package follow keeps an edge in step with the change feed.
//
//	stream (pushed) ──┐
//	                  ├─ apply, in order, once ─► ledger, domains ─► state file
//	checks (Confirm) ─┘                             ▲
//	snapshot ─ stage, catch up, install ────────────┘
//
// A 404 is sent only after a check of the feed's head that began after the
// request arrived, so a link whose creation has returned is never refused.
package follow

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/edge/internal/ledger"
	"pipit/edge/internal/uplink"
	"pipit/shared/ops"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

// Follower is safe for concurrent use.
type Follower struct {
	control *uplink.Client
	file    *stateFile

	ledger    atomic.Pointer[ledger.Ledger]
	domains   atomic.Pointer[Domains]
	connected atomic.Bool
	applied   chan []wire.Change
	// installation is 0 until a control has named it.
	installation atomic.Int64
	clickKey     atomic.Pointer[clickKey]

	mu     sync.Mutex // orders the frames of the stream and of checks
	cursor wire.Cursor

	checks checks
	// gotDamaged makes Refresh ask control to check its own copy of the snapshot.
	gotDamaged bool
	kept       kept
}

// New starts from what an earlier run has left in dir.
func New(control *uplink.Client, dir string, registry prometheus.Registerer) *Follower {
	f := &Follower{control: control, file: openState(dir), applied: make(chan []wire.Change, 64)}
	f.kept.path = filepath.Join(dir, "snapshot")
	f.cursor = f.file.saved.Cursor
	f.installation.Store(f.file.saved.Installation)
	f.clickKey.Store(&clickKey{})
	f.setClickKey(f.file.saved.ClickKey)
	f.ledger.Store(ledger.New(wire.Stamp{}, ledger.FullSize))
	f.domains.Store((&Domains{}).with(f.file.saved.Domains))
	f.checks.wanted = make(chan struct{}, 1)
	m := ops.Metrics{Registerer: registry}
	f.checks.count = m.Counter("pipit_edge_feed_checks_total", "Checks of the feed's head, which confirm 404s.")
	m.Amount("pipit_edge_feed_position", "How far the change feed is applied.",
		func() int64 { return f.Cursor().Position })
	m.Flag("pipit_edge_feed_connected", "1 while changes are being pushed.", f.connected.Load)
	m.Flag("pipit_edge_unverified",
		"1 while the edge has not reached control since it started, and serves what Redis has.",
		func() bool { return !f.Joined() })
	m.Gauge("pipit_edge_filter_fill", "Share of the Bloom filter's capacity in use; -1 while there is no filter.",
		f.filterFill)
	return f
}

func (f *Follower) filterFill() float64 {
	if filter := f.Ledger().Filter(); filter != nil {
		return filter.Fill()
	}
	return -1
}

// Ledger returns the current epoch's ledger.
func (f *Follower) Ledger() *ledger.Ledger { return f.ledger.Load() }

// Domains returns the current domains.
func (f *Follower) Domains() *Domains { return f.domains.Load() }

// Applied gives one reader the changes of links once they are in the ledger. A slow reader misses some.
func (f *Follower) Applied() <-chan []wire.Change { return f.applied }

// Joined reports whether the edge has reached control since it started.
func (f *Follower) Joined() bool { return f.Ledger().Epoch() != 0 }

// ID names this edge across restarts.
func (f *Follower) ID() string { return f.file.id }

// Cursor returns how far the feed is applied.
func (f *Follower) Cursor() wire.Cursor {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor
}

// Run follows the feed, answers Confirm, and keeps the state file, until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { f.runChecks(ctx) })
	running.Go(func() {
		pace.Every(ctx, time.Second, "saving the edge's state", func(context.Context) error { return f.save() })
	})
	trouble := pace.Trouble{What: "following the change feed"}
	for ctx.Err() == nil {
		// A heartbeat comes every second.
		err := f.read(ctx, "&follow=1", 3*time.Second, func() {
			f.connected.Store(true)
			trouble.Note(nil)
		})
		if wasConnected := f.connected.Swap(false); err == nil && !wasConnected {
			err = errors.New("the answer has no heartbeat; is it a proxy's?")
		}
		if err != nil && ctx.Err() == nil {
			trouble.Note(err)
			pace.Wait(ctx, 50*time.Millisecond)
		}
	}
	running.Wait()
	if err := f.save(); err != nil {
		slog.Warn("could not save the edge's state", "error", err)
	}
}

var errGap = errors.New("the feed's frames do not continue from the edge's position")

// read applies one answer's frames. It calls current each time that the edge has all that the primary had.
func (f *Follower) read(ctx context.Context, options string, timeout time.Duration, current func()) error {
	f.mu.Lock()
	from, asked := f.cursor, f.Ledger()
	f.mu.Unlock()
	if asked.Epoch() == 0 {
		options += "&reset=1"
	}
	return f.frames(ctx, from, options+"&"+wire.QueryClickKey, timeout, func(frame wire.Frame) error {
		if frame.ClickKey != nil {
			f.setClickKey(frame.ClickKey)
			return nil
		}
		if err := f.apply(frame, asked); err != nil {
			return err
		}
		if frame.Event == nil {
			current()
		}
		return nil
	})
}

func (f *Follower) frames(ctx context.Context, from wire.Cursor, options string, timeout time.Duration,
	visit func(wire.Frame) error) error {
	path := wire.PathFeed + "?cursor=" + from.String() + options
	body, err := f.control.Open(ctx, uplink.Call{Path: path, Timeout: timeout})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for stream := bufio.NewReader(body); ; {
		frame, err := wire.ReadFrame(stream)
		if err == nil {
			err = visit(frame)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// apply takes a frame of an answer that was asked for under the given ledger. Known frames are skipped.
func (f *Follower) apply(frame wire.Frame, asked *ledger.Ledger) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	reached := func(c wire.Cursor) bool { return c.Epoch == f.Ledger().Epoch() && c.Position <= f.cursor.Position }
	switch {
	case frame.Head != nil && reached(*frame.Head), frame.Event != nil && reached(frame.Event.Cursor),
		frame.Reset != nil && reached(frame.Reset.Cursor):
		return nil
	case asked != f.Ledger():
		return errGap
	case frame.Reset != nil:
		f.reset(frame.Reset)
		return nil
	case frame.Head != nil || !frame.Event.Follows(f.cursor):
		return errGap
	}
	changes, err := frame.Event.Changes()
	if err != nil {
		return err
	}
	if len(changes.Domains) > 0 {
		f.domains.Store(f.Domains().with(changes.Domains))
	}
	asked.Apply(frame.Event.Cursor.Position, changes.Links)
	f.cursor = frame.Event.Cursor
	select {
	case f.applied <- changes.Links:
	default:
	}
	return nil
}

func (f *Follower) reset(to *wire.Reset) {
	f.installation.Store(cmp.Or(to.Installation, f.installation.Load()))
	f.domains.Store((&Domains{}).with(to.Domains))
	if current := f.Ledger(); current.Epoch() == to.Cursor.Epoch {
		slog.Warn("fell behind the feed's retention; joining it again",
			"from", f.cursor.Position, "to", to.Cursor.Position)
		current.Skip(to.Cursor.Position)
	} else {
		slog.Info("joined the change feed", "epoch", to.Cursor.Epoch, "position", to.Cursor.Position)
		f.ledger.Store(current.Next(to.Cursor.Stamp()))
	}
	f.cursor = to.Cursor
}
