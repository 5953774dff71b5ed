// Package breaker makes calls to a dead dependency fail at once, so that they
// do not each wait for a timeout.
package breaker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/sony/gobreaker/v2"
)

// Breaker opens after a few failures in a row, and tries again four times a second.
type Breaker struct {
	circuit *gobreaker.CircuitBreaker[struct{}]
}

// New returns a closed breaker for the named dependency.
func New(name string) *Breaker {
	return &Breaker{gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Name:        name,
		MaxRequests: 4,
		Timeout:     250 * time.Millisecond,
		ReadyToTrip: func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= 3 },
		IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
		OnStateChange: func(name string, from, to gobreaker.State) {
			switch {
			case from == gobreaker.StateClosed:
				slog.Warn("not answering; calls to it now fail at once", "dependency", name)
			case to == gobreaker.StateClosed:
				slog.Info("answering again", "dependency", name)
			}
		},
	})}
}

// Do runs call unless the breaker is open.
func (b *Breaker) Do(call func() error) error {
	_, err := b.circuit.Execute(func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// Open reports whether calls are being refused.
func (b *Breaker) Open() bool { return b.circuit.State() == gobreaker.StateOpen }
