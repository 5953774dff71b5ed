package main

import (
	"context"
	"fmt"

	"pipit/control/internal/access"
	"pipit/control/internal/cli/display"
)

type auditCommand struct {
	remote
	paging
}

func (c *auditCommand) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("audit"), c.paging, "AT,ACTOR,ACTION,SUBJECT,DETAIL", func(e access.Entry) []string {
		var subject string
		if len(e.Subjects) > 0 {
			subject = e.Subjects[0]
		}
		if e.Count > 1 {
			subject += fmt.Sprintf(" and %d more", e.Count-1)
		}
		return []string{display.Time(&e.At), e.Actor, e.Action, subject, e.Detail}
	})
}
