// Package clicks takes each click from the handler, and gets it to control once:
//
//	handler ─► shards ─ sealed every 100 ms ─► spool ─ shipped ─► control, which knows each batch's ID
package clicks

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"pipit/edge/internal/spool"
	"pipit/shared/linkkey"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

const (
	// sealEvery is half of what a killed edge may lose.
	sealEvery = 100 * time.Millisecond
	// maxBufferBytes bounds the clicks in memory while the disk stalls.
	maxBufferBytes = 12 << 20
	// maxGoneLinks does the same for the links that have answered 410.
	maxGoneLinks = 1 << 15
)

// Recorder is safe for concurrent use.
type Recorder struct {
	// Spooled counts the clicks that reached the disk.
	Spooled atomic.Uint64
	dropped atomic.Uint64

	spool      *spool.Spool
	shards     []shard
	shardBytes int

	countsMu sync.Mutex
	misses   map[uint32]uint64
	gone     map[linkkey.Key]uint64

	// Of Run alone.
	next    wire.BatchID
	encoded []byte
}

type shard struct {
	mu           sync.Mutex
	chunk, spare *wire.ClickChunk
	_            [40]byte // a cache line to itself
}

// NewRecorder returns a recorder that seals into the spool.
func NewRecorder(into *spool.Spool) *Recorder {
	r := &Recorder{
		spool: into, shards: make([]shard, runtime.GOMAXPROCS(0)),
		misses: map[uint32]uint64{}, gone: map[linkkey.Key]uint64{}, next: wire.BatchID{Stream: rand.Int64()},
	}
	r.shardBytes = maxBufferBytes / len(r.shards)
	for i := range r.shards {
		r.shards[i].chunk, r.shards[i].spare = new(wire.ClickChunk), new(wire.ClickChunk)
	}
	return r
}

// Record copies a click, and never waits for the disk or the network. lane spreads callers over the shards.
func (r *Recorder) Record(lane uint32, click *wire.Click) {
	s := &r.shards[lane%uint32(len(r.shards))]
	s.mu.Lock()
	if s.chunk.Len() < r.shardBytes {
		s.chunk.Add(click)
	} else {
		r.dropped.Add(1)
	}
	s.mu.Unlock()
}

// Dropped returns how many clicks found no room, or were removed from the disk.
func (r *Recorder) Dropped() uint64 { return r.dropped.Load() + r.spool.Vanished.Load() }

// Miss counts a 404 on a domain.
func (r *Recorder) Miss(domain uint32) {
	r.countsMu.Lock()
	defer r.countsMu.Unlock()
	r.misses[domain]++
}

// Gone counts a 410 of a link.
func (r *Recorder) Gone(link linkkey.Key) {
	r.countsMu.Lock()
	defer r.countsMu.Unlock()
	if len(r.gone) < maxGoneLinks || r.gone[link] > 0 {
		r.gone[link]++
	} else {
		r.dropped.Add(1)
	}
}

// Run seals batches until ctx ends, and then the last one.
func (r *Recorder) Run(ctx context.Context) {
	ticker := time.NewTicker(sealEvery)
	defer ticker.Stop()
	trouble := pace.Trouble{What: "spooling clicks, which are being dropped,"}
	var waiting *wire.Batch
	for stopping := false; !stopping; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			stopping = true
		}
		if waiting != nil && !r.store(waiting, stopping, &trouble) {
			continue
		}
		waiting = r.collect()
		if r.store(waiting, stopping, &trouble) {
			waiting = nil
		}
	}
}

// store spools or drops a batch. A lack of descriptors soon passes, so then it
// reports false, and the batch waits while later clicks fill the shards.
func (r *Recorder) store(batch *wire.Batch, last bool, trouble *pace.Trouble) bool {
	if batch.Clicks+len(batch.Misses)+len(batch.Gone) == 0 {
		return true
	}
	err := r.seal(batch)
	if !last && (errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)) {
		return false
	}
	trouble.Note(err)
	if err != nil {
		r.dropped.Add(uint64(batch.Clicks))
	}
	return true
}

func (r *Recorder) collect() *wire.Batch {
	batch := &wire.Batch{ID: r.next, UnixMilli: time.Now().UnixMilli()}
	for i := range r.shards {
		s := &r.shards[i]
		if s.spare.Count() > 0 {
			s.spare.Reset()
		}
		s.mu.Lock()
		s.chunk, s.spare = s.spare, s.chunk
		s.mu.Unlock()
		batch.Add(s.spare)
	}
	r.countsMu.Lock()
	defer r.countsMu.Unlock()
	for domain, count := range r.misses {
		batch.Misses = append(batch.Misses, wire.Misses{Domain: domain, Count: count})
	}
	for link, count := range r.gone {
		batch.Gone = append(batch.Gone, wire.GoneVisits{Link: link, Count: count})
	}
	clear(r.misses)
	clear(r.gone)
	return batch
}

func (r *Recorder) seal(batch *wire.Batch) error {
	r.encoded = batch.Append(r.encoded[:0])
	if err := r.spool.Put(batch, r.encoded); err != nil {
		return err
	}
	r.Spooled.Add(uint64(batch.Clicks))
	r.next.Seq++
	return nil
}
