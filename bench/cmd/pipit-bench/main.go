// Command pipit-bench measures the built programs against their targets. It needs Linux and two cores.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/suite"
	"pipit/shared/cli"
)

type grammar struct {
	Parts []string `arg:"" optional:"" help:"Parts or groups (table, short, long). table and short unless given."`
	suite.Config
}

func (g *grammar) Run(ctx context.Context) error {
	if g.Rounds < 1 || g.Seconds < 0.01 || g.Scale < 0.001 {
		return fmt.Errorf("--rounds, --seconds and --scale: must be at least 1, 0.01 and 0.001, not %d, %g and %g",
			g.Rounds, g.Seconds, g.Scale)
	}
	if len(g.Parts) == 0 {
		g.Parts = []string{"table", "short"}
	}
	parts, err := suite.Choose(g.Parts)
	if err != nil {
		return err
	}
	b := &suite.Suite{Config: g.Config, Report: &measure.Report{Out: os.Stdout}}
	if g.Profiles != "" {
		if err := os.MkdirAll(g.Profiles, 0o750); err != nil {
			return err
		}
	}
	if b.Bin, err = filepath.Abs(g.Bin); err != nil {
		return err
	}
	if b.Dir, err = os.MkdirTemp("", "pipit-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.Dir) }()
	err = b.Run(ctx, parts)
	if len(b.Missed) > 0 {
		err = errors.Join(err, fmt.Errorf("missed: %s", strings.Join(b.Missed, "; ")))
	}
	return err
}

func main() {
	load.Child()
	cli.Main("pipit-bench", "Measures Pipit against its targets, on this machine alone.", &grammar{})
}
