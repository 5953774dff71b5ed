package zone

import (
	"strings"
	"testing"
	"time"
)

func TestAZoneIsLoadedOnce(t *testing.T) {
	first, err := Load("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	if second, _ := Load("Europe/Berlin"); second != first {
		t.Error("the zone was read again")
	}
	if utc, _ := Load(""); utc != time.UTC {
		t.Errorf("no name gave %v", utc)
	}
}

func TestOnlyIANANamesAreZones(t *testing.T) {
	for _, name := range []string{"Local", "Berlin", "+02:00", "Europe", "Europe//Berlin", "./Europe/Berlin", "/UTC", strings.Repeat("a", 5000)} {
		if _, err := Load(name); err == nil || len(err.Error()) > 200 {
			t.Errorf("%.20q: %v", name, err)
		}
	}
}
