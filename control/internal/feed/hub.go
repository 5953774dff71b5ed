package feed

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"pipit/control/internal/postgres"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

const (
	heartbeat = time.Second
	// readTimeout ends a read on a connection that has gone silent.
	readTimeout = 5 * time.Second
)

// step is a link in the chain of what the hub has read. A follower holds the
// last step that it has seen, so a step lives for as long as someone is behind it.
type step struct {
	cursor wire.Cursor
	event  *wire.Event // nil where the feed broke
	next   *step       // set before ready is closed
	ready  chan struct{}
}

// Hub reads the feed once for all the edges of this instance.
type Hub struct {
	db   *postgres.DB
	last atomic.Pointer[step]
	poke chan struct{}

	// Poll bounds how late this instance learns of another's commit. Polling, unlike LISTEN, works behind a
	// transaction pooler.
	Poll time.Duration
	// OnEvent and OnBreak are called in order, from Run, before any follower hears. Set them first.
	OnEvent func(context.Context, *wire.Event) error
	OnBreak func(context.Context) error
}

// NewHub returns a hub that starts at the current head.
func NewHub(ctx context.Context, db *postgres.DB) (*Hub, error) {
	head, err := Head(ctx, db)
	h := &Hub{db: db, poke: make(chan struct{}, 1), Poll: 10 * time.Millisecond}
	h.last.Store(&step{cursor: head, ready: make(chan struct{})})
	return h, err
}

// Cursor returns how far the hub has read.
func (h *Hub) Cursor() wire.Cursor { return h.last.Load().cursor }

// Poke says that there is a new event.
func (h *Hub) Poke() {
	select {
	case h.poke <- struct{}{}:
	default:
	}
}

// Run follows the feed until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	ticker := time.NewTicker(h.Poll)
	defer ticker.Stop()
	trouble := pace.Trouble{What: "reading the change feed"}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-h.poke:
		}
		ticker.Reset(h.Poll)
		err := h.read(ctx)
		if ctx.Err() != nil {
			return
		}
		trouble.Note(err)
		// Under heavy writing, one read then takes several events.
		rest := 2 * time.Millisecond
		if err != nil {
			rest = 100 * time.Millisecond
		}
		pace.Wait(ctx, rest)
	}
}

func (h *Hub) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	_, err := Replay(ctx, h.db, h.Cursor(), func(e *wire.Event) error {
		if err := h.OnEvent(ctx, e); err != nil {
			return err
		}
		h.publish(e.Cursor, e)
		return nil
	})
	if !errors.Is(err, ErrBroken) {
		return err
	}
	head, err := Head(ctx, h.db)
	if err != nil {
		return err
	}
	if err := h.OnBreak(ctx); err != nil {
		return err
	}
	h.publish(head, nil)
	return nil
}

func (h *Hub) publish(cursor wire.Cursor, event *wire.Event) {
	next := &step{cursor: cursor, event: event, ready: make(chan struct{})}
	previous := h.last.Swap(next)
	previous.next = next
	close(previous.ready)
}

// Stream sends the events after from, then the head as the primary had it after
// the call began. With follow it goes on with each new event until ctx ends.
// send is told when no frame is waiting, so that it can flush.
func (h *Hub) Stream(
	ctx context.Context, from wire.Cursor, follow bool, send func(frame wire.Frame, idle bool) error,
) error {
	seen := h.last.Load()
	catchUp := func() (err error) {
		from, err = Replay(ctx, h.db, from, func(e *wire.Event) error { return send(wire.Frame{Event: e}, false) })
		if err != nil {
			return err
		}
		return send(wire.Frame{Head: &from}, true)
	}
	if err := catchUp(); err != nil || !follow {
		return err
	}
	heartbeats := time.NewTicker(heartbeat)
	defer heartbeats.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-heartbeats.C:
			// From the database, so that an instance that has lost it drops its edges and they try another.
			err = catchUp()
		case <-seen.ready:
			seen = seen.next
			switch {
			case seen.event != nil && seen.event.Follows(from):
				from = seen.cursor
				err = send(wire.Frame{Event: seen.event}, seen == h.last.Load())
			case seen.event == nil || seen.cursor.Epoch != from.Epoch || seen.cursor.Position > from.Position:
				err = catchUp()
			}
		}
		if err != nil {
			return err
		}
	}
}

// Head reads the feed's head from the database, which the hub's own cursor may be behind.
func (h *Hub) Head(ctx context.Context) (wire.Cursor, error) { return Head(ctx, h.db) }

// Restart lets a restarted edge's cursor prove lost commits, without replaying all that it missed.
// Unless it fails it returns ErrBroken, since the edge needs a reset either way.
func (h *Hub) Restart(ctx context.Context, from wire.Cursor) error {
	_, err := Replay(ctx, h.db, from, func(*wire.Event) error { return ErrBroken })
	return cmp.Or(err, ErrBroken)
}
