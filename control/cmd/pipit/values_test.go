package main

import (
	"testing"
	"time"

	"pipit/shared/zone"
)

func TestSpans(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"36h": 36 * time.Hour, "30d": 720 * time.Hour, "1h30m": 90 * time.Minute,
		"": 0, "d": 0, "0d": 0, "-1h": 0, "1.5d": 0, "7": 0, "70000d": 0,
	} {
		if got, err := parseSpan(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestRates(t *testing.T) {
	for text, want := range map[string]rate{
		"100": {Requests: 100, Seconds: 1}, "5/m": {Requests: 5, Seconds: 60}, "9/d": {Requests: 9, Seconds: 86400},
		"500/10m": {Requests: 500, Seconds: 600}, "": {}, "many/s": {}, "5/": {}, "5/1500ms": {},
	} {
		var got rate
		if err := got.UnmarshalText([]byte(text)); (err != nil) != (want == rate{}) || err == nil && got != want {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestANameStaysOneSegmentOfItsRoute(t *testing.T) {
	for name, want := range map[string]string{"..": "%2E%2E", "a/b": "a%2Fb", "a?b": "a%3Fb"} {
		if got := at("campaigns", name).path; got != "/v1/campaigns/"+want {
			t.Errorf("%q leads to %s", name, got)
		}
	}
}

func TestADateBeginsWhereMidnightIsSkipped(t *testing.T) {
	santiago, err := zone.Load("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	got, err := parseMoment("2024-09-08", santiago)
	if want := time.Date(2024, 9, 8, 4, 0, 0, 0, time.UTC); err != nil || !got.Equal(want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
