package backlog

import (
	"errors"
	"os"
	"sync"

	"pipit/control/internal/plumbing/scratch"
)

const (
	memoryBytes = 4 << 20
	// MaxBytes is the most that may wait: some ten million results.
	MaxBytes = 8 << 30
)

// Backlog has one writer and one reader.
type Backlog struct {
	mu            sync.Mutex
	changed       *sync.Cond
	memory        []byte // older than all that is in the file
	file          *os.File
	written, sent int64 // offsets in the file
	closed        bool
	beforeSend    func()
	err           error
}

// New returns an empty backlog. Send must be called.
func New() *Backlog {
	b := &Backlog{}
	b.changed = sync.NewCond(&b.mu)
	return b
}

// Write fails once the reader has.
func (b *Backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.changed.Signal()
	switch {
	case b.err != nil:
	case b.written == 0 && len(b.memory) < memoryBytes:
		b.memory = append(b.memory, p...)
	case b.written > MaxBytes:
		b.err = errors.New("too much of the answer is unread")
	default:
		b.err = b.spill(p)
	}
	return len(p), b.err
}

func (b *Backlog) spill(p []byte) (err error) {
	if b.file == nil {
		b.file, err = scratch.New()
		if err != nil {
			return err
		}
	}
	n, err := b.file.WriteAt(p, b.written)
	b.written += int64(n)
	return err
}

// Close says that nothing more will be written. From then on the reader has no
// excuse to stall, so deadline is called now and before each further send.
func (b *Backlog) Close(deadline func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed, b.beforeSend = true, deadline
	deadline()
	b.changed.Signal()
}

// Send hands over all that is written, in order, until the backlog is closed and empty or send fails.
func (b *Backlog) Send(send func([]byte) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil {
		piece := b.take()
		if len(piece) == 0 && b.closed {
			break
		}
		if len(piece) == 0 {
			b.changed.Wait()
			continue
		}
		if b.closed {
			b.beforeSend()
		}
		b.mu.Unlock()
		err := send(piece)
		b.mu.Lock()
		b.err = errors.Join(b.err, err)
	}
	if b.file != nil {
		_ = b.file.Close()
	}
	return b.err
}

func (b *Backlog) take() []byte {
	piece := b.memory
	b.memory = nil
	if len(piece) > 0 || b.written == 0 {
		return piece
	}
	piece = make([]byte, min(b.written-b.sent, 256<<10))
	_, b.err = b.file.ReadAt(piece, b.sent)
	if b.err != nil {
		b.closed = true
		return nil
	}
	b.sent += int64(len(piece))
	if b.sent == b.written {
		b.sent, b.written = 0, 0
	}
	return piece
}
