package clicks

import (
	"context"
	"errors"
	"net/http"
	"time"

	"pipit/edge/internal/spool"
	"pipit/edge/internal/uplink"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

// Shipper sends the spool's batches to control. It is not safe for concurrent use.
type Shipper struct {
	Spool   *spool.Spool
	Control *uplink.Client

	// body is used again, since the page faults of a new one would hold up a lone core's visitors for a millisecond.
	body []byte
}

// Run ships until ctx ends.
func (s *Shipper) Run(ctx context.Context) {
	trouble := pace.Trouble{What: "sending clicks to control"}
	for began := time.Now(); pace.Wait(ctx, wire.ShipEvery-time.Since(began)); {
		began = time.Now()
		if err := s.Flush(ctx); ctx.Err() == nil {
			trouble.Note(err)
		}
	}
}

// Flush ships all that the spool holds. What it cannot ship, it makes safe on disk.
func (s *Shipper) Flush(ctx context.Context) error {
	for {
		files, body, more := s.Spool.Take(wire.ClicksRequestBytes, s.body[:0])
		if err := s.ship(ctx, files, body); err != nil {
			s.body = nil // net/http may still be reading it
			return errors.Join(err, s.Spool.Sync())
		}
		s.body = body
		if !more {
			return nil
		}
	}
}

func (s *Shipper) ship(ctx context.Context, files []*spool.File, body []byte) error {
	if len(files) == 0 {
		return nil
	}
	_, err := s.Control.Fetch(ctx, uplink.Call{Path: wire.PathClicks, Body: body, Timeout: 20 * time.Second})
	switch {
	case err == nil:
		s.Spool.Remove(files...)
	case !uplink.Refused(err, http.StatusUnprocessableEntity):
		return err
	case len(files) == 1:
		s.Spool.SetAside(files[0], err)
	default: // one at a time finds the batch that control cannot take
		for i, f := range files {
			body, err = s.Spool.Append(nil, f)
			if err == nil {
				err = s.ship(ctx, files[i:i+1], body)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
