package faults

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/semaphore"
)

// All lists every fault. The first is none at all, as a control.
func All() []Fault {
	none := Fault{Name: "none", inject: func(t *trial) { t.hold(brief) }}
	return slices.Concat([]Fault{none}, partFaults(), storeFaults(), scalingFaults(), edgeFaults(), crowdFaults(),
		[]Fault{upgrade})
}

// Choose returns the faults whose names match any of the patterns, or all of them if there is none.
func Choose(patterns ...string) ([]Fault, error) {
	matches := func(pattern string, f Fault) bool {
		ok, _ := path.Match(pattern, f.Name) // a bad pattern matches nothing
		return ok
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(All(), func(f Fault) bool { return matches(pattern, f) }) {
			return nil, fmt.Errorf("no fault is named %q; --list shows them", pattern)
		}
	}
	return slices.DeleteFunc(All(), func(f Fault) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, f) })
	}), nil
}

// Suite says how faults are run.
type Suite struct {
	Bin  string
	Seed uint64
	Jobs int64 // faults at a time
}

// Run tries each fault, and reports the results in order. A failed one keeps its data and logs.
func (s Suite) Run(ctx context.Context, faults []Fault, report func(Result)) {
	results := make([]chan Result, len(faults))
	for i := range results {
		results[i] = make(chan Result, 1)
	}
	go func() {
		machine := semaphore.NewWeighted(s.Jobs)
		for i, f := range faults {
			share := int64(1)
			if f.Heavy {
				share = s.Jobs
			}
			if machine.Acquire(ctx, share) != nil {
				close(results[i])
				continue
			}
			go func() {
				defer machine.Release(share)
				results[i] <- s.try(ctx, f)
			}()
		}
	}()
	for _, pending := range results {
		if result, ok := <-pending; ok {
			report(result)
		}
	}
}

func (s Suite) try(ctx context.Context, f Fault) Result {
	dir, err := os.MkdirTemp("", "pipit-"+f.Name+"-")
	if err != nil {
		return Result{Fault: f.Name, Err: err}
	}
	result := f.Try(ctx, s.Bin, dir, s.Seed)
	if result.Passed() || ctx.Err() != nil {
		_ = os.RemoveAll(dir)
	} else {
		result.Dir = dir
	}
	return result
}
