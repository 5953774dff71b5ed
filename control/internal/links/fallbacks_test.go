package links

import (
	"math"
	"testing"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

func TestFallingBackRefusesACursorThatTheDatabaseCouldNotTake(t *testing.T) {
	s := newService(t)
	for _, p := range []Position{{Code: "\x00"}, {Domain: math.MaxUint32}} {
		_, err := s.FallingBack(t.Context(), operator, page.Request{Cursor: page.Encode(p), Limit: 10})
		if !problem.Is(err, problem.KindInvalid) {
			t.Errorf("the cursor %+v gave %v", p, err)
		}
	}
}
