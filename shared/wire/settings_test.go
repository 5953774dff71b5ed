package wire

import (
	"slices"
	"testing"

	"pipit/shared/behaviour"
)

func TestEverySettingOfTheFirstReleaseIsStillKnown(t *testing.T) {
	for _, setting := range firstSettings {
		if !slices.Contains(KnownSettings(), setting) {
			t.Errorf("%s is gone, so edges of today would be thought to lack it", setting)
		}
	}
}

func TestAnEdgeThatListsNothingLacksWhatCameLater(t *testing.T) {
	before := knownSettings
	defer func() { knownSettings = before }()
	knownSettings = append(slices.Clone(firstSettings), "link.later")
	if lacks := (&EdgeStatus{}).Lacks(); !slices.Equal(lacks, []string{"link.later"}) {
		t.Errorf("it lacks %q", lacks)
	}
}

func TestALinkUsesTheSettingsThatAreNotZero(t *testing.T) {
	used := LinkSettings(&behaviour.Behaviour{Protected: true, Options: behaviour.Options{
		RedirectStatus: 307,
		Rules:          []behaviour.Rule{{Query: map[string]string{"a": "b"}, Time: &behaviour.Window{TZ: "UTC"}}},
	}})
	want := []string{
		"link.redirect_status", "link.redirect_status=307",
		"link.rules", "link.rules.time", "link.rules.time.tz", "link.rules.query", "link.protected",
	}
	if !slices.Equal(used, want) {
		t.Errorf("got %q, want %q", used, want)
	}
}
