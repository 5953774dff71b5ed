package links

import (
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

// CheckTracking refuses a tracked link with a click ID of its own. It is for a Change, which checks no settings.
func (s *Settings) CheckTracking() (err error) {
	if !s.TrackConversions {
		return nil
	}
	s.eachURL(func(field string, url *string) {
		if err == nil && field != "fallback_url" && hasClickID(*url) {
			err = problem.Invalid(field, "has a %s already, which would hide each click's own",
				behaviour.ClickIDParameter)
		}
	})
	return err
}
