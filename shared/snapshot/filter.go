package snapshot

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	filterShards = 256
	// Ten bits and seven probes a key give 0.8% false positives in a full filter.
	bitsPerKey = 10
	probes     = 7
)

// Filter is a Bloom filter of key hashes, safe for concurrent use.
type Filter struct {
	capacity int64
	count    atomic.Int64
	shards   [filterShards]struct {
		sync.RWMutex
		*bloom.BloomFilter
	}
}

// NewFilter returns an empty filter sized for capacity keys.
func NewFilter(capacity int64) *Filter {
	f := &Filter{capacity: capacity}
	for i := range f.shards {
		f.shards[i].BloomFilter = bloom.From(make([]uint64, shardWords(capacity)), probes)
	}
	return f
}

func shardWords(capacity int64) int { return int(capacity*bitsPerKey/64/filterShards) + 1 }

// Add records a key's hash.
func (f *Filter) Add(hash uint64) {
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], hash)
	shard := &f.shards[hash>>56]
	shard.Lock()
	shard.Add(key[:])
	shard.Unlock()
	f.count.Add(1)
}

// MayHave is false only for a hash that was never added.
func (f *Filter) MayHave(hash uint64) bool {
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], hash)
	shard := &f.shards[hash>>56]
	shard.RLock()
	defer shard.RUnlock()
	return shard.Test(key[:])
}

// Capacity returns the number of keys that the filter was sized for.
func (f *Filter) Capacity() int64 { return f.capacity }

// Fill returns the share of the capacity in use.
func (f *Filter) Fill() float64 { return float64(f.count.Load()) / float64(f.capacity) }

// RebuildAt is the fill at which a filter is replaced with a larger one.
const RebuildAt = 0.8
