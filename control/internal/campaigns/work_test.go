package campaigns

import (
	"reflect"
	"slices"
	"testing"

	"pipit/control/internal/links"
	"pipit/shared/behaviour"
)

func TestNoJobLeavesATrackedLinkWithAClickIDOfItsOwn(t *testing.T) {
	const clean, copied = "https://shop.example/", "https://shop.example/?pipit_id=copied"
	tracked := behaviour.Options{TrackConversions: true}
	track := Order{Action: "track"}
	for _, c := range []struct {
		order   Order
		url     string
		options behaviour.Options
		refused bool
	}{
		{track, copied, behaviour.Options{}, true},
		{track, clean, behaviour.Options{Rules: []behaviour.Rule{{URL: copied}}}, true},
		{track, clean, behaviour.Options{FallbackURL: copied}, false},
		{Order{Action: "retarget", URL: copied}, clean, tracked, true},
		{Order{Action: "retarget", URL: copied}, clean, behaviour.Options{}, false},
		{Order{Action: "retarget", URL: clean}, copied, tracked, false},
		{Order{Action: "disable"}, copied, tracked, false},
	} {
		before := links.Settings{URL: c.url, Options: c.options}
		l := links.Link{Settings: before}
		e, err := c.order.apply(&l)
		if err != nil || slices.Contains(e.notes, refused) != c.refused ||
			reflect.DeepEqual(l.Settings, before) != c.refused {
			t.Errorf("%+v: got %+v, %q, %v", c, l.Settings, e.notes, err)
		}
	}
}
