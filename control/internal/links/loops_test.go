package links

import (
	"testing"

	"pipit/control/internal/plumbing/problem"
)

func TestALoopThroughAForwardedPathIsRefused(t *testing.T) {
	const short = "https://s.example/"
	manual := draft("manual", short+"guide")
	manual.ForwardPath = true
	group := commitTogether(t, newService(t), []Draft{
		manual,
		draft("guide/start", short+"manual/start"),
		draft("guide/next", short+"manual/last"),
		draft("guide/last", short+"manual/next"),
		draft("guide", short+"manual/next"),
	})
	for i, loops := range []bool{false, true, false, true, false} {
		if err := group[i].err; problem.Is(err, problem.KindInvalid) != loops || !loops && err != nil {
			t.Errorf("row %d: got %v", i, err)
		}
	}
}
