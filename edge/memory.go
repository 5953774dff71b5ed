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

// memoryBudget is what the edge keeps within, as the system counts it. The cache gets half as much again, for its garbage.
func (p *parts) memoryBudget() (total, mapped int64) {
	total = baseBytes + int64(p.config.CacheSize)*3/2 + connectionBytes*p.front.Connections()
	if filter := p.Feed.Ledger().Filter(); filter != nil {
		total, mapped = total+filter.Bytes(), filter.MappedBytes()
	}
	return total, mapped
}

// keepToBudget has the garbage collector work harder before the budget is passed, unless the operator has set its limit.
func (p *parts) keepToBudget(ctx context.Context) {
	for os.Getenv("GOMEMLIMIT") == "" && pace.Wait(ctx, 250*time.Millisecond) {
		total, mapped := p.memoryBudget()
		debug.SetMemoryLimit(total - mapped - unmanagedBytes)
	}
}
