package period

import (
	"slices"
	"testing"
)

func TestARangeIsCutAndWidenedToUnits(t *testing.T) {
	for _, c := range []struct {
		of, whole, widened Range
		ends               []Range
	}{
		{Range{10, 30}, Range{10, 30}, Range{10, 30}, nil},
		{Range{9, 31}, Range{10, 30}, Range{0, 40}, []Range{{9, 10}, {30, 31}}},
		{Range{11, 29}, Range{}, Range{10, 30}, []Range{{11, 29}}},
		{Range{11, 12}, Range{}, Range{10, 20}, []Range{{11, 12}}},
	} {
		whole, ends := c.of.Cut(10)
		if widened := c.of.Widen(10); whole != c.whole || !slices.Equal(ends, c.ends) || widened != c.widened {
			t.Errorf("%v: got %v, %v and %v", c.of, whole, ends, widened)
		}
	}
}
