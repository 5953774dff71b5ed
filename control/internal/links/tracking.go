package links

import (
	"strings"

	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

// CheckTracking refuses a tracked link with a click ID of its own.
func (s *Settings) CheckTracking() (err error) {
	if !s.TrackConversions {
		return nil
	}
	s.eachURL(func(field string, url *string) {
		if err == nil && field != "fallback_url" && hasClickID(*url) {
			err = problem.Invalid(field, "has a %s already, which would hide each click's own; remove it",
				behaviour.ClickIDParameter)
		}
	})
	return err
}

func hasClickID(location string) bool {
	head, _, _ := strings.Cut(location, "#")
	_, query, _ := strings.Cut(head, "?")
	_, has := behaviour.Parameter([]byte(query), behaviour.ClickIDParameter)
	return has
}
