package edge

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"pipit/shared/pace"
)

const (
	// baseBytes covers the program, the ledger and the click buffers.
	baseBytes       = 128 << 20
	connectionBytes = 64 << 10
	// unmanagedBytes is the part of the base that Go's limit does not count, mostly the program's own pages.
	unmanagedBytes = 32 << 20
)

// memoryBudget is what the edge keeps within, as the system counts it.
func (p *parts) memoryBudget() int64 {
	total := p.heapBudget() + unmanagedBytes
	if filter := p.Feed.Ledger().Filter(); filter != nil {
		total += filter.MappedBytes()
	}
	return total
}

// heapBudget is the part of it that Go's limit counts. The cache gets half as much again, for its garbage.
func (p *parts) heapBudget() int64 {
	total := baseBytes - unmanagedBytes + int64(p.config.CacheSize)*3/2 + connectionBytes*p.front.Connections()
	if filter := p.Feed.Ledger().Filter(); filter != nil {
		total += filter.Bytes() - filter.MappedBytes()
	}
	return total
}

// keepToBudget has the garbage collector work harder near the budget, unless the operator has set its limit.
func (p *parts) keepToBudget(ctx context.Context) {
	for os.Getenv("GOMEMLIMIT") == "" && pace.Wait(ctx, 250*time.Millisecond) {
		debug.SetMemoryLimit(p.heapBudget())
	}
}
