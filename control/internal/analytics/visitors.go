package analytics

import "github.com/axiomhq/hyperloglog"

const (
	// SketchPrecision gives a standard error of 0.57%, so 2% is 3.5 of them.
	SketchPrecision = 15
	maxWaiting      = 1 << 17
)

// Visitors counts distinct hashes. They wait until the stored sketch has been
// read, because a sketch that is already dense takes them far faster than a new one.
type Visitors struct {
	waiting []uint64
	Sketch  *hyperloglog.Sketch // nil until there is something in it
}

// Add counts a visitor.
func (v *Visitors) Add(hash uint64) {
	v.waiting = append(v.waiting, hash)
	if len(v.waiting) >= maxWaiting {
		v.Flushed()
	}
}

// Merge adds other visitors.
func (v *Visitors) Merge(more *Visitors) error {
	v.waiting = append(v.waiting, more.waiting...)
	if more.Sketch == nil {
		return nil
	}
	return v.Flushed().Merge(more.Sketch)
}

// mergeStored adds a stored sketch.
func (v *Visitors) mergeStored(data []byte) error {
	stored := new(hyperloglog.Sketch)
	if err := stored.UnmarshalBinary(data); err != nil {
		return err
	}
	if data[1] != SketchPrecision {
		return hyperloglog.ErrorPrecisionMismatch
	}
	if v.Sketch == nil {
		v.Sketch = stored
		return nil
	}
	return v.Sketch.Merge(stored)
}

// Flushed returns the sketch with every hash in it.
func (v *Visitors) Flushed() *hyperloglog.Sketch {
	if v.Sketch == nil {
		v.Sketch, _ = hyperloglog.NewSketch(SketchPrecision, true) // fails only for a precision out of range
	}
	for _, hash := range v.waiting {
		v.Sketch.InsertHash(hash)
	}
	v.waiting = v.waiting[:0]
	return v.Sketch
}
