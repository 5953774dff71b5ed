// Command pipit-bench measures the built programs against their targets. It needs Linux and two cores.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/suite"
	"pipit/shared/cli"
)

type grammar struct {
	Parts  []string `arg:"" optional:"" enum:"redirects,latency,tiers,creates,feed,whole,clicks,links,archive,growth,filter,soak,k6" help:"Any of ${enum}. All but k6 unless given."`
	Bin    string   `default:"bin" env:"-" help:"The folder of the built programs."`
	Rounds int      `default:"5" env:"-" help:"Rounds of each comparison."`
	Scale  float64  `default:"1" env:"-" help:"Multiplies sizes and durations, for a quick look. The targets hold at 1."`
}

func (g *grammar) Run(ctx context.Context) (err error) {
	if g.Rounds < 1 || g.Scale < 0.001 {
		return fmt.Errorf("--rounds and --scale: must be at least 1 and 0.001, not %d and %g", g.Rounds, g.Scale)
	}
	b := &suite.Suite{Report: &measure.Report{Out: os.Stdout}, Rounds: g.Rounds, Scale: g.Scale}
	if b.Bin, err = filepath.Abs(g.Bin); err != nil {
		return err
	}
	if b.Dir, err = os.MkdirTemp("", "pipit-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.Dir) }()
	for _, part := range suite.Parts {
		if len(g.Parts) == 0 || slices.Contains(g.Parts, part.Name) {
			warn := b.Noise()
			if err := part.Run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", part.Name, err)
			}
			warn()
		}
	}
	if len(b.Missed) > 0 {
		return fmt.Errorf("missed: %s", strings.Join(b.Missed, "; "))
	}
	if slices.Contains(g.Parts, "k6") {
		return b.K6(ctx, "k6")
	}
	return nil
}

func main() {
	load.Child()
	cli.Main("pipit-bench", "Measures Pipit against its targets, on loopback.", &grammar{})
}
