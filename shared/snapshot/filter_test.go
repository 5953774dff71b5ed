package snapshot

import (
	"strconv"
	"sync"
	"testing"

	"pipit/shared/linkkey"
)

func TestAFullFilterHasEveryKeyAndFewOthers(t *testing.T) {
	const capacity, writers = 40_000, 4
	hash := func(i int) uint64 { return linkkey.Key{Domain: 1, Code: strconv.Itoa(i)}.Hash() }
	filter := NewFilter(capacity)
	var writing sync.WaitGroup
	for w := range writers {
		writing.Go(func() {
			for i := w; i < capacity; i += writers {
				filter.Add(hash(i))
				filter.MayHave(hash(i + 1)) // a reader for the race detector to watch
			}
		})
	}
	writing.Wait()

	strangers := 0
	for i := range capacity {
		if !filter.MayHave(hash(i)) {
			t.Fatalf("key %d is missing", i)
		}
		if filter.MayHave(hash(capacity + i)) {
			strangers++
		}
	}
	if strangers > capacity/100 || filter.Fill() != 1 {
		t.Fatalf("%d false positives of %d, at a fill of %g", strangers, capacity, filter.Fill())
	}
}
