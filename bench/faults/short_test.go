package faults

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"pipit/bench/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// `make faults` runs them all.
func TestAShortRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the faults need Linux")
	}
	chosen, err := Choose("kill-all", "lost-replies-control", "replica-paused", "regions-partition")
	stacktest.Must(t, err)
	suite := Suite{Bin: stacktest.Bin, Seed: 1 + rand.Uint64N(1_000_000), Jobs: 2}
	suite.Run(t.Context(), chosen, func(result Result) {
		if t.Log(result.Row()); !result.Passed() {
			t.Errorf("with seed %d, %s", suite.Seed, result.Explain())
		}
	})
}

func TestEveryMutationFitsTheSourceAndNamesAFault(t *testing.T) {
	for _, m := range Mutations {
		_, err := m.Apply("../..")
		stacktest.Must(t, err)
		_, err = Choose(m.Fault)
		stacktest.Must(t, err)
	}
}
