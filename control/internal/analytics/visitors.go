package analytics

import "github.com/axiomhq/hyperloglog"

const (
	// sketchPrecision gives a standard error of 0.57%, so 2% is 3.5 of them.
	sketchPrecision = 15
	maxWaiting      = 1 << 17
)

// visitors counts distinct hashes. They wait until the stored sketch has been
// read, because a sketch that is already dense takes them far faster than a new one.
type visitors struct {
	waiting []uint64
	sketch  *hyperloglog.Sketch // nil until there is something in it
}

func (v *visitors) add(hash uint64) {
	if v.waiting = append(v.waiting, hash); len(v.waiting) >= maxWaiting {
		v.settled()
	}
}

func (v *visitors) merge(more *visitors) error {
	v.waiting = append(v.waiting, more.waiting...)
	if more.sketch == nil {
		return nil
	}
	return v.settled().Merge(more.sketch)
}

// absorb adds a stored sketch.
func (v *visitors) absorb(data []byte) error {
	stored := new(hyperloglog.Sketch)
	if err := stored.UnmarshalBinary(data); err != nil {
		return err
	}
	if data[1] != sketchPrecision {
		return hyperloglog.ErrorPrecisionMismatch
	}
	if v.sketch == nil {
		v.sketch = stored
		return nil
	}
	return v.sketch.Merge(stored)
}

// settled returns the sketch with every hash in it.
func (v *visitors) settled() *hyperloglog.Sketch {
	if v.sketch == nil {
		v.sketch, _ = hyperloglog.NewSketch(sketchPrecision, true) // fails only for a precision out of range
	}
	for _, hash := range v.waiting {
		v.sketch.InsertHash(hash)
	}
	v.waiting = v.waiting[:0]
	return v.sketch
}
