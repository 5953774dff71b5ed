// Command pipit-faults checks Pipit's promises under faults.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"pipit/bench/faults"
	"pipit/shared/cli"
)

type grammar struct {
	cli.Common
	Faults    []string `arg:"" optional:"" help:"Names of faults, or patterns such as 'redis-*'. All unless given."`
	Seed      uint64   `help:"Fixes the users' choices, the victims and the faults' lengths. Random unless set."`
	Jobs      int64    `default:"2" help:"Faults at a time, each on an installation of its own."`
	Bin       string   `default:"bin" help:"The folder with pipit and pipit-edge."`
	List      bool     `help:"Print the names of the faults."`
	Mutations bool     `help:"Build the programs with one mechanism taken out at a time, and fail unless each loss is noticed."`
}

func main() {
	cli.Main("pipit-faults", "Runs two edges and two control instances under load and faults, and checks what their users saw.", &grammar{})
}

func (g *grammar) Run(ctx context.Context) error {
	chosen, err := faults.Choose(g.Faults...)
	switch {
	case err != nil:
		return err
	case g.List:
		for _, f := range chosen {
			fmt.Println(f.Name)
		}
		return nil
	case runtime.GOOS != "linux":
		return errors.New("the faults need Linux")
	case g.Jobs < 1:
		return errors.New("--jobs: must be 1 or more")
	}
	suite := faults.Suite{Seed: g.Seed, Jobs: g.Jobs}
	if suite.Seed == 0 {
		suite.Seed = 1 + rand.Uint64N(1_000_000)
	}
	if suite.Bin, err = filepath.Abs(g.Bin); err != nil {
		return err
	}
	fmt.Printf("Seed %d\n\n%s\n", suite.Seed, faults.Header())
	if g.Mutations {
		return mutate(ctx, suite, chosen)
	}
	var failures []error
	suite.Run(ctx, chosen, func(result faults.Result) {
		if fmt.Println(result.Row()); !result.Passed() {
			failures = append(failures, errors.New(result.Explain()))
		}
	})
	fmt.Println("\n" + faults.Legend)
	return errors.Join(append(failures, ctx.Err())...)
}

// mutate runs the mutations that belong to the chosen faults.
func mutate(ctx context.Context, suite faults.Suite, chosen []faults.Fault) (err error) {
	if suite.Bin, err = os.MkdirTemp("", "pipit-mutant-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(suite.Bin) }()
	var missed []error
	for _, m := range faults.Mutations {
		i := slices.IndexFunc(chosen, func(f faults.Fault) bool { return f.Name == m.Fault })
		if i < 0 {
			continue
		}
		if err := m.Build(ctx, suite.Bin); err != nil {
			return err
		}
		suite.Run(ctx, chosen[i:i+1], func(result faults.Result) {
			if slices.Contains(result.Broken(), m.Promise) {
				result.Notes = []string{"as it must be without " + m.Name}
				_ = os.RemoveAll(result.Dir)
			} else {
				result.Notes = []string{"BUT " + m.Promise + " SHOULD BREAK without " + m.Name}
				missed = append(missed, errors.Join(fmt.Errorf("the loss of %s went unnoticed", m.Name), result.Err))
			}
			fmt.Println(result.Row())
		})
	}
	return errors.Join(append(missed, ctx.Err())...)
}
