package main

import (
	"context"
	"errors"
	"slices"

	"pipit/control/internal/cli/doctor"
)

type doctorCommand struct{ doctor.Config }

func (*doctorCommand) Help() string {
	return `It changes nothing, and fails if a check fails; warnings alone do not fail it.

Examples:

  pipit doctor
  pipit doctor --all-domains --database-url postgres://pipit@db/pipit --ops-url http://127.0.0.1:8083`
}

func (c *doctorCommand) Run(ctx context.Context) error {
	findings := doctor.Examine(ctx, c.Config)
	err := present(&session{json: c.JSON}, findings, func(findings []doctor.Finding) (rows [][]string) {
		for _, f := range findings {
			rows = append(rows, []string{string(f.Level), f.Subject, f.Detail})
			if f.Advice != "" {
				rows = append(rows, []string{"", "", "→ " + f.Advice})
			}
		}
		return rows
	})
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fail }) {
		return errors.New("a check failed")
	}
	return err
}
